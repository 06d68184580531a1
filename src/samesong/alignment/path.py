"""One pair in the open: its cross recurrence plot, and the path that Qmax takes through it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.cpu import WHOLE_CELLS
from samesong.alignment.lanes import Source
from samesong.alignment.plot import TOP_ROWS
from samesong.alignment.recurrence import RING_ROWS, advance, points_of
from samesong.alignment.sequences import Sequences, checked_jobs, transposed
from samesong.alignment.settings import Settings
from samesong.alignment.stripes import MARGIN, positions, row_size, row_stride
from samesong.alignment.whole import Workspace, score_whole
from samesong.errors import InputError
from samesong.jit import lean_kernel

Places = NDArray[np.intp]  # of the columns in a striped row

MAX_CELLS = 4 * WHOLE_CELLS  # an hour against an hour; tracing takes up to six bytes a cell


@dataclass(frozen=True, eq=False)
class Path:
    """The `(row, column)` cells of a local alignment, from its first match to its last."""

    cells: NDArray[np.int64]
    score: float


def recurrence_plot(
    sequences: Sequences, query: int, reference: int, shift: int
) -> NDArray[np.bool_]:
    """The plot that `align` scores for one job. Row i is the query's stack from frame i."""
    job = transposed(checked_jobs([(query, reference, shift)], len(sequences)))
    settings, width = sequences.settings, len(sequences[reference])
    if not isinstance(settings, Settings):
        raise InputError("a graded alignment has no plot")
    window = int(settings.window)
    rows, columns = max(len(sequences[query]) - window + 1, 0), max(width - window + 1, 0)
    if rows * columns > MAX_CELLS:
        raise InputError(f"a plot of {rows} × {columns} is past the limit of {MAX_CELLS} cells")
    if not rows * columns:
        return np.zeros((rows, columns), np.bool_)
    source, stride = Source.of(sequences), row_stride(row_size(width))
    work = Workspace.make(source, *sequences.longest(job), rows * stride)
    score_whole(source, job, float(settings.kappa), (1, 1), False, work, np.empty((1, 2), np.int64))
    plot = np.empty((rows, columns), np.bool_)
    _read_plot(work.cells, stride, positions(width)[window - 1 :], plot)
    return plot


def accumulate(
    plot: NDArray[np.bool_], settings: Settings, *, dmax: bool = False
) -> NDArray[np.uint32]:
    """Every cell's Qmax or Dmax score, in units of which `settings.points[0]` make a point."""
    places = positions(plot.shape[1])
    scores = _striped_scores(np.ascontiguousarray(plot, np.bool_), places, settings, dmax)
    return scores.take(places, axis=1).astype(np.uint32)


def best_path(plot: NDArray[np.bool_], settings: Settings) -> Path:
    """Trace Qmax back from its highest cell, preferring the diagonal among equals."""
    if not plot.any():
        return Path(np.empty((0, 2), np.int64), 0.0)
    plot, places = np.ascontiguousarray(plot, np.bool_), positions(plot.shape[1])
    scores = _striped_scores(plot, places, settings, dmax=False)
    row = int(scores[:, : row_size(len(places))].max(axis=1).argmax())
    column = int(scores[row, places].argmax())
    cells = np.empty((row + 1, 2), np.int64)
    first = _trace(plot, scores, places, (row, column), settings.points, cells)
    return Path(cells[first:], scores.item(row, places[column]) / settings.points[0])


def _striped_scores(
    plot: NDArray[np.bool_], places: Places, settings: Settings, dmax: bool
) -> NDArray[Any]:
    (rows, columns), points = plot.shape, points_of(settings)
    size, depth = row_size(columns), rows + RING_ROWS
    stride = row_stride(size)
    cells = np.zeros((TOP_ROWS + rows) * stride, np.int8)
    _write_plot(plot, places, points[0], stride, cells)
    highest = (3 if dmax else 1) * points[0] * (min(rows, columns) + RING_ROWS)
    scores = np.zeros(MARGIN + depth * stride, np.uint16 if highest < 2**16 else np.uint32)
    advance(cells, (0, rows), size, points, dmax, scores, depth, 0)
    return scores[MARGIN:].reshape(depth, stride)[:rows]


@lean_kernel
def _read_plot(
    cells: NDArray[np.int8], stride: int, places: Places, plot: NDArray[np.bool_]
) -> None:
    for i in range(len(plot)):
        for j in range(len(places)):
            plot[i, j] = cells[np.uint64((TOP_ROWS + i) * stride + places[j])]


@lean_kernel
def _write_plot(
    plot: NDArray[np.bool_], places: Places, match: int, stride: int, cells: NDArray[np.int8]
) -> None:
    for i in range(len(plot)):
        for j in range(len(places)):
            cells[np.uint64((TOP_ROWS + i) * stride + places[j])] = match * plot[i, j]


@lean_kernel
def _trace(
    plot: NDArray[np.bool_],
    scores: NDArray[Any],
    places: Places,
    end: tuple[int, int],
    points: tuple[int, int, int],
    cells: NDArray[np.int64],
) -> int:
    """Fill the last of `cells` with the path to `end`. Returns where it begins."""
    (i, j), first, best = end, len(cells), 1
    while best > 0:
        first, best, origin = first - 1, 0, end
        cells[first, 0], cells[first, 1] = i, j
        for up, left in ((i - 1, j - 1), (i - 2, j - 1), (i - 1, j - 2)):
            if min(up, left) >= 0:
                penalty = 0 if plot[i, j] else points[1] if plot[up, left] else points[2]
                if scores[up, places[left]] - penalty > best:
                    best, origin = scores[up, places[left]] - penalty, (up, left)
        i, j = origin
    return first
