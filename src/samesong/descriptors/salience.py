"""Steps that descriptors share, on arrays of `(frames, PITCH_BINS)`."""

import numpy as np

from samesong.descriptors.spectrum import OCTAVE_BINS, PITCH_BINS, PITCH_HERTZ, Floats

_GAPS = np.subtract.outer(np.arange(PITCH_BINS), np.arange(PITCH_BINS))
_OCTAVE_MEAN = ((np.abs(_GAPS) <= OCTAVE_BINS // 2) / (OCTAVE_BINS + 1)).astype(np.float32)


def whiten(pitches: Floats, power: float) -> Floats:
    """Divide by the root mean square over the surrounding octave, raised to `power`."""
    energy = np.square(pitches) @ _OCTAVE_MEAN
    return pitches * (energy + 1e-6 * energy.max(axis=1, keepdims=True) + 1e-20) ** (-power / 2)


def band(hertz: float, octaves: float) -> Floats:
    """A Gaussian weight for each pitch bin, around `hertz` with a deviation of `octaves`."""
    return np.exp(-0.5 * (np.log2(PITCH_HERTZ / hertz) / octaves) ** 2).astype(np.float32)


def harmonic_sum(count: int, decay: float) -> Floats:
    """The matrix that gives each pitch the sum of its harmonics, harmonic h times decay^(h-1)."""
    weights = np.zeros((PITCH_BINS, PITCH_BINS), np.float32)
    for harmonic in range(1, count + 1):
        miss = _GAPS - OCTAVE_BINS * np.log2(harmonic)
        weights += decay ** (harmonic - 1) * np.maximum(0, 1 - np.abs(miss) / 2)
    return weights


def relative(salience: Floats) -> Floats:
    """Scale each frame to a maximum of 1."""
    return salience / (salience.max(axis=1, keepdims=True) + np.float32(1e-20))
