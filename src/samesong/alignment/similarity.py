"""The similarity of stacked frames.

    level[i, j] = clip(Σ_{k < window} query[i + k] · reference[j + k] >> 7, 0, 255) − 128

Frames have one length, so a greater dot product is a smaller Euclidean distance; unlike the
distance, it makes silence resemble nothing. A byte is precise enough to rank by, and puts twice as
many cells in a vector as 16 bits would.

Levels lie in a flat array, `row_stride` apart, below `TOP_ROWS` spare rows. Stack j is kept in
column j + window − 1, that of its last frame; the other columns hold `NOTHING`.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.sequences import OFFSET
from samesong.alignment.settings import LEVEL_BITS
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, step

NOTHING = -128  # the level of stacks that are no closer than orthogonal
TOP_ROWS = 4  # Dmax looks three rows up and three columns left


@lean_kernel
def row_stride(frames: int) -> int:
    """Whole vectors with one to spare; an odd number, or a column would crowd a few cache sets."""
    return ((frames + 2 * LANES - 1) // LANES | 1) * LANES


@lean_kernel
def lay_out(reference: NDArray[np.uint8], planes: NDArray[np.int16]) -> None:
    """Turn the reference so that lanes are frames and any key shift is a choice of planes.

    Each strip of `LANES` frames has a plane for each dimension, paired with the next pitch class.
    One more plane cancels the `OFFSET` that the query carries.
    """
    frames, dimensions = reference.shape
    for first in range(0, frames, LANES):
        strip, count = first * (dimensions + 1), np.uint64(min(frames - first, LANES))
        total = v.splat(np.int16(0))
        for d in range(dimensions):
            at = np.uint64(strip + d // 12 * 12 * LANES + _plane(d % 12))
            for lane in range(count):
                planes[at + lane] = reference[np.uint64(first) + lane, np.uint64(d)]
        for block in range(strip, strip + dimensions * LANES, 12 * LANES):
            tonic = low = v.subtract(v.load(planes, block), v.splat(np.int16(OFFSET)))
            for pitch in range(12):
                high = v.load(planes, block + _plane((pitch + 1) % 12))
                high = v.subtract(high, v.splat(np.int16(OFFSET))) if pitch < 11 else tonic
                pair = v.add(
                    v.bitwise_and(low, v.splat(np.int16(255))),
                    v.multiply(high, v.splat(np.int16(256))),
                )
                v.store(planes, block + _plane(pitch), pair)
                total, low = v.add(total, low), high
        v.store(planes, strip + dimensions * LANES, v.multiply(total, v.splat(np.int16(-OFFSET))))


@step
def _plane(pitch: int) -> int:
    """Even planes lie together and so do odd ones, since a key shift uses only one kind."""
    return (pitch % 2 * 6 + pitch // 2) * LANES


@lean_kernel
def stack_similarities(
    query: NDArray[np.uint16],
    planes: NDArray[np.int16],
    frames: int,
    shift: int,
    window: int,
    sums: NDArray[np.int16],
    levels: NDArray[np.int8],
) -> None:
    """Fill `levels` for a query, read two bytes at a time, and a laid-out reference of `frames`.

    The reference is raised by `shift` semitones. `sums` holds the last `window` + 1 rows of running
    sums along the diagonals. They wrap, but the difference of two is a stack's exact dot product.
    """
    stride = row_stride(frames)
    pairs = query.shape[1]
    ring = (window + 1) * stride
    for at in range(0, ring + LANES, LANES):
        v.store(sums, at, v.splat(np.int16(0)))
    chosen = (
        _plane((12 - shift) % 12),
        _plane((14 - shift) % 12),
        _plane((16 - shift) % 12),
        _plane((18 - shift) % 12),
        _plane((20 - shift) % 12),
        _plane((22 - shift) % 12),
    )
    previous, current = window * stride + LANES, LANES
    for i in range(len(query)):
        oldest = current + stride if current + stride < ring else LANES
        row = (max(i - window + 1, 0) + TOP_ROWS) * stride
        for j in range(0, frames, LANES):
            strip = j * (2 * pairs + 1)
            total = v.add(v.load(sums, previous + j - 1), v.load(planes, strip + 2 * pairs * LANES))
            for block in range(0, pairs, 6):
                for pair in range(6):
                    plane = v.load(planes, strip + 2 * block * LANES + chosen[pair])
                    pitches = v.splat(query[np.uint64(i), np.uint64(block + pair)])
                    total = v.add(total, v.multiply_pairs(pitches, plane))
            v.store(sums, current + j, total)
            v.store(levels, row + j, _level(v.subtract(total, v.load(sums, oldest + j - window))))
        previous, current = current, oldest
    for row in range(TOP_ROWS * stride, (len(query) - window + 1 + TOP_ROWS) * stride, stride):
        v.store(levels, row + frames, v.splat(np.int8(NOTHING)))
        v.store(levels, row + window - 1 - LANES, v.splat(np.int8(NOTHING)))


@step
def _level(dot: v.Vector) -> v.Vector:
    level = v.add(v.shift_right(dot, v.splat(np.int16(LEVEL_BITS))), v.splat(np.int16(NOTHING)))
    clipped = v.minimum(v.maximum(level, v.splat(np.int16(NOTHING))), v.splat(np.int16(127)))
    return v.convert(clipped, v.splat(np.int8(0)))
