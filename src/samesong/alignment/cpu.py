"""The kernel on one core: a block of jobs in, their scores out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import graded
from samesong.alignment.plot import column_thresholds, mark_matches, neighbours, row_thresholds
from samesong.alignment.recurrence import RING_ROWS, Points, advance, best_alignment
from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Graded, Settings
from samesong.alignment.similarity import TOP_ROWS, lay_out, row_stride, stack_similarities
from samesong.alignment.vector import LANES, aligned_zeros
from samesong.jit import lean_kernel

WHOLE_CELLS = 1 << 24  # a larger plot is made and scored in bands of this many bytes


class Workspace(NamedTuple):
    """The memory that one thread reuses from job to job."""

    planes: NDArray[np.int16]
    sums: NDArray[np.int16]
    levels: NDArray[np.int8]
    by_row: NDArray[np.int8]
    by_column: NDArray[np.int8]
    rings: tuple[NDArray[np.uint8], NDArray[np.uint16], NDArray[np.uint32]]


def workspace(longest: int, cells: int, dimensions: int, window: int) -> Workspace:
    """Room for sequences of `longest` frames and plots of `cells` bytes."""
    stride = row_stride(longest)
    ring = RING_ROWS * stride + LANES
    return Workspace(
        aligned_zeros(stride * (dimensions + 1), np.int16),
        aligned_zeros(stride * (window + 1) + LANES, np.int16),
        aligned_zeros(cells + TOP_ROWS * stride, np.int8),
        aligned_zeros(stride, np.int8),
        aligned_zeros(stride, np.int8),
        (
            aligned_zeros(ring, np.uint8),
            aligned_zeros(ring, np.uint16),
            aligned_zeros(ring, np.uint32),
        ),
    )


def score_block(sequences: Sequences, jobs: NDArray[np.int64], dmax: bool) -> NDArray[np.int64]:
    """Qmax and Dmax (0 if not asked for) of each job, in units of the settings' `points`.

    Jobs that follow one another with the same reference share its layout.
    """
    settings, starts = sequences.settings, sequences.starts
    if isinstance(settings, Graded):
        return graded.score_block(sequences, jobs)
    lengths = starts[jobs[:, :2] + 1] - starts[jobs[:, :2]]
    cells = lengths[:, 0] * (lengths[:, 1] + 3 * LANES)
    whole = (cells <= WHOLE_CELLS) | (lengths.min(axis=1) < settings.window)
    longest = int(lengths.max(initial=0))
    room = min(int(cells.max(initial=0)), WHOLE_CELLS) + RING_ROWS * row_stride(longest)
    work = workspace(longest, room, sequences.frames.shape[1], settings.window)
    scores = np.zeros((len(jobs), 2), np.int64)
    _score_whole(
        sequences.frames,
        sequences.frames.view(np.uint16),
        starts,
        jobs,
        np.flatnonzero(whole),
        (int(settings.window), float(settings.kappa), settings.points),
        dmax,
        work,
        scores,
    )
    for job in np.flatnonzero(~whole):
        query, reference, shift = jobs[job]
        scores[job] = _score_bands(sequences[query], sequences[reference], shift, settings, work)
    scores[:, 1] *= dmax
    return scores


@lean_kernel
def _score_whole(
    frames: NDArray[np.uint8],
    byte_pairs: NDArray[np.uint16],
    starts: NDArray[np.int64],
    jobs: NDArray[np.int64],
    chosen: NDArray[np.intp],
    settings: tuple[int, float, Points],
    dmax: bool,
    work: Workspace,
    scores: NDArray[np.int64],
) -> None:
    window, kappa, points = settings
    laid_out = -1
    for job in chosen:
        query, reference, shift = jobs[job, 0], jobs[job, 1], jobs[job, 2]
        rows = starts[query + 1] - starts[query] - window + 1
        width = starts[reference + 1] - starts[reference]
        if rows < 1 or width < window:
            continue
        if reference != laid_out:
            lay_out(frames[starts[reference] : starts[reference + 1]], work.planes)
            laid_out = reference
        pitches = byte_pairs[starts[query] : starts[query + 1]]
        draw_plot(pitches, width, shift, window, kappa, points[0], work)
        for kind in range(1 + dmax):
            scores[job, kind] = best_alignment(
                work.levels, rows, width, points, kind == 1, work.rings
            )


@lean_kernel
def draw_plot(
    query: NDArray[np.uint16],
    frames: int,
    shift: int,
    window: int,
    kappa: float,
    match: int,
    work: Workspace,
) -> None:
    """Leave in `work.levels` the plot of a query against the laid-out reference."""
    rows, columns = len(query) - window + 1, frames - window + 1
    stack_similarities(query, work.planes, frames, shift, window, work.sums, work.levels)
    row_thresholds(work.levels, rows, frames, neighbours(columns, kappa), work.by_row)
    column_thresholds(work.levels, rows, frames, neighbours(rows, kappa), work.by_column)
    mark_matches(work.levels, rows, frames, work.by_row, work.by_column, match)


def _score_bands(
    query: NDArray[np.uint8],
    reference: NDArray[np.uint8],
    shift: int,
    settings: Settings,
    work: Workspace,
) -> list[int]:
    """The same scores for a plot too large to hold, at the cost of making its levels twice."""
    window, frames = settings.window, len(reference)
    # Columns' thresholds are the rows' thresholds of the transposed plot.
    for first, rows in _bands(reference, query, -shift % 12, settings, work):
        work.by_column[first + window - 1 :][:rows] = work.by_row[:rows]
    stride = row_stride(frames)
    border = np.zeros(TOP_ROWS * stride, np.int8)
    rings = [np.zeros_like(work.rings[2]) for _ in range(2)]
    best = [0, 0]
    for _, rows in _bands(query, reference, shift, settings, work):
        mark_matches(work.levels, rows, frames, work.by_row, work.by_column, settings.points[0])
        work.levels[: len(border)] = border
        for kind, ring in enumerate(rings):
            _, best[kind] = advance(
                work.levels,
                0,
                rows,
                frames,
                settings.points,
                kind == 1,
                ring,
                RING_ROWS,
                best[kind],
            )
        border[:] = work.levels[rows * stride :][: len(border)]
    return best


def _bands(
    query: NDArray[np.uint8],
    reference: NDArray[np.uint8],
    shift: int,
    settings: Settings,
    work: Workspace,
) -> Iterator[tuple[int, int]]:
    """Leave each band's levels and rows' thresholds in `work`; yield its first row and height."""
    window, frames = settings.window, len(reference)
    keep = neighbours(frames - window + 1, settings.kappa)
    # Whole turns of the ring of scores, so that each band starts at its top.
    height = max(WHOLE_CELLS // row_stride(frames) // RING_ROWS, 1) * RING_ROWS
    lay_out(reference, work.planes)
    for first in range(0, len(query) - window + 1, height):
        band = query[first : first + height + window - 1].view(np.uint16)
        rows = len(band) - window + 1
        stack_similarities(band, work.planes, frames, shift, window, work.sums, work.levels)
        row_thresholds(work.levels, rows, frames, keep, work.by_row)
        yield first, rows
