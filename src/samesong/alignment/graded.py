"""Graded alignment: the best local path through the levels themselves, with no plot.

    G[i, j] = max(0, level[i, j] − floor + max(G[i−1, j−1], G[i−2, j−1] − detour,
                                                G[i−1, j−2] − detour))

Here levels run from 0 to 255, and G is 0 outside the table. Nothing needs a whole column, so rows
are made a few at a time and any length fits the processor's cache.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import abreast
from samesong.alignment import vector as v
from samesong.alignment.sequences import Sequences
from samesong.alignment.similarity import NOTHING, TOP_ROWS, lay_out, row_stride, stack_similarities
from samesong.alignment.vector import LANES, aligned_zeros
from samesong.jit import lean_kernel, step

RING_ROWS = 3  # a row of scores and the two above it
BAND_ROWS = 16 * RING_ROWS  # whole turns of the ring, so that each band starts at its top


def score_block(sequences: Sequences, jobs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Rows of (max G, 0), in levels."""
    scores = np.zeros((len(jobs), 2), np.int64)
    many = abreast.suited(sequences, jobs)
    for chosen, score in ((many, abreast.score_jobs), (~many, _score_singly)):
        if chosen.any():
            scores[chosen, 0] = score(sequences, jobs.compress(chosen, axis=0))
    return scores


def _score_singly(sequences: Sequences, jobs: NDArray[np.int64]) -> NDArray[np.int64]:
    frames, starts, window = sequences.frames, sequences.starts, int(sequences.settings.window)
    stride = row_stride(int((starts[jobs[:, 1] + 1] - starts[jobs[:, 1]]).max(initial=0)))
    memory = (
        aligned_zeros(stride * (frames.shape[1] + 1), np.int16),
        aligned_zeros(stride * (window + 1) + LANES, np.int16),
        aligned_zeros(stride * (TOP_ROWS + BAND_ROWS), np.int8),
        aligned_zeros(stride * RING_ROWS + LANES, np.int32),
    )
    scores = np.zeros(len(jobs), np.int64)
    points = sequences.settings.points
    _score_jobs(frames, frames.view(np.uint16), starts, jobs, window, points, memory, scores)
    return scores


@lean_kernel
def _score_jobs(
    frames: NDArray[np.uint8],
    byte_pairs: NDArray[np.uint16],
    starts: NDArray[np.int64],
    jobs: NDArray[np.int64],
    window: int,
    points: tuple[int, int, int],
    memory: tuple[NDArray[np.int16], NDArray[np.int16], NDArray[np.int8], NDArray[np.int32]],
    scores: NDArray[np.int64],
) -> None:
    planes, sums, levels, ring = memory
    for job in range(len(jobs)):
        query, reference, shift = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        width, end = starts[reference + 1] - starts[reference], starts[query + 1]
        if job == 0 or reference != jobs[job - 1, 1]:
            lay_out(frames[starts[reference] : starts[reference + 1]], planes)
        for at in range(0, RING_ROWS * row_stride(width) + LANES, LANES):
            v.store(ring, at, v.splat(np.int32(0)))
        for first in range(starts[query], end - window + 1, BAND_ROWS):
            band = byte_pairs[first : min(first + BAND_ROWS + window - 1, end)]
            stack_similarities(band, planes, width, shift, window, sums, levels)
            best = _advance(levels, len(band) - window + 1, width, points[1], points[2], ring)
            scores[job] = max(scores[job], best)


@step
def _advance(
    levels: NDArray[np.int8],
    rows: int,
    frames: int,
    floor: int,
    detour: int,
    ring: NDArray[np.int32],
) -> int:
    stride, zero = row_stride(frames), v.splat(np.int32(0))
    here, up1, up2, peak = LANES, LANES + 2 * stride, LANES + stride, zero
    for i in range(rows):
        for j in range(0, frames, LANES):
            level = v.add(v.load(levels, (i + TOP_ROWS) * stride + j), v.splat(np.int8(NOTHING)))
            gain = v.subtract(v.convert(level, zero), v.splat(np.int32(floor)))
            aside = v.maximum(v.load(ring, up2 + j - 1), v.load(ring, up1 + j - 2))
            aside = v.subtract(aside, v.splat(np.int32(detour)))
            score = v.maximum(v.add(v.maximum(v.load(ring, up1 + j - 1), aside), gain), zero)
            v.store(ring, here + j, score)
            peak = v.maximum(peak, score)
        here, up1, up2 = up2, here, up1
    return int(v.largest(peak))
