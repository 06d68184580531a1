"""The long silences of a track, which are left out when it is compared.

A step is silent if its descriptors are zero, which they are from 60 dB under the loud passages. It
is also silent if its fingerprint is both faint and steady, as hiss and hum are. Faint music is not
steady, so it is kept.
"""

import math

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import DEFAULT_DESCRIPTORS, Track
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.jit import lean_kernel

Mask = NDArray[np.bool_]  # one value for each step of `FINGERPRINT_SECONDS`
Intervals = NDArray[np.float64]  # rows of (start, end) in seconds, in order and apart

LONG_SILENCE = 5.0  # seconds; shorter ones are rests, or the usual gap between two songs
FAINT = 30.0  # decibels under the loudest band of the track's loudest moment
# Sound is steady if its bands change by less than this many decibels in two steps, on average.
# Noise changes by 0.6, and music by over 2.
STEADY = 1.2


def intervals(mask: Mask) -> Intervals:
    """The start and the end, in seconds, of each run of true steps."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return np.asarray(edges.reshape(-1, 2) * FINGERPRINT_SECONDS, np.float64)


def complement(left_out: Intervals, duration: float) -> Intervals:
    """The intervals of `duration` seconds outside `left_out`, except any shorter than a step."""
    rest = np.r_[0, left_out.ravel(), duration].reshape(-1, 2)
    return np.asarray(rest[rest[:, 1] - rest[:, 0] >= FINGERPRINT_SECONDS], np.float64)


def total(some: Intervals) -> float:
    """The seconds that the intervals cover."""
    return float(np.diff(some).sum())


def long_silences(track: Track) -> Intervals:
    """The silences of `LONG_SILENCE` or more, at the track's ends or within it."""
    steps = math.ceil(track.duration / FINGERPRINT_SECONDS)
    silent = _without_descriptors(track, steps)
    hiss = _hiss(track.fingerprint[:steps])
    silent[: len(hiss)] |= hiss
    if np.count_nonzero(silent) * FINGERPRINT_SECONDS < LONG_SILENCE:
        return np.zeros((0, 2))
    found = intervals(silent).clip(max=track.duration)
    return np.asarray(found[found[:, 1] - found[:, 0] >= LONG_SILENCE])


def sound_seconds(track: Track) -> float:
    """The track's duration without its long silences."""
    return track.duration - total(long_silences(track))


def _without_descriptors(track: Track, steps: int) -> Mask:
    """Mark the steps in which every descriptor is zero.

    If the track has any default descriptors, only they count, so adding another changes no score.
    """
    names = track.descriptors.keys() & DEFAULT_DESCRIPTORS or track.descriptors.keys()
    middles = (np.arange(steps) + 0.5) * FINGERPRINT_SECONDS
    silent = np.ones(steps, np.bool_)
    for gram in (track.descriptors[name] for name in names):
        if len(gram.values) and silent.any():
            rows = (middles / gram.step).astype(np.int64)
            silent &= _peaks(gram.values).take(rows, mode="clip") == 0
    return silent


def _hiss(levels: NDArray[np.uint8]) -> Mask:
    """Mark the steps that are faint, and differ little from the step two before or two after."""
    hiss = _peaks(levels) < 255 - FAINT / FINGERPRINT_DECIBELS
    faint = np.flatnonzero(hiss)
    neighbours = levels.take(faint + np.array([[-2], [2]]), axis=0, mode="clip").astype(np.int16)
    moves = np.abs(neighbours - levels[faint]).mean(axis=2) * FINGERPRINT_DECIBELS
    hiss[faint] = moves.min(axis=0) < STEADY
    return np.asarray(hiss)


def _peaks(rows: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """`rows.max(axis=1)`, which NumPy is slow at if the rows are short."""
    peaks = np.zeros(len(rows), np.uint8)
    _find_peaks(np.ascontiguousarray(rows), peaks)
    return peaks


@lean_kernel
def _find_peaks(rows: NDArray[np.uint8], peaks: NDArray[np.uint8]) -> None:
    for i in range(len(rows)):
        peak = np.uint8(0)
        for column in range(rows.shape[1]):
            peak = max(peak, rows[i, column])
        peaks[i] = peak
