"""Qmax and Dmax: the best local alignment through a cross recurrence plot R.

    Q[i, j] = 1 + max(Q[p] + bonus(p))                  where R[i, j] is a match
    Q[i, j] = max(0, max(Q[p] + bonus(p) − penalty(p)))   elsewhere

Qmax's predecessors p are (i−1, j−1), (i−2, j−1) and (i−1, j−2), with no bonus. Dmax adds (i−3, j−1)
and (i−1, j−3), and its bonus is the matches stepped over in column j or row i. The penalty is the
gap onset if R[p] is a match and the extension if not. Outside the plot Q and R are 0.

No cell depends on its own row, so a row is whole vectors. Scores start as bytes and widen when
they near the top, so that most pairs run at a byte a cell.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.plot import TOP_ROWS
from samesong.alignment.settings import Settings
from samesong.alignment.stripes import MARGIN, row_stride, wrap
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, runtime, step

Points = tuple[int, ...]  # of a match, a gap's onset and, unless it is plain, its extension
Cell = tuple[int, int]  # where a cell lies in the scores and in the plot
RING_ROWS = 4  # a row of scores and the three above it
UNSCORED = -1  # in place of a score that needs more room


def points_of(settings: Settings) -> Points:
    """Plain gaps, whose every cell costs alike and no more than a match, get a faster kernel."""
    match, onset, extension = settings.points
    return (match, onset) if onset == extension <= match else settings.points


@lean_kernel
def best_alignment(
    plot: NDArray[np.int8],
    rows: int,
    size: int,
    points: Points,
    dmax: bool,
    rings: tuple[NDArray[np.uint8], NDArray[np.uint16]],
) -> int:
    """Dmax or Qmax of a whole plot in units of `points`, or `UNSCORED` if 16 bits are too few."""
    (narrow, wide), ring = rings, MARGIN + RING_ROWS * row_stride(size)
    depth, row, best = runtime(RING_ROWS), runtime(0), runtime(0)
    for at in range(0, ring, LANES):
        v.store(narrow, at, v.splat(np.uint8(0)))
    row, best = advance(plot, (row, rows), size, points, dmax, narrow, depth, best)
    if row < rows:
        for at in range(0, ring, LANES):
            v.store(wide, at, v.convert(v.load(narrow, at), v.splat(np.uint16(0))))
        row, best = advance(plot, (row, rows), size, points, dmax, wide, depth, best)
    return best if row == rows else UNSCORED


@lean_kernel
def advance(
    plot: NDArray[np.int8],
    span: tuple[int, int],
    size: int,
    points: Points,
    dmax: bool,
    scores: NDArray[Any],
    depth: int,
    best: int,
) -> tuple[int, int]:
    """Score a span of rows, or until `scores` might overflow. Returns the row reached and max Q.

    Row i is kept at `MARGIN + i % depth * row_stride(size)`.
    """
    (row, rows), top = span, scores.dtype.type(-1)
    while row < rows:
        safe_rows = (top - best) // (points[0] * (3 if dmax else 1))
        if safe_rows < RING_ROWS:
            break
        span = row, min(row + safe_rows, rows)
        if dmax:  # the reach is a constant, so that each kind gets a loop of its own
            peak = _score_rows(plot, span, size, points, runtime(3), scores, depth)
        else:
            peak = _score_rows(plot, span, size, points, runtime(2), scores, depth)
        row, best = span[1], max(best, v.largest(peak))
    return row, best


@step
def _score_rows(
    plot: NDArray[np.int8],
    span: tuple[int, int],
    size: int,
    points: Points,
    reach: int,
    scores: NDArray[Any],
    depth: int,
) -> v.Vector:
    """Returns each lane's peak. A step's `reach` is 3 for Dmax and 2 for Qmax."""
    dmax = reach == 3
    stride, top, plain = row_stride(size), scores.dtype.type(-1), len(points) == 2
    onset = v.splat(scores.dtype.type(min(points[1], top)))
    extension = v.splat(scores.dtype.type(min(points[-1], top)))
    peak = zero = v.splat(scores.dtype.type(0))
    here = MARGIN + span[0] % depth * stride
    up1 = MARGIN + (span[0] - 1) % depth * stride
    up2 = MARGIN + (span[0] - 2) % depth * stride
    up3 = MARGIN + (span[0] - 3) % depth * stride
    for row in range((span[0] + TOP_ROWS) * stride, (span[1] + TOP_ROWS) * stride, stride):
        wrap(plot, row, size, 2 * dmax if plain else reach, v.splat(np.int8(-1)))
        for j in range(0, size, LANES):
            at, ups = row + j, (up1 + j, up2 + j, up3 + j)
            match = v.convert(v.load(plot, at), zero)
            score = v.add(_best_step(scores, ups, plot, at, stride, dmax, (zero, zero)), match)
            if plain:
                score = v.saturating_subtract(score, v.saturating_subtract(onset, match))
            else:
                gap = _best_step(scores, ups, plot, at, stride, dmax, (onset, extension))
                score = v.where_above(match, 0, score, gap)
            v.store(scores, here + j, score)
            peak = v.maximum(peak, score)
        wrap(scores, here, size, reach, v.splat(top))
        up3, up2, up1 = up2, up1, here
        here = here + stride if here + stride < depth * stride else MARGIN
    return peak


@step
def _best_step(
    scores: NDArray[Any],
    ups: tuple[int, int, int],
    plot: NDArray[np.int8],
    at: int,
    stride: int,
    dmax: bool,
    penalties: tuple[v.Vector, v.Vector],
) -> v.Vector:
    """max(Q[p] + bonus(p) − penalty(p)) for the cells at `at`."""
    zero = v.splat(scores.dtype.type(0))
    above = v.convert(v.load(plot, at - stride), zero) if dmax else zero
    left = v.convert(v.load(plot, at - LANES), zero) if dmax else zero
    diagonal = _step(scores, plot, (ups[0], at - stride), LANES, zero, penalties)
    steep = _step(scores, plot, (ups[1], at - 2 * stride), LANES, above, penalties)
    flat = _step(scores, plot, (ups[0], at - stride), 2 * LANES, left, penalties)
    best = v.maximum(diagonal, v.maximum(steep, flat))
    if dmax:
        above = v.add(above, v.convert(v.load(plot, at - 2 * stride), zero))
        left = v.add(left, v.convert(v.load(plot, at - 2 * LANES), zero))
        steep = _step(scores, plot, (ups[2], at - 3 * stride), LANES, above, penalties)
        flat = _step(scores, plot, (ups[0], at - stride), 3 * LANES, left, penalties)
        best = v.maximum(best, v.maximum(steep, flat))
    return best


@step
def _step(
    scores: NDArray[Any],
    plot: NDArray[np.int8],
    above: Cell,
    left: int,
    bonus: v.Vector,
    penalties: tuple[v.Vector, v.Vector],
) -> v.Vector:
    """From the predecessor that lies `left` of a cell `above`."""
    penalty = v.where_above(v.load(plot, above[1] - left), 0, penalties[0], penalties[1])
    return v.saturating_subtract(v.add(v.load(scores, above[0] - left), bonus), penalty)
