"""The kernel on one core: a block of jobs in, their scores out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import graded
from samesong.alignment.lanes import Lanes, Source, lay_out_queries, lay_out_reference, length
from samesong.alignment.plot import (
    TOP_ROWS,
    column_thresholds,
    make_levels,
    mark_matches,
    neighbours,
    row_thresholds,
)
from samesong.alignment.recurrence import (
    RING_ROWS,
    UNSCORED,
    Points,
    advance,
    best_alignment,
    points_of,
)
from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Graded, Settings
from samesong.alignment.stripes import MARGIN, positions, row_size, row_stride
from samesong.alignment.vector import aligned_zeros
from samesong.jit import lean_kernel, runtime

BEST_WIDTH = 400  # frames; shorter rows spend their time on starting, longer ones leave the cache
WHOLE_CELLS = 1 << 24  # a larger plot is made and scored in bands of this many bytes


class Workspace(NamedTuple):
    """The memory that one thread reuses from plot to plot."""

    lanes: Lanes
    cells: NDArray[np.int8]
    by_row: NDArray[np.int8]
    by_column: NDArray[np.int8]
    rings: tuple[NDArray[np.uint8], NDArray[np.uint16]]

    @classmethod
    def make(cls, source: Source, width: int, height: int, cells: int) -> "Workspace":
        """Room for queries of `width` frames, references of `height` and plots of `cells` bytes."""
        size = row_size(width)
        ring = MARGIN + RING_ROWS * row_stride(size)
        return cls(
            Lanes.make(source, size, height),
            aligned_zeros(cells + TOP_ROWS * row_stride(size), np.int8),
            np.empty(height, np.int8),
            aligned_zeros(size, np.int8),
            (
                aligned_zeros(ring, np.uint8),
                aligned_zeros(ring, np.uint16),
            ),
        )


def score_block(sequences: Sequences, jobs: NDArray[np.int64], dmax: bool) -> NDArray[np.int64]:
    """Qmax and Dmax (0 if not asked for) of each job, in units of the settings' `points`."""
    settings = sequences.settings
    if isinstance(settings, Graded):
        return graded.score_block(sequences, jobs)
    columns, rows = sequences.lengths[jobs[:, :2].T]
    turned = (columns < rows) == (columns * rows < BEST_WIDTH**2)  # if `rows` is nearer that width
    jobs = np.where(turned[:, None], transposed(jobs), jobs)
    source, (width, height) = Source.of(sequences), sequences.longest(jobs)
    room = min(height * row_stride(row_size(width)), WHOLE_CELLS)
    work, scores = Workspace.make(source, width, height, room), np.zeros((len(jobs), 2), np.int64)
    score_whole(source, jobs, float(settings.kappa), points_of(settings), dmax, work, scores)
    for job in np.flatnonzero(scores.min(axis=1) == UNSCORED):
        scores[job, : 1 + dmax] = _score_bands(sequences, jobs[job : job + 1], settings, dmax)
    return scores


def transposed(jobs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Jobs of the same scores, whose plots have rows and columns exchanged."""
    return np.column_stack([jobs[:, 1], jobs[:, 0], -jobs[:, 2] % 12])


@lean_kernel
def score_whole(
    source: Source,
    jobs: NDArray[np.int64],
    kappa: float,
    points: Points,
    dmax: bool,
    work: Workspace,
    scores: NDArray[np.int64],
) -> None:
    """Score each job whose plot fits `work.cells`, where the last one stays. Others are `UNSCORED`.

    A plot has a row for each of the reference's stacks.
    """
    window, cells = source.shape[1], work.cells
    for job in range(len(jobs)):
        width, rows = length(source, jobs[job, 0]), length(source, jobs[job, 1]) - window + 1
        size, columns = row_size(width), width - window + 1
        if min(rows, columns) < 1:
            continue
        if (TOP_ROWS + rows) * row_stride(size) > len(cells):
            scores[job, 0] = UNSCORED
            continue
        lay_out_reference(source, jobs[job, 1], work.lanes)
        lay_out_queries(source, jobs[job : job + 1], size, work.lanes)
        make_levels(work.lanes, runtime(0), rows, size, source.shape, cells)
        row_thresholds(cells, rows, size, neighbours(columns, kappa), work.by_row)
        column_thresholds(cells, rows, size, neighbours(rows, kappa), work.by_column)
        mark_matches(cells, rows, size, work.by_row, work.by_column, points[0])
        for kind in range(1 + dmax):
            scores[job, kind] = best_alignment(cells, rows, size, points, kind > 0, work.rings)


def _score_bands(
    sequences: Sequences, job: NDArray[np.int64], settings: Settings, dmax: bool
) -> list[int]:
    """The scores of a plot too large to hold, or too high for 16 bits. It makes levels twice."""
    source, (width, height) = Source.of(sequences), sequences.longest(job)
    size, longest = row_size(width), max(width, height)
    stride, room = row_stride(size), max(WHOLE_CELLS, RING_ROWS * row_stride(row_size(longest)))
    work = Workspace.make(source, longest, longest, room)
    # Columns' thresholds are the rows' thresholds of the transposed plot.
    places = positions(width)[settings.window - 1 :]
    for first, rows in _bands(source, transposed(job), settings.kappa, work):
        work.by_column[places[first : first + rows]] = work.by_row[:rows]
    border = np.zeros(TOP_ROWS * stride, np.int8)
    rings = [np.zeros_like(work.rings[0], np.uint32) for _ in range(1 + dmax)]
    best, points = [0] * len(rings), points_of(settings)
    for _, rows in _bands(source, job, settings.kappa, work):
        mark_matches(work.cells, rows, size, work.by_row, work.by_column, points[0])
        work.cells[: len(border)] = border
        for kind, ring in enumerate(rings):
            _, best[kind] = advance(
                work.cells, (0, rows), size, points, kind > 0, ring, RING_ROWS, best[kind]
            )
        border[:] = work.cells[rows * stride :][: len(border)]
    return best


def _bands(
    source: Source, job: NDArray[np.int64], kappa: float, work: Workspace
) -> Iterator[tuple[int, int]]:
    """Leave each band's levels and rows' thresholds in `work`; yield its first row and height."""
    width, height, window = length(source, job[0, 0]), length(source, job[0, 1]), source.shape[1]
    size, keep = row_size(width), neighbours(width - window + 1, float(kappa))
    # Whole turns of the ring of scores, so that each band starts at its top.
    most = max(WHOLE_CELLS // row_stride(size) // RING_ROWS, 1) * RING_ROWS
    lay_out_reference(source, job[0, 1], work.lanes)
    lay_out_queries(source, job, size, work.lanes)
    for first in range(0, height - window + 1, most):
        rows = min(most, height - window + 1 - first)
        make_levels(work.lanes, first, rows, size, source.shape, work.cells)
        row_thresholds(work.cells, rows, size, keep, work.by_row)
        yield first, rows
