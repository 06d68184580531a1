"""Qmax and Dmax: the best local alignment through a cross recurrence plot R.

    Q[i, j] = 1 + max(Q[p] + bonus(p))                  where R[i, j] is a match
    Q[i, j] = max(0, max(Q[p] + bonus(p) − penalty(p)))   elsewhere

Qmax's predecessors p are (i−1, j−1), (i−2, j−1) and (i−1, j−2), with no bonus. Dmax adds (i−3, j−1)
and (i−1, j−3), and its bonus is the matches stepped over in column j or row i. The penalty is the
gap onset if R[p] is a match and the extension if not. Outside the plot Q and R are 0.

No cell depends on its own row, so a row is whole vectors. Scores start as bytes and widen when
they near the top, so that most pairs run at a byte a cell and none overflows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.similarity import TOP_ROWS, row_stride
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, step

Points = tuple[int, int, int]  # of a match, a gap's onset and its extension
Cell = tuple[int, int]  # where a cell lies in the scores and in the plot
RING_ROWS = 4  # a row of scores and the three above it


@lean_kernel
def best_alignment(
    plot: NDArray[np.int8],
    rows: int,
    frames: int,
    points: Points,
    dmax: bool,
    rings: tuple[NDArray[np.uint8], NDArray[np.uint16], NDArray[np.uint32]],
) -> int:
    """Dmax or Qmax of a whole plot, in units of `points`."""
    narrow, middle, wide = rings
    size = RING_ROWS * row_stride(frames) + LANES
    for at in range(0, size, LANES):
        v.store(narrow, at, v.splat(np.uint8(0)))
    row, best = advance(plot, 0, rows, frames, points, dmax, narrow, RING_ROWS, 0)
    if row < rows:
        _widen(narrow, middle, size)
        row, best = advance(plot, row, rows, frames, points, dmax, middle, RING_ROWS, best)
    if row < rows:
        _widen(middle, wide, size)
        row, best = advance(plot, row, rows, frames, points, dmax, wide, RING_ROWS, best)
    return best


@step
def _widen(narrow: NDArray[Any], wide: NDArray[Any], size: int) -> None:
    for at in range(0, size, LANES):
        v.store(wide, at, v.convert(v.load(narrow, at), v.load(wide, at)))


@lean_kernel
def advance(
    plot: NDArray[np.int8],
    row: int,
    rows: int,
    frames: int,
    points: Points,
    dmax: bool,
    scores: NDArray[Any],
    depth: int,
    best: int,
) -> tuple[int, int]:
    """Score from `row` until the end, or until `scores` might overflow. Returns that row and max Q.

    Row i is kept at `LANES + i % depth * row_stride(frames)`.
    """
    stride, top = row_stride(frames), np.iinfo(scores.dtype).max
    zero = v.splat(scores.dtype.type(0))
    onset = v.splat(scores.dtype.type(min(points[1], top)))
    extension = v.splat(scores.dtype.type(min(points[2], top)))
    here = LANES + row % depth * stride
    up1 = LANES + (row + depth - 1) % depth * stride
    up2 = LANES + (row + depth - 2) % depth * stride
    up3 = LANES + (row + depth - 3) % depth * stride
    while row < rows:
        safe_rows = (top - best) // (points[0] * (3 if dmax else 1))
        if safe_rows < RING_ROWS:
            break
        peak = zero
        for _ in range(min(safe_rows, rows - row)):
            for j in range(0, frames, LANES):
                at, ups = (row + TOP_ROWS) * stride + j, (up1 + j, up2 + j, up3 + j)
                match = v.convert(v.load(plot, at), zero)
                free = _best_step(scores, ups, plot, at, stride, dmax, zero, zero)
                if points[1] == points[2]:
                    gap = v.saturating_subtract(free, onset)
                else:
                    gap = _best_step(scores, ups, plot, at, stride, dmax, onset, extension)
                score = v.where_above(match, zero, v.add(free, match), gap)
                v.store(scores, here + j, score)
                peak = v.maximum(peak, score)
            row += 1
            up3, up2, up1 = up2, up1, here
            here = here + stride if here + stride < depth * stride else LANES
        best = max(best, v.largest(peak))
    return row, best


@step
def _best_step(
    scores: NDArray[Any],
    ups: tuple[int, int, int],
    plot: NDArray[np.int8],
    at: int,
    stride: int,
    dmax: bool,
    onset: v.Vector,
    extension: v.Vector,
) -> v.Vector:
    """max(Q[p] + bonus(p) − penalty(p)) for the cells at `at`."""
    penalties, zero = (onset, extension), v.subtract(onset, onset)
    above = v.convert(v.load(plot, at - stride), zero) if dmax else zero
    left = v.convert(v.load(plot, at - 1), zero) if dmax else zero
    diagonal = _step(scores, plot, (ups[0] - 1, at - stride - 1), zero, penalties)
    steep = _step(scores, plot, (ups[1] - 1, at - 2 * stride - 1), above, penalties)
    flat = _step(scores, plot, (ups[0] - 2, at - stride - 2), left, penalties)
    best = v.maximum(diagonal, v.maximum(steep, flat))
    if dmax:
        above = v.add(above, v.convert(v.load(plot, at - 2 * stride), zero))
        left = v.add(left, v.convert(v.load(plot, at - 2), zero))
        steep = _step(scores, plot, (ups[2] - 1, at - 3 * stride - 1), above, penalties)
        flat = _step(scores, plot, (ups[0] - 3, at - stride - 3), left, penalties)
        best = v.maximum(best, v.maximum(steep, flat))
    return best


@step
def _step(
    scores: NDArray[Any],
    plot: NDArray[np.int8],
    origin: Cell,
    bonus: v.Vector,
    penalties: tuple[v.Vector, v.Vector],
) -> v.Vector:
    onset, extension = penalties
    penalty = v.where_above(v.load(plot, origin[1]), v.splat(np.int8(0)), onset, extension)
    return v.saturating_subtract(v.add(v.load(scores, origin[0]), bonus), penalty)
