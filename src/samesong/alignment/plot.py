"""The cross recurrence plot: the cells that are among the closest of their row and their column.

With k = `neighbours(n, kappa)`, the threshold of a row or column of n cells is its (k + 1)-th
highest level, and a match lies strictly above both of its thresholds. So ties never fill a plot,
and silence or a steady tone matches nothing. Thresholds are found a bit at a time, by counting.

Cells lie in a flat array, in striped rows of `size`, `row_stride` apart, below `TOP_ROWS`.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.lanes import Lanes, Shape
from samesong.alignment.similarity import first_sum_rows, levels, next_sum_rows, sweep
from samesong.alignment.stripes import row_stride
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, step

NOTHING = -128  # level 0: a cell holds its level less 128, since signed bytes compare fastest
TOP_ROWS = 4  # Dmax looks three rows up, and into their margins
BYTE_COUNT = 255  # vectors that can be counted in a byte
ROWS_AT_ONCE = 16  # their searches overlap in the processor, and they stay in its first cache


@lean_kernel
def neighbours(cells: int, kappa: float) -> int:
    """How many of a row's or a column's cells may be matches."""
    return int(kappa * (cells - 1)) + 1


@lean_kernel
def make_levels(
    lanes: Lanes, first: int, rows: int, size: int, shape: Shape, cells: NDArray[np.int8]
) -> None:
    """Fill `rows` of `cells`, beginning with the stack that starts at the reference's `first`."""
    stride, window = row_stride(size), shape[1]
    sums = first_sum_rows(size, window)
    for i in range(1 - window, rows):
        frame, row = first + i + window - 1, (max(i, 0) + TOP_ROWS) * stride
        at, onward = sweep(frame, size)
        for _ in range(size // LANES):
            level = v.minimum(levels(lanes, frame, at, shape, sums), 255)
            v.store(cells, row + at, v.add(v.convert(level, v.splat(np.int8(0))), NOTHING))
            at += onward
        sums = next_sum_rows(sums, size, window)


@lean_kernel
def column_thresholds(
    cells: NDArray[np.int8], rows: int, size: int, keep: int, thresholds: NDArray[np.int8]
) -> None:
    """Each column's threshold, a vector of columns at once.

    Passes run down and up in turn, so that each begins with the rows that are still in the cache.
    """
    for j in range(0, size, LANES):
        threshold, onward = v.splat(np.int8(NOTHING)), row_stride(size)
        at = TOP_ROWS * onward + j
        for bit in range(7, -1, -1):
            pivot, below = v.add(threshold, 1 << bit), v.splat(np.int32(0))
            for done in range(0, rows, BYTE_COUNT):
                count = _count(cells, at + done * onward, onward, rows - done, pivot)
                below = v.add(below, v.convert(count, below))
            threshold = v.where_above(below, rows - keep - 1, threshold, pivot)
            at, onward = at + (rows - 1) * onward, -onward
        v.store(thresholds, j, threshold)


@lean_kernel
def row_thresholds(
    cells: NDArray[np.int8], rows: int, size: int, keep: int, thresholds: NDArray[np.int8]
) -> None:
    """Each row's threshold."""
    stride, steps = row_stride(size), size // LANES
    for i in range(rows):
        thresholds[i] = NOTHING
    for first in range(0, rows, ROWS_AT_ONCE):
        for bit in range(7, -1, -1):
            for i in range(first, min(first + ROWS_AT_ONCE, rows)):
                pivot = v.splat(np.int8(thresholds[np.uint64(i)] + (1 << bit)))
                row, done = (TOP_ROWS + i) * stride, BYTE_COUNT
                below = v.total(_count(cells, row, LANES, steps, pivot))
                while done < steps:  # kept apart, since one loop for all is slow on short rows
                    below += v.total(_count(cells, row + done * LANES, LANES, steps - done, pivot))
                    done += BYTE_COUNT
                thresholds[np.uint64(i)] += (below < size - keep) << bit


@step
def _count(
    cells: NDArray[np.int8], at: int, onward: int, vectors: int, pivot: v.Vector
) -> v.Vector:
    """In each lane, how many of the first `BYTE_COUNT` of some vectors lie below the pivot."""
    count = v.splat(np.uint8(0))
    for _ in range(min(vectors, BYTE_COUNT)):
        count = v.add(count, v.where_above(pivot, v.load(cells, at), v.splat(np.uint8(1)), 0))
        at += onward
    return count


@lean_kernel
def mark_matches(
    cells: NDArray[np.int8],
    rows: int,
    size: int,
    by_row: NDArray[np.int8],
    by_column: NDArray[np.int8],
    match: int,
) -> None:
    """Turn levels into the plot, in place: `match` points or none, with a border of none."""
    stride, points = row_stride(size), v.splat(np.int8(match))
    for at in range(0, TOP_ROWS * stride, LANES):
        v.store(cells, at, v.splat(np.int8(0)))
    for i in range(rows):
        row, floor = (i + TOP_ROWS) * stride, by_row[np.uint64(i)]
        for j in range(0, size, LANES):
            threshold = v.maximum(v.load(by_column, j), floor)
            v.store(cells, row + j, v.where_above(v.load(cells, row + j), threshold, points, 0))
