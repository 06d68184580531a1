"""The cross recurrence plot: the cells that are among the closest of their row and their column.

With k = `neighbours(n, kappa)`, the threshold of a row or column of n cells is its (k + 1)-th
highest level, and a match lies strictly above both of its thresholds. So ties never fill a plot,
and silence or a steady tone matches nothing. Thresholds are found a bit at a time, by counting.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.similarity import NOTHING, TOP_ROWS, row_stride
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, step

BYTE_COUNT = 255  # vectors that can be counted in a byte
ROWS_AT_ONCE = 16  # their searches overlap in the processor, and they stay in its first cache


@lean_kernel
def neighbours(cells: int, kappa: float) -> int:
    """How many of a row's or a column's cells may be matches."""
    return int(kappa * (cells - 1)) + 1


@lean_kernel
def column_thresholds(
    levels: NDArray[np.int8], rows: int, frames: int, keep: int, thresholds: NDArray[np.int8]
) -> None:
    """Each column's threshold, a vector of columns at once."""
    stride = row_stride(frames)
    for j in range(0, frames, LANES):
        threshold = v.splat(np.int8(NOTHING))
        for bit in range(7, -1, -1):
            pivot = v.add(threshold, v.splat(np.int8((1 << bit) - 1)))
            above = v.splat(np.int32(0))
            for first in range(0, rows, BYTE_COUNT):
                start = (TOP_ROWS + first) * stride + j
                count = _count_above(levels, start, stride, min(rows - first, BYTE_COUNT), pivot)
                above = v.add(above, v.convert(count, above))
            raised = v.add(pivot, v.splat(np.int8(1)))
            threshold = v.where_above(above, v.splat(np.int32(keep)), raised, threshold)
        v.store(thresholds, j, threshold)


@step
def _count_above(
    levels: NDArray[np.int8], start: int, stride: int, vectors: int, pivot: v.Vector
) -> v.Vector:
    """In each lane, how many of at most `BYTE_COUNT` vectors exceed the pivot."""
    count, one, zero = v.splat(np.uint8(0)), v.splat(np.uint8(1)), v.splat(np.uint8(0))
    for index in range(vectors):
        level = v.load(levels, start + index * stride)
        count = v.add(count, v.where_above(level, pivot, one, zero))
    return count


@lean_kernel
def row_thresholds(
    levels: NDArray[np.int8], rows: int, frames: int, keep: int, thresholds: NDArray[np.int8]
) -> None:
    """Each row's threshold."""
    stride, vectors = row_stride(frames), (frames + LANES - 1) // LANES
    for i in range(rows):
        thresholds[i] = NOTHING
    for first in range(0, rows, ROWS_AT_ONCE):
        for bit in range(7, -1, -1):
            for i in range(first, min(first + ROWS_AT_ONCE, rows)):
                pivot = v.splat(np.int8(thresholds[np.uint64(i)] + (1 << bit) - 1))
                above = 0
                for done in range(0, vectors, BYTE_COUNT):
                    start, more = (TOP_ROWS + i) * stride + done * LANES, vectors - done
                    above += v.total(
                        _count_above(levels, start, LANES, min(more, BYTE_COUNT), pivot)
                    )
                thresholds[np.uint64(i)] += (above > keep) << bit


@lean_kernel
def mark_matches(
    levels: NDArray[np.int8],
    rows: int,
    frames: int,
    by_row: NDArray[np.int8],
    by_column: NDArray[np.int8],
    match: int,
) -> None:
    """Turn levels into the plot, in place: `match` points or none, with a border of none."""
    stride = row_stride(frames)
    points, none = v.splat(np.int8(match)), v.splat(np.int8(0))
    for at in range(0, TOP_ROWS * stride, LANES):
        v.store(levels, at, none)
    for i in range(rows):
        row = (i + TOP_ROWS) * stride
        floor = v.splat(by_row[np.uint64(i)])
        v.store(levels, row + stride - LANES, none)
        for j in range(0, frames, LANES):
            threshold = v.maximum(floor, v.load(by_column, j))
            cells = v.where_above(v.load(levels, row + j), threshold, points, none)
            v.store(levels, row + j, cells)
