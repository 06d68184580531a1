"""Whether two tracks hold the very same sound, from their fingerprints."""

from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS, Track

Floats = NDArray[np.float32]

SILENCE = 45.0  # decibels below the track's loudest step
EDGE = 2  # steps at each end of a sound whose levels depend on where it was cut
CANDIDATES = 4  # offsets to verify, since choruses repeat
STRETCH = 8  # steps (3 s) over which a difference is measured
MIN_STEPS = 12
FLOOR = 0.1
SAME = 0.14


@dataclass(frozen=True)
class Overlap:
    """Sound that two tracks share: second t of the query is second `t + offset` of the reference.

    `query` and `reference` give its start and end in each. It is the `same_recording` if it is
    all the sound that one of them has.
    """

    offset: float
    query: tuple[float, float]
    reference: tuple[float, float]
    same_recording: bool


def shared_sound(query: Track, reference: Track) -> Overlap | None:
    """The longest stretch of sound that is in both tracks, if there is one."""
    (a0, a), (b0, b) = _sounding(query), _sounding(reference)
    if min(len(a), len(b)) < MIN_STEPS + 2 * EDGE:
        return None
    swap = len(a) > len(b)
    short, long = (b, a) if swap else (a, b)
    for shift in _shifts(short, long):
        first = max(EDGE, int(np.ceil(1 - shift)))
        last = min(len(short) - EDGE, int(len(long) - 2 - shift))
        if last - first < MIN_STEPS:
            continue
        errors = _errors(short[first:last], _resampled(long, first + shift, last - first))
        if errors.max() < SAME:
            lag, skip = (-shift, a0 + shift) if swap else (shift, a0)
            offset = (lag + b0 - a0) * FINGERPRINT_SECONDS
            start, end = (
                (skip + first - EDGE) * FINGERPRINT_SECONDS,
                (skip + last + EDGE) * FINGERPRINT_SECONDS,
            )
            whole = last - first >= len(short) - 2 * EDGE - 2
            return Overlap(offset, (start, end), (start + offset, end + offset), whole)
    return None


def _sounding(track: Track) -> tuple[int, Floats]:
    loudest = track.fingerprint.max(axis=1, initial=0)
    steps = np.flatnonzero(loudest > loudest.max(initial=0) - SILENCE / FINGERPRINT_DECIBELS)
    first, last = (steps[0], steps[-1] + 1) if len(steps) else (0, 0)
    return int(first), track.fingerprint[first:last] * np.float32(
        FINGERPRINT_DECIBELS * np.log(10) / 20
    )


def _changes(levels: Floats) -> Floats:
    changes = np.diff(levels[:, 0::2] - levels[:, 1::2], axis=0)
    return changes / (np.linalg.norm(changes, axis=1, keepdims=True) + np.float32(0.05))


def _shifts(short: Floats, long: Floats) -> list[float]:
    size = scipy.fft.next_fast_len(len(short) + len(long), real=True)
    a, b = (scipy.fft.rfft(_changes(levels).T, size) for levels in (short, long))
    sums = np.roll(scipy.fft.irfft((a.conj() * b).sum(axis=0), size), len(short))
    left, top, right = sums[:-2], sums[1:-1], sums[2:]
    peaks = np.flatnonzero((top > left) & (top >= right))
    left, top, right = left[peaks], top[peaks], right[peaks]
    between = 0.5 * (left - right) / (left - 2 * top + right)
    best = np.argsort(0.25 * (left - right) * between - top)[:CANDIDATES]
    return [float(peaks[i] + 1 + between[i] - len(short)) for i in best]


def _resampled(levels: Floats, start: float, steps: int) -> Floats:
    whole, t = int(start), start % 1
    u = 1 - t
    weights = (
        -0.6 * t * u * u,
        u + t * u * (1 - 1.4 * t),
        t + t * u * (1 - 1.4 * u),
        -0.6 * t * t * u,
    )
    return sum(w * levels[whole - 1 + i : whole - 1 + i + steps] for i, w in enumerate(weights))


def _errors(a: Floats, b: Floats) -> Floats:
    gap = a - b
    loud = np.minimum(a - a.max(axis=1, keepdims=True), b - b.max(axis=1, keepdims=True))
    weights = 1 / (1 + FLOOR**2 * np.exp(-2 * loud))
    for axis in (1, 0, 1):
        gap -= (gap * weights).sum(axis, keepdims=True) / weights.sum(axis, keepdims=True)
    errors = (gap * gap * weights).sum(axis=1) / weights.sum(axis=1)
    return np.sqrt(np.convolve(errors, np.ones(STRETCH) / STRETCH, "valid"))
