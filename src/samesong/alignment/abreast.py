"""Graded alignment of many queries with one short reference, a query to each lane.

With frames as lanes, a short sequence leaves many of them idle. Here all are busy, no lane reads
its neighbour, and scores fit 16 bits. The scores are those of `graded`, for a window of 1.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.sequences import OFFSET, Sequences
from samesong.alignment.settings import LEVEL_BITS
from samesong.alignment.vector import LANES, aligned_zeros
from samesong.jit import lean_kernel, step

Words = NDArray[np.uint16]

LONGEST = 512  # frames of a reference: beyond them frames fill the lanes, and 16 bits overflow
FEWEST = LANES // 2  # jobs in a row with one reference, which are worth a turn of the lanes
BAND_ROWS = 16  # frames of each query that are put in its lane at a time
SILENT = OFFSET * 0x101  # two pitch classes of a frame that resembles nothing


def suited(sequences: Sequences, jobs: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which jobs are faster here. They are fastest in order of their queries' length."""
    firsts = np.flatnonzero(np.diff(jobs[:, 1], prepend=-1))
    runs, references = np.diff(firsts, append=len(jobs)), jobs[firsts, 1]
    short = sequences.starts[references + 1] - sequences.starts[references] <= LONGEST
    plain = sequences.settings.window == 1 and sequences.frames.shape[1] == 12
    return np.repeat(short & (runs >= FEWEST) & plain, runs)


def score_jobs(sequences: Sequences, jobs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Max G of each job, in levels."""
    starts, (_, floor, detour) = sequences.starts, sequences.settings.points
    rows = int((starts[jobs[:, 0] + 1] - starts[jobs[:, 0]]).max(initial=0))
    memory = (
        np.empty((LONGEST, 7), np.int16),
        aligned_zeros(BAND_ROWS * 6 * LANES, np.uint16),
        aligned_zeros((2 * LONGEST + rows + 8) * LANES, np.uint16),
    )
    scores = np.empty(len(jobs), np.int64)
    frames = sequences.frames
    _score_jobs(frames, frames.view(np.uint32), starts, jobs, floor, detour, memory, scores)
    return scores


@lean_kernel
def _score_jobs(
    frames: NDArray[np.uint8],
    quads: NDArray[np.uint32],
    starts: NDArray[np.int64],
    jobs: NDArray[np.int64],
    floor: int,
    detour: int,
    memory: tuple[NDArray[np.int16], Words, Words],
    scores: NDArray[np.int64],
) -> None:
    """G[i, j] replaces G[i−2, j−1], so two rows that slide left hold all that is needed."""
    signed, planes, cells = memory
    first = 0
    while first < len(jobs):
        reference, last, rows = jobs[first, 1], first, 0
        while last < min(first + LANES, len(jobs)) and jobs[last, 1] == reference:
            rows = max(rows, starts[jobs[last, 0] + 1] - starts[jobs[last, 0]])
            last += 1
        width = starts[reference + 1] - starts[reference]
        if first == 0 or reference != jobs[first - 1, 1]:
            _sign(frames[starts[reference] : starts[reference + 1]], signed)
        room, peak = (rows // 2 + 3) * LANES, v.splat(np.uint16(0))
        up1, up2 = room, 2 * room + width * LANES
        for at in range(0, up2 + width * LANES, LANES):
            v.store(cells, at, peak)
        for i in range(rows):
            if i % BAND_ROWS == 0:
                _gather(quads, starts, jobs[first:last], i, planes)
            for j in range(width):
                at, level = (j - 1) * LANES, _level(planes, i % BAND_ROWS * 6 * LANES, signed[j])
                aside = v.maximum(v.load(cells, up2 + at), v.load(cells, up1 + at - LANES))
                aside = v.saturating_subtract(aside, v.splat(np.uint16(detour)))
                score = v.add(v.maximum(v.load(cells, up1 + at), aside), level)
                score = v.saturating_subtract(score, v.splat(np.uint16(floor)))
                v.store(cells, up2 + at, score)
                peak = v.maximum(peak, score)
            up1, up2 = up2 - LANES, up1
        v.store(planes, 0, peak)
        for job in range(first, last):
            scores[job] = planes[job - first]
        first = last


@step
def _sign(reference: NDArray[np.uint8], signed: NDArray[np.int16]) -> None:
    """Each frame as six pairs of signed bytes, and what cancels the queries' `OFFSET`."""
    for j in range(len(reference)):
        signed[j, 6] = 0
        for pair in range(6):
            low, high = reference[j, 2 * pair] - OFFSET, reference[j, 2 * pair + 1] - OFFSET
            signed[j, pair] = low & 255 | high << 8
            signed[j, 6] -= OFFSET * (low + high)


@step
def _gather(
    quads: NDArray[np.uint32],
    starts: NDArray[np.int64],
    jobs: NDArray[np.int64],
    first: int,
    planes: Words,
) -> None:
    """Put a band of each job's query, read four bytes at a time, in its lane and in its key."""
    for at in range(0, len(planes), LANES):
        v.store(planes, at, v.splat(np.uint16(SILENT)))
    for lane in range(len(jobs)):
        start, end = starts[jobs[lane, 0]] + first, starts[jobs[lane, 0] + 1]
        turn, bits = jobs[lane, 2] // 4, np.uint64(jobs[lane, 2] % 4 * 8)
        for i in range(min(end - start, BAND_ROWS)):
            frame = quads[np.uint64(start + i)]
            for quad in range(3):
                low = np.uint64(frame[np.uint64((turn + quad) % 3)])
                high = np.uint64(frame[np.uint64((turn + quad + 1) % 3)])
                pitches = (high << np.uint64(32) | low) >> bits
                at = (6 * i + 2 * quad) * LANES + lane
                planes[np.uint64(at)] = pitches
                planes[np.uint64(at + LANES)] = pitches >> np.uint64(16)


@step
def _level(planes: Words, row: int, signed: NDArray[np.int16]) -> v.Vector:
    dot = v.splat(signed[6])
    for pair in range(6):
        plane = v.load(planes, row + pair * LANES)
        dot = v.add(dot, v.multiply_pairs(plane, v.splat(signed[pair])))
    level = v.maximum(v.shift_right(dot, v.splat(np.int16(LEVEL_BITS))), v.splat(np.int16(0)))
    return v.convert(level, v.splat(np.uint16(0)))
