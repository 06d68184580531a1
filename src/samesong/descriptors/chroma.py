"""From the salience of each pitch in each frame to a tuned `Chromagram`."""

import numpy as np

from samesong.descriptors.spectrum import HOP_SECONDS, OCTAVE_BINS, Floats
from samesong.descriptors.track import Chromagram

STEP_HOPS = 5


def fold(salience: Floats) -> Floats:
    """Sum over octaves and over the frames of each step: `(steps, OCTAVE_BINS)`."""
    steps = len(salience) // STEP_HOPS
    pooled = salience[: steps * STEP_HOPS].reshape(steps, STEP_HOPS, salience.shape[1]).sum(axis=1)
    return pooled @ np.eye(OCTAVE_BINS, dtype=np.float32)[np.arange(pooled.shape[1]) % OCTAVE_BINS]


def tuning(profile: Floats) -> float:
    """How many semitones, from -0.5 to 0.5, a folded profile lies above A = 440 Hz."""
    turn = np.exp(2j * np.pi * np.arange(OCTAVE_BINS) * 12 / OCTAVE_BINS)
    return float(np.angle(profile.sum(axis=0) @ turn) / (2 * np.pi))


def chromagram(profile: Floats, semitones: float) -> Chromagram:
    """Gather a folded profile into the twelve pitch classes of a tuning."""
    miss = np.arange(OCTAVE_BINS)[:, None] * 12 / OCTAVE_BINS - semitones - np.arange(12)
    miss = np.abs((miss + 6) % 12 - 6)
    chroma = profile @ np.where(miss < 2 / 3, np.cos(0.75 * np.pi * miss) ** 2, 0)
    values = np.rint(chroma * (255 / max(chroma.max(initial=0), 1e-20))).astype(np.uint8)
    return Chromagram(values, STEP_HOPS * HOP_SECONDS)
