"""One pair in the open: its cross recurrence plot, and the path that Qmax takes through it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.cpu import WHOLE_CELLS, Workspace, score_whole, transposed
from samesong.alignment.lanes import Source
from samesong.alignment.plot import TOP_ROWS
from samesong.alignment.recurrence import RING_ROWS, advance, points_of
from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Settings
from samesong.alignment.stripes import MARGIN, positions, row_size, row_stride
from samesong.errors import InputError

MAX_CELLS = 4 * WHOLE_CELLS  # an hour against an hour; tracing takes six bytes a cell


@dataclass(frozen=True, eq=False)
class Path:
    """The `(row, column)` cells of a local alignment, from its first match to its last."""

    cells: NDArray[np.int64]
    score: float


def recurrence_plot(
    sequences: Sequences, query: int, reference: int, shift: int
) -> NDArray[np.bool_]:
    """The plot that `align` scores for one job. Row i is the query's stack from frame i."""
    settings, width = sequences.settings, len(sequences[reference])
    if not isinstance(settings, Settings):
        raise InputError("a graded alignment has no plot")
    window = int(settings.window)
    rows, columns = max(len(sequences[query]) - window + 1, 0), max(width - window + 1, 0)
    if rows * columns > MAX_CELLS:
        raise InputError(f"a plot of {rows} × {columns} is past the limit of {MAX_CELLS} cells")
    if not rows * columns:
        return np.zeros((rows, columns), np.bool_)
    source, job = Source.of(sequences), transposed(np.array([[query, reference, shift]], np.int64))
    stride = row_stride(row_size(width))
    work = Workspace.make(source, *sequences.longest(job), rows * stride)
    score_whole(source, job, float(settings.kappa), (1, 1), False, work, np.empty((1, 2), np.int64))
    cells = work.cells[TOP_ROWS * stride :][: rows * stride].reshape(rows, stride)
    return cells.take(positions(width)[window - 1 :], axis=1) > 0


def accumulate(
    plot: NDArray[np.bool_], settings: Settings, *, dmax: bool = False
) -> NDArray[np.uint32]:
    """Every cell's Qmax or Dmax score, in units of which `settings.points[0]` make a point."""
    rows, columns = plot.shape
    size, places, depth = row_size(columns), positions(columns), rows + RING_ROWS
    stride = row_stride(size)
    cells = np.zeros((TOP_ROWS + rows, stride), np.int8)
    cells[TOP_ROWS:, places] = plot
    cells *= settings.points[0]
    scores = np.zeros(MARGIN + depth * stride, np.uint32)
    advance(cells.ravel(), (0, rows), size, points_of(settings), dmax, scores, depth, 0)
    return scores[MARGIN:].reshape(depth, stride)[:rows].take(places, axis=1)


def best_path(plot: NDArray[np.bool_], settings: Settings) -> Path:
    """Trace Qmax back from its highest cell, preferring the diagonal among equals."""
    scores = accumulate(plot, settings)
    if not scores.any():
        return Path(np.empty((0, 2), np.int64), 0.0)
    match, onset, extension = settings.points
    i = int(scores.max(axis=1).argmax())
    j = int(scores[i].argmax())
    score, cells = scores.item(i, j) / match, []
    while True:
        cells.append((i, j))
        best, origin = 0, None
        for cell in ((i - 1, j - 1), (i - 2, j - 1), (i - 1, j - 2)):
            if min(cell) >= 0:
                penalty = 0 if plot.item(i, j) else onset if plot.item(cell) else extension
                if scores.item(cell) - penalty > best:
                    best, origin = scores.item(cell) - penalty, cell
        if origin is None:
            return Path(np.array(cells[::-1], np.int64), score)
        i, j = origin
