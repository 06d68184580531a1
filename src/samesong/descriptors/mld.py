"""The main melody (MLD): a soft choice of the most salient moving pitch in each frame."""

import numpy as np

from samesong.descriptors.salience import (
    OCTAVE_BINS,
    TINY,
    Floats,
    band,
    harmonic_sum,
    moving_mean,
    project,
    sharpened,
)
from samesong.descriptors.spectrum import Spectrum

# A melody moves and its accompaniment stays, so two measures of what stays are taken away.
HELD_DISCOUNT = 0.8
BACKGROUND_DISCOUNT = 0.6
BACKGROUND_FRAMES = 10  # each way: a second in all
SHARPNESS = 6
PHRASING_FRAMES = 7  # singers place a note up to a third of a second early or late

_RANGE = slice(OCTAVE_BINS, OCTAVE_BINS + 160)  # C2 to 1.4 kHz
_HARMONICS = (band(1000, 1.4)[:, None] * harmonic_sum(16, 0.92) * band(330, 0.9))[:, _RANGE].copy()


def salience(spectrum: Spectrum) -> Floats:
    """A frame counts by how far its best pitch stands above the others, so rests count little."""
    moving = spectrum.whitened - HELD_DISCOUNT * spectrum.sustained
    moving -= BACKGROUND_DISCOUNT * moving_mean(moving, BACKGROUND_FRAMES)
    sums = project(np.maximum(moving, 0, out=moving), _HARMONICS)
    contrast = sums.max(axis=1, keepdims=True) / (sums.mean(axis=1, keepdims=True) + TINY)
    notes = sharpened(sums, SHARPNESS) * np.maximum(contrast - 1, 0) ** 2
    return np.asarray(notes + moving_mean(notes, PHRASING_FRAMES))
