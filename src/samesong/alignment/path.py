"""Inspecting one alignment: its cross recurrence plot, its score matrix and its best path."""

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

Places = NDArray[np.intp]  # the position of each column within a striped row

# Enough for an hour of music against another hour. Tracing a path takes up to six bytes a cell.
MAX_CELLS = 4 * WHOLE_CELLS


@dataclass(frozen=True, eq=False)
class Path:
    """The best local alignment through a cross recurrence plot.

    Attributes
    ----------
    cells : shape (n, 2)
        The (row, column) of each cell on the path, from its first match to its last.
    score
        The path's Qmax score, in points.
    """

    cells: NDArray[np.int64]
    score: float


@dataclass(frozen=True, eq=False)
class StripedPlot:
    """A cross recurrence plot in the kernels' own layout.

    Converting a plot to an ordinary array and back takes longer than finding a path through it.

    Attributes
    ----------
    cells : shape (TOP_ROWS + rows, stride)
        The reward of a match, or 0. Cell (i, j) of the plot is `cells[TOP_ROWS + i, places[j]]`.
    size
        The number of cells of a row that the recurrence covers.
    """

    cells: NDArray[np.int8]
    places: Places
    size: int
    settings: Settings

    @classmethod
    def of_job(cls, sequences: Sequences, query: int, reference: int, shift: int) -> "StripedPlot":
        """The parameters and errors are those of `recurrence_plot`."""
        job = transposed(checked_jobs([(query, reference, shift)], len(sequences)))
        settings, width = sequences.settings, len(sequences[reference])
        if not isinstance(settings, Settings):
            raise InputError("a graded alignment has no plot")
        window = int(settings.window)
        rows, columns = max(len(sequences[query]) - window + 1, 0), max(width - window + 1, 0)
        if rows * columns > MAX_CELLS:
            raise InputError(f"a plot of {rows} × {columns} is past the limit of {MAX_CELLS} cells")
        source, size = Source.of(sequences), row_size(width)
        work = Workspace.make(source, *sequences.longest(job), rows * row_stride(size))
        unused = np.empty((1, 2), np.int64)
        score_whole(source, job, float(settings.kappa), points_of(settings), False, work, unused)
        cells = work.cells.reshape(-1, row_stride(size))
        return cls(cells, positions(width)[window - 1 :], size, settings)

    @classmethod
    def of_array(cls, plot: NDArray[np.bool_], settings: Settings) -> "StripedPlot":
        (rows, columns), size = plot.shape, row_size(plot.shape[1])
        cells, places = np.zeros((TOP_ROWS + rows, row_stride(size)), np.int8), positions(columns)
        _write_plot(np.ascontiguousarray(plot, np.bool_), places, settings.points[0], cells)
        return cls(cells, places, size, settings)

    def to_array(self) -> NDArray[np.bool_]:
        plot = np.empty((len(self.cells) - TOP_ROWS, len(self.places)), np.bool_)
        _read_plot(self.cells, self.places, plot)
        return plot

    def matches(self, cells: NDArray[np.int64]) -> NDArray[np.bool_]:
        """Whether each of `(n, 2)` rows and columns is a match."""
        return np.asarray(self.cells[TOP_ROWS + cells[:, 0], self.places[cells[:, 1]]] > 0)

    def erase(self, rows: slice, columns: slice) -> None:
        """Remove every match that lies in one of these rows, or in one of these columns."""
        kept = np.full(self.cells.shape[1], -1, np.int8)
        kept[self.places[columns]] = 0
        np.bitwise_and(self.cells, kept, out=self.cells)
        self.cells[TOP_ROWS:][rows] = 0

    def best_path(self) -> Path:
        """See the function `best_path`."""
        scores, best = self.scores(dmax=False)
        if not best:
            return Path(np.empty((0, 2), np.int64), 0.0)
        row = int(scores[:, : self.size].max(axis=1).argmax())
        column, points = int(scores[row, self.places].argmax()), self.settings.points
        cells = np.empty((row + 1, 2), np.int64)
        first = _trace(self.cells[TOP_ROWS:], scores, self.places, (row, column), points, cells)
        return Path(cells[first:], best / points[0])

    def scores(self, dmax: bool) -> tuple[NDArray[Any], int]:
        """The cumulative score matrix, with column j at index `places[j]`, and its maximum."""
        points, (rows, stride) = points_of(self.settings), self.cells[TOP_ROWS:].shape
        highest = (3 if dmax else 1) * points[0] * (min(rows, len(self.places)) + RING_ROWS)
        depth = rows + RING_ROWS
        scores = np.zeros(MARGIN + depth * stride, np.uint16 if highest < 2**16 else np.uint32)
        _, best = advance(self.cells.ravel(), (0, rows), self.size, points, dmax, scores, depth, 0)
        return scores[MARGIN:].reshape(depth, stride)[:rows], best


def recurrence_plot(
    sequences: Sequences, query: int, reference: int, shift: int
) -> NDArray[np.bool_]:
    """Build the cross recurrence plot (Serrà et al. 2009) that `align` scores for one job.

    Parameters
    ----------
    sequences
        Sequences packed with `Settings`.
    query, reference
        Indices into `sequences`.
    shift
        The semitones by which to transpose the reference up.

    Returns
    -------
    ndarray of bool, shape (query frames − window + 1, reference frames − window + 1)
        Entry `[i, j]` is True if the stacks that start at frame i of the query and at frame j of
        the reference match. It is empty if either sequence is shorter than `window`.

    Raises
    ------
    InputError
        If the settings are `Graded`, or the plot would have more than `MAX_CELLS` cells.
    """
    return StripedPlot.of_job(sequences, query, reference, shift).to_array()


def accumulate(
    plot: NDArray[np.bool_], settings: Settings, *, dmax: bool = False
) -> NDArray[np.uint32]:
    """Compute the cumulative score matrix of a plot, whose maximum is Qmax or Dmax.

    Parameters
    ----------
    plot : shape (rows, columns)
        A cross recurrence plot.
    settings
        The gap penalties to use.
    dmax
        Whether to use Dmax's recurrence instead of Qmax's.

    Returns
    -------
    ndarray of uint32, shape (rows, columns)
        The score of the best path that ends at each cell. Divide by `settings.points[0]` to convert
        it to points.
    """
    striped = StripedPlot.of_array(plot, settings)
    return striped.scores(dmax)[0].take(striped.places, axis=1).astype(np.uint32)


def best_path(plot: NDArray[np.bool_], settings: Settings) -> Path:
    """Trace the Qmax alignment back from the highest-scoring cell.

    Parameters
    ----------
    plot : shape (rows, columns)
        A cross recurrence plot.
    settings
        The gap penalties to use.

    Returns
    -------
    Path
        The path and its score. Among equally good steps it takes the diagonal. A plot with no match
        gives an empty path that scores 0.
    """
    return StripedPlot.of_array(plot, settings).best_path()


@lean_kernel
def _read_plot(cells: NDArray[np.int8], places: Places, plot: NDArray[np.bool_]) -> None:
    """Copy the striped `cells` into the boolean `plot`."""
    for i in range(len(plot)):
        for j in range(len(places)):
            plot[i, j] = cells[TOP_ROWS + i, np.uint64(places[j])]


@lean_kernel
def _write_plot(
    plot: NDArray[np.bool_], places: Places, match: int, cells: NDArray[np.int8]
) -> None:
    """Copy the boolean `plot` into the striped `cells`, writing `match` for each True."""
    for i in range(len(plot)):
        for j in range(len(places)):
            cells[TOP_ROWS + i, np.uint64(places[j])] = match * plot[i, j]


@lean_kernel
def _trace(
    plot: NDArray[np.int8],
    scores: NDArray[Any],
    places: Places,
    end: tuple[int, int],
    points: tuple[int, int, int],
    cells: NDArray[np.int64],
) -> int:
    """Backtrack through the Qmax `scores` of a `plot`, both striped, from the cell `end`.

    The path is written to the last rows of `cells`, `(n, 2)`. Returns the index `first` for which
    `cells[first:]` is the path in forward order.
    """
    (i, j), first, best = end, len(cells), 1
    while best > 0:
        first, best, origin = first - 1, 0, end
        cells[first, 0], cells[first, 1] = i, j
        for up, left in ((i - 1, j - 1), (i - 2, j - 1), (i - 1, j - 2)):
            if min(up, left) >= 0:
                gap = points[1] if plot[up, places[left]] else points[2]
                penalty = 0 if plot[i, places[j]] else gap
                if scores[up, places[left]] - penalty > best:
                    best, origin = scores[up, places[left]] - penalty, (up, left)
        i, j = origin
    return first
