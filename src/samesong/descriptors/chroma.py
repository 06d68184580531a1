"""From the salience of each pitch in each frame to a tuned `Chromagram`.

Salience is folded to one octave as it streams by, in thirds of a semitone. That is small enough to
keep for hours of sound, and fine enough to be tuned once the whole track has been heard.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors.salience import OCTAVE_BINS, TINY, Floats, moving_mean, project
from samesong.descriptors.spectrum import HOP_SECONDS, Spectrum
from samesong.descriptors.track import Chromagram

STEP_HOPS = 5
STEP_SECONDS = STEP_HOPS * HOP_SECONDS

TUNING_STEPS = 130  # half a minute each way, so that each song of a concert gets its own tuning
TUNING_INERTIA = 0.3  # the weight of the whole track's tuning in that of a passage
TUNINGS = 20  # to a semitone
REACH = 0.9  # semitones within which a pitch counts towards a pitch class

Salience = Callable[[Spectrum], Floats]


@dataclass(frozen=True, eq=False)
class Conditions:
    """What all descriptors of a track share, for each step."""

    tuning: NDArray[np.float64]  # semitones above A = 440 Hz
    sounding: NDArray[np.bool_]


class Profile:
    """Takes a track's spectra in order, and makes one descriptor."""

    def __init__(self, salience: Salience) -> None:
        self._salience = salience
        self._blocks: list[Floats] = []

    def add(self, spectrum: Spectrum) -> None:
        self._blocks.append(fold(by_step(self._salience(spectrum))))

    def folded(self) -> Floats:
        return np.concatenate(self._blocks)

    def finish(self, conditions: Conditions) -> Chromagram:
        return Chromagram(pitch_classes(self.folded(), conditions), STEP_SECONDS)


def by_step(frames: Floats) -> Floats:
    """Sum the frames of each whole step."""
    steps = len(frames) // STEP_HOPS
    return np.asarray(sum(frames[hop::STEP_HOPS][:steps] for hop in range(STEP_HOPS)))


def fold(salience: Floats) -> Floats:
    """Sum over octaves. `salience` starts at a C, and may stop anywhere."""
    folded = np.zeros((len(salience), OCTAVE_BINS), np.float32)
    for start in range(0, salience.shape[1], OCTAVE_BINS):
        octave = salience[:, start : start + OCTAVE_BINS]
        folded[:, : octave.shape[1]] += octave
    return folded


def tuning(folded: Floats) -> NDArray[np.float64]:
    """How many semitones each step lies above A = 440 Hz, from the circular mean of its pitches.

    The track's tuning is within half a semitone of 0, and each step's within half of the track's.
    """
    angles = 2 * np.pi * np.arange(OCTAVE_BINS) * 12 / OCTAVE_BINS
    circle = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    votes = project(folded / (folded.sum(axis=1, keepdims=True) + TINY), circle)
    votes += 1  # `moving_mean` takes no negative values
    passages = (moving_mean(votes, TUNING_STEPS) - 1).view(np.complex64)[:, 0]
    whole = passages.mean()
    drift = np.angle((passages + TUNING_INERTIA * whole) * whole.conjugate())
    return np.asarray((np.angle(whole) + drift) / (2 * np.pi), np.float64)


def pitch_classes(folded: Floats, conditions: Conditions) -> NDArray[np.uint8]:
    """Gather into twelve tuned pitch classes, take square roots and scale to bytes.

    The root lets quiet notes count. Loud steps reach 255, and one crash does not dim the rest.
    """
    chroma = np.empty((len(folded), 12), np.float32)
    tunings = np.rint(conditions.tuning * TUNINGS) / TUNINGS
    for semitones in set(tunings.tolist()):
        misses = np.arange(OCTAVE_BINS)[:, None] * 12 / OCTAVE_BINS - semitones - np.arange(12)
        weights = np.cos(np.pi / 2 * np.minimum(np.abs((misses + 6) % 12 - 6) / REACH, 1)) ** 2
        steps = tunings == semitones
        chroma[steps] = project(folded[steps], weights.round(6).astype(np.float32))
    chroma = np.sqrt(chroma.clip(0)) * conditions.sounding[:, None]
    peaks = chroma.max(axis=1)
    scale = 255 / np.maximum(peaks, loud(peaks) + TINY)
    return np.asarray(np.rint(chroma * scale[:, None]), np.uint8)


def loud(levels: Floats) -> np.float32:
    """The level that only one in a hundred exceeds, digital silence aside."""
    heard = np.sort(levels[levels > 0])
    return np.float32(heard[len(heard) * 99 // 100] if len(heard) else 0)
