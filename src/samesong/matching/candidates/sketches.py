"""Sketches: coarse chroma sequences of a few bytes a second, which align in microseconds.

A sketch has long frames, in which harmony, melody and bass are summed into 12 pitch classes. Two
sketches are aligned by real-valued Smith–Waterman in a few keys and tempos. The resulting coarse
score is standardised by a null model of its own, and serves only to choose the candidates that are
scored in full.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.alignment import Graded, Sequences, align, likeliest_shifts, quantise
from samesong.alignment.sequences import OFFSET
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.tracks.moments import moments
from samesong.matching.tracks.segments import segments
from samesong.matching.views import View, movement

Sketch = tuple[bytes, ...]  # for each segment of a track, its `SUMMARY` and then its frames
Integers = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]

# Libraries keep sketches: a change to them must raise `entries.FORMAT`.
VIEW = View((("hpcp", 1.0), ("melody", 1.0), ("bass", 0.16)), Graded(1, 0.33, 0.35), 1.856)
CONTRAST, REACH = 0.3, 3  # the `share` and the `reach`, in frames, that `movement` is given
# The number of keys tried is this divided by the shorter sketch's frames, from `LEAST_KEYS` to 12.
# A short clip gets more keys, because its mean chroma says little about its key.
KEY_FRAMES = 200
LEAST_KEYS = 2
BATCH_PAIRS = 1 << 17  # pairs of segments aligned at a time, which bounds the memory used

# The null model: weights of the regressors that `strengths` returns. They predict the mean strength
# of a non-cover, and the logarithm of its standard deviation.
MEAN = (0.085, 0.23, 0.098, 0.088, 0.09, -0.067, 0.178)
SPREAD = (-2.172, 0.362, 0.065, 0.126, 0.091, -0.093, 0.508)
# Lengths and covariates are raised to at least these. Under them, as for silence, the null model
# would extrapolate and give scores that are too high.
LEAST_FRAMES, LEAST_COVARIATES = 6, (-0.5, -0.5, -2.3)

# The header of a segment's sketch. `profile` is each descriptor's summed chroma, from which the
# likeliest keys are found. The covariates are the frames' autocorrelations at lags 1 and 2, and the
# logarithm of how concentrated their variance is in a few directions.
SUMMARY = np.dtype([("profile", "<f2", 36), ("covariates", "<f4", 3)])
SUMMARY_ROWS = SUMMARY.itemsize // 12  # the header's size, counted in frames of 12 bytes


@dataclass(frozen=True)
class Effort:
    """How wide the key and tempo search is.

    Attributes
    ----------
    stretches
        The factors by which the query's frames are lengthened. The first is 1.
    keys
        How many of the keys that score best at equal tempo are tried at the other stretches.
    """

    stretches: tuple[float, ...]
    keys: int


QUICK = Effort((1.0, 1.3, 1 / 1.3), keys=1)
THOROUGH = Effort((*QUICK.stretches, 1.14, 1 / 1.14, 1.5, 1 / 1.5), keys=LEAST_KEYS)


def sketch(track: Track) -> Sketch:
    """Sketch each segment of a track."""
    return tuple(sketch_segment(segment.track) for segment in segments(track))


def sketch_segment(track: Track, stretch: float = 1.0) -> bytes:
    """Pack one segment as a `SUMMARY` followed by 12 bytes a frame, at one stretch."""
    joint = VIEW.frames(track, stretch)
    folded = joint.reshape(-1, len(VIEW.weights), 12).sum(axis=1)
    frames = quantise(movement(folded, CONTRAST, REACH), VIEW.settings.window)
    covariance, lagged = moments(frames.astype(np.float32) - OFFSET)
    energy = np.trace(covariance) + 1
    narrow = np.log(np.square(covariance / energy).sum() + 0.01)
    return (
        np.array((joint.sum(axis=0), (*lagged / energy, narrow)), SUMMARY).tobytes()
        + frames.tobytes()
    )


def coarse_scores(
    queries: Sequence[Track], sketches: Sequence[Sketch], compute: Compute, effort: Effort = QUICK
) -> NDArray[np.float32]:
    """Score each query against each sketched track.

    Returns
    -------
    scores : (queries, sketches)
        Standard deviations above the mean non-cover, for the best pair of the two's segments.
    """
    cut = [segments(query) for query in queries]
    askers = np.repeat(np.arange(len(cut)), list(map(len, cut)))
    forms = [
        sketch_segment(segment.track, s)
        for parts in cut
        for segment in parts
        for s in effort.stretches
    ]
    packed = [segment for parts in sketches for segment in parts]
    owners = np.repeat(np.arange(len(sketches)), list(map(len, sketches)))
    scores = np.full((len(queries), len(sketches)), -np.inf, np.float32)
    size = max(min(BATCH_PAIRS // len(askers), BATCH_PAIRS // 8), 64)
    with progress.task("Shortlisting", len(packed)) as advance, progress.listening(None):
        for first in range(0, len(packed), size):
            some = slice(first, first + size)
            strength, terms = strengths(forms, packed[some], compute, effort)
            mean, spread = (np.einsum("ij,j", terms, weights) for weights in (MEAN, SPREAD))
            places = (askers[:, None] * len(sketches) + owners[some]).ravel()
            np.maximum.at(scores.ravel(), places, ((strength - mean) / np.exp(spread)).astype("f4"))
            advance(len(packed[some]))
    return scores


def strengths(
    forms: list[bytes], packed: list[bytes], compute: Compute, effort: Effort = QUICK
) -> tuple[Floats, Floats]:
    """Align each query segment with each reference segment, searching over keys and tempos.

    Parameters
    ----------
    forms
        The sketches of the query segments: for each in turn, one for each of `effort.stretches`.
    packed
        The sketches of the reference segments.

    Returns
    -------
    strengths : (pairs,)
        ln(1 + the best alignment score). The pairs are in order of query and then of reference.
    regressors : (pairs, 7)
        A constant, the logarithms of the shorter length, the longer length and the number of keys
        tried, and the sums of the two segments' three covariates.
    """
    sequences, summaries = _unpack([*packed, *forms])
    queries = np.arange(len(packed), len(summaries), len(effort.stretches))
    pairs = np.column_stack(
        [np.tile(np.arange(len(packed)), len(queries)), queries.repeat(len(packed))]
    )
    lengths = sequences.lengths[1::2].clip(min=LEAST_FRAMES)[pairs]
    shorter, longer = np.minimum(*lengths.T), np.maximum(*lengths.T)
    keys = np.rint(KEY_FRAMES / shorter).clip(LEAST_KEYS, 12)
    shifts = likeliest_shifts(summaries["profile"].astype(np.float64), pairs, int(keys.max()))

    # Longer frames are fewer and so score less, which the square root of the stretch offsets.
    def run(pairs: Integers, shifts: Integers, form: int) -> Floats:
        jobs = np.column_stack([2 * (pairs + np.array([0, form])) + 1, shifts])
        scores = align(sequences, jobs, dmax=False, compute=compute).qmax
        return scores * math.sqrt(effort.stretches[form])

    level = np.zeros(shifts.shape, np.float32)
    tried = np.nonzero(np.arange(shifts.shape[1]) < keys[:, None])
    level[tried] = run(pairs[tried[0]], shifts[tried], 0)
    rows, best = np.arange(len(pairs)), level.max(axis=1)
    for _ in range(effort.keys):
        key = level.argmax(axis=1)
        level[rows, key] = -1
        for form in range(1, len(effort.stretches)):
            np.maximum(best, run(pairs, shifts[rows, key], form), out=best)
    covariates = summaries["covariates"].clip(min=LEAST_COVARIATES)
    covariates = covariates[pairs[:, 0]] + covariates[pairs[:, 1]]
    terms = np.column_stack([np.ones(len(pairs)), *np.log([shorter, longer, keys]), covariates])
    return np.log(best + 1), terms


def _unpack(packed: list[bytes]) -> tuple[Sequences, NDArray[np.void]]:
    """Read segments' sketches as sequences to align, and an array of their `SUMMARY` headers.

    To save a copy, each header stays in the buffer as a sequence that is never aligned. So the
    frames of segment i are sequence 2i + 1.
    """
    rows = np.frombuffer(bytearray().join(packed), np.uint8).reshape(-1, 12)
    firsts = np.cumsum([0, *map(len, packed)]) // 12
    starts = np.column_stack([firsts, firsts + SUMMARY_ROWS]).ravel()[:-1]
    summaries = rows[firsts[:-1, None] + np.arange(SUMMARY_ROWS)].ravel().view(SUMMARY)
    return Sequences(rows, starts, VIEW.settings), summaries
