"""The similarity of stacked frames.

    level[i, j] = clip(Σ_{k < window} reference[i − k] · query[j − k] >> 7, 0, 255)

Frames have one length, so a greater dot product is a smaller Euclidean distance; unlike the
distance, it makes silence resemble nothing. A byte is precise enough to rank by. Columns in which
no stack ends have level 0.

A long stack is the difference of two running sums along a diagonal. The sums wrap, and start from
whatever the memory held, but their difference is exact.
"""

import numpy as np

from samesong.alignment import vector as v
from samesong.alignment.lanes import Lanes, Shape
from samesong.alignment.settings import LEVEL_BITS
from samesong.alignment.stripes import MARGIN, row_stride
from samesong.alignment.vector import LANES
from samesong.jit import runtime, step

SumRows = tuple[int, int, int]  # where those of frames i − 1, i and i − window lie


@step
def first_sum_rows(size: int, window: int) -> SumRows:
    stride = row_stride(size)
    return MARGIN + window * stride, runtime(MARGIN), MARGIN + stride


@step
def next_sum_rows(rows: SumRows, size: int, window: int) -> SumRows:
    stride = row_stride(size)
    return rows[1], rows[2], rows[2] + stride if rows[2] < window * stride else MARGIN


@step
def sweep(frame: int, size: int) -> tuple[int, int]:
    """A row's first vector and the step to the next.

    Rows run to and fro, so that each begins with the planes that are still in the cache.
    """
    return (size - LANES, -LANES) if frame & 1 else (0, LANES)


@step
def levels(lanes: Lanes, frame: int, at: int, shape: Shape, rows: SumRows) -> v.Vector:
    """The levels at `at` in the row that ends with a frame of the reference, in 16 bits.

    It keeps the running sums, so it must have seen every cell of the `window` − 1 rows above.
    """
    pairs, window = shape
    dots = _dot_products(lanes, frame, at, pairs)
    if window == 1:
        return v.maximum(v.shift_right(dots, LEVEL_BITS), 0)
    vector = np.uint64(at) // np.uint64(LANES)
    sums = v.add(dots, v.load(lanes.sums, rows[0] + lanes.near[vector]))
    if window == 2:  # the sum of two needs no running
        v.store(lanes.sums, rows[1] + at, dots)
    else:
        v.store(lanes.sums, rows[1] + at, sums)
        sums = v.subtract(sums, v.load(lanes.sums, rows[2] + lanes.far[vector]))
    return v.maximum(v.minimum(v.shift_right(sums, LEVEL_BITS), v.load(lanes.ceilings, at)), 0)


@step
def _dot_products(lanes: Lanes, frame: int, at: int, pairs: int) -> v.Vector:
    first, block = at * (pairs + 1), 0
    dots = v.load(lanes.planes, first + pairs * LANES)
    while block != pairs:  # a `range` would count its steps first, by dividing
        for pair in range(6):
            plane = v.load(lanes.planes, first + (block + pair) * LANES)
            pitches = lanes.reference[np.uint64(frame * pairs + block + pair)]
            dots = v.add(dots, v.multiply_pairs(plane, pitches))
        block += 6
    return dots
