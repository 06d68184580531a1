"""Beat-synchronous chroma: one step for each beat, found by Ellis's dynamic programming."""

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors.chroma import (
    STEP_HOPS,
    Conditions,
    Profile,
    Salience,
    fold,
    pitch_classes,
)
from samesong.descriptors.salience import TINY, Floats
from samesong.descriptors.spectrum import HOP_SECONDS, WINDOW, Spectrum
from samesong.descriptors.track import FRAME_SECONDS, Chromagram
from samesong.jit import kernel

LIKELIEST_BEAT = 0.5  # seconds
BEAT_SPREAD = 0.5  # octaves: narrow, so that two versions tend to be tapped at one metrical level
TIGHTNESS = 50.0  # the cost of an uneven beat, in deviations of onset strength per squared neper


class BeatProfile(Profile):
    """Its chromagram's `step` is nominal: a beat stands for one frame, however long it lasts."""

    def __init__(self, salience: Salience) -> None:
        super().__init__(salience)
        self._onsets: list[Floats] = []
        self._last: Floats = np.zeros((1, WINDOW // 2 + 1), np.float32)

    def add(self, spectrum: Spectrum) -> None:
        self._blocks.append(fold(self._salience(spectrum)))
        levels = np.sqrt(spectrum.magnitudes)
        rises = np.diff(levels, axis=0, prepend=self._last)
        self._onsets.append(rises.clip(0).sum(axis=1))
        self._last = levels[-1:]

    def finish(self, conditions: Conditions) -> Chromagram:
        starts = beats(np.concatenate(self._onsets))
        steps = np.minimum(starts // STEP_HOPS, len(conditions.tuning) - 1)
        at_beats = Conditions(conditions.tuning[steps], conditions.sounding[steps])
        values = pitch_classes(np.add.reduceat(self.folded(), starts), at_beats)
        return Chromagram(values, FRAME_SECONDS)


def beats(onsets: Floats) -> NDArray[np.intp]:
    """The frames t that maximise Σ onsets[t_i] − TIGHTNESS · ln²((t_i − t_(i−1)) / period)."""
    strength = (onsets / (onsets.std() + TINY)).astype(np.float64)
    period = _period(strength)
    gaps = np.arange(round(period / 2), round(2 * period) + 1)
    previous = np.full(len(onsets), -1)
    _link(strength, gaps, TIGHTNESS * np.log(gaps / period) ** 2, previous)
    tail = max(len(onsets) - round(period), 0)
    found = [tail + int(strength[tail:].argmax())]
    while previous[found[-1]] >= 0:
        found.append(previous[found[-1]])
    return np.array(found[::-1], np.intp)


def _period(strength: NDArray[np.float64]) -> float:
    """The frames in a beat: the lag whose first four multiples correlate best, with a prior."""
    periods = LIKELIEST_BEAT / HOP_SECONDS * 2 ** np.linspace(-1, 1, 145)
    centred = strength - strength.mean()
    lags = np.arange(min(int(4 * periods[-1]) + 2, len(centred)))
    correlation = [np.sum(centred[lag:] * centred[: len(centred) - lag]) for lag in lags]
    support = np.interp(np.outer(periods, (1, 2, 3, 4)), lags, correlation).sum(axis=1)
    prior = np.exp(-0.5 * (np.log2(periods * HOP_SECONDS / LIKELIEST_BEAT) / BEAT_SPREAD) ** 2)
    return float(periods[np.argmax(support * prior)])


@kernel
def _link(
    totals: NDArray[np.float64],
    gaps: NDArray[np.intp],
    costs: NDArray[np.float64],
    previous: NDArray[np.intp],
) -> None:
    """Turn each frame's strength into the total of the best beats that end there."""
    for frame in range(len(totals)):
        best = 0.0 if frame < gaps[-1] else -np.inf  # the first beat must come early
        for choice in range(len(gaps)):
            before = frame - gaps[choice]
            if before >= 0 and totals[before] - costs[choice] > best:
                best, previous[frame] = totals[before] - costs[choice], before
        totals[frame] += best
