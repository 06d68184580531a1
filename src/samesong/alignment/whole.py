"""Qmax and Dmax of plots that are held whole."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.lanes import Lanes, Source, lay_out_queries, lay_out_reference, length
from samesong.alignment.plot import (
    TOP_ROWS,
    column_thresholds,
    make_levels,
    mark_matches,
    neighbours,
    row_thresholds,
)
from samesong.alignment.recurrence import RING_ROWS, UNSCORED, Points, best_alignment
from samesong.alignment.stripes import MARGIN, row_size, row_stride
from samesong.alignment.vector import aligned_zeros
from samesong.jit import lean_kernel, runtime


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
