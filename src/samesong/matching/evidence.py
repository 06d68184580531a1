"""Where two tracks match, in what key and at what tempo, read from the alignment path."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import Sequences, Settings, best_path, recurrence_plot
from samesong.descriptors import Track
from samesong.matching.ensemble import ENSEMBLE, ON_CPU, PLOT, PLOT_SETTINGS, Scorer
from samesong.matching.match import Span
from samesong.matching.pieces import Piece
from samesong.matching.views import NEARBY_SECONDS, movement

Cells = NDArray[np.int64]

MOST_SPANS = 6
RIVALS = 4  # paths compared for the first span: a chorus fits its repeats almost as well
RIVAL_SHARE = 0.8  # of the best path's score
CORRIDOR = 4  # cells either side of a path that belong to it
STEADY_CELLS = 1.5  # from a straight line, within which a path keeps a steady tempo
STEADY_SHARE = 0.75  # of a path that must, for the line to stand in for it
END_SHARE = 0.4  # of a path's mean likeness: its ends are trimmed while they have less
EDGE_BONUS = 0.8  # of summed likeness: a passage is likely to begin or end with its track
FURTHER_SECONDS = 10.0  # of unbroken matches, which a further span must be worth
FURTHER_SHARE = 0.75  # of the first span's likeness, which a further span must have


@dataclass(frozen=True, eq=False)
class Side:
    """One track as it was aligned: `frames[i]` begins at its second `start + i * seconds`."""

    frames: NDArray[np.float32]
    start: float
    seconds: float

    @cached_property
    def moves(self) -> NDArray[np.float32]:
        """Unit frames without the key and the chord of the moment, which strangers share too."""
        moving = movement(self.frames, 0.5, round(NEARBY_SECONDS / self.seconds))
        return np.asarray(moving / (np.linalg.norm(moving, axis=1, keepdims=True) + 1e-9))

    def span(self, frames: Cells) -> tuple[float, float]:
        first, last = int(frames[0]), int(frames[-1])
        return self.start + first * self.seconds, self.start + (last + 1) * self.seconds


@dataclass(frozen=True, eq=False)
class Evidence:
    """The plot of a pair, with the reference in the query's key, and the paths through it.

    A path is rows of (query frame, reference frame); the strongest comes first.
    """

    query: Side
    reference: Side
    plot: NDArray[np.bool_]
    paths: tuple[Cells, ...]
    shift: int

    @property
    def semitones(self) -> int:
        return (self.shift + 5) % 12 - 5

    @property
    def spans(self) -> tuple[Span, ...]:
        return tuple(
            Span(self.query.span(path[:, 0]), self.reference.span(path[:, 1]))
            for path in self.paths
        )

    @property
    def tempo(self) -> float:
        """The median slope between points of the paths, which a skipped bar does not bend."""
        reaches = [(path, min(len(path) // 2, 60)) for path in self.paths if len(path) > 1]
        if not reaches:
            return 1.0
        rises = np.concatenate([path[reach:] - path[:-reach] for path, reach in reaches])
        slopes = np.sort(rises[:, 1] / rises[:, 0])
        middle = slopes[len(slopes) // 4 : len(slopes) - len(slopes) // 4]
        return float(middle.mean() * self.reference.seconds / self.query.seconds)


def explain(scorer: Scorer, alignment: np.void, *, repeats: bool = False) -> Evidence:
    """Trace one of a scorer's alignments. With `repeats`, spans may overlap in the reference."""
    shift, pair = int(alignment["shift"]), scorer.aligned(alignment)
    query, reference = (
        _side(piece, ENSEMBLE.stretches[stretch], turn)
        for piece, stretch, turn in zip(pair, alignment["stretches"], (0, shift), strict=True)
    )
    plot = recurrence_plot(Sequences.pack([query.frames, reference.frames], PLOT_SETTINGS), 0, 1, 0)
    paths = _paths(plot.copy(), query, reference, PLOT_SETTINGS, repeats)
    evidence = Evidence(query, reference, plot, paths, shift)
    return _unspliced(evidence, pair) if any(piece.splices for piece in pair) else evidence


def passages(track: Track, songs: Sequence[Track]) -> list[list[tuple[float, float]]]:
    """For each song, the starts and ends of where the track plays it, the strongest first."""
    scorer = ENSEMBLE.prepare([track, *songs], ON_CPU)
    alignments = scorer.alignments(np.array([(0, song + 1) for song in range(len(songs))]))
    return [[span.query for span in explain(scorer, a, repeats=True).spans] for a in alignments]


def _side(piece: Piece, stretch: float, shift: int) -> Side:
    frames = PLOT.frames(piece.track, stretch)
    raised = np.roll(frames.reshape(-1, 12), shift, axis=1).reshape(frames.shape)
    return Side(raised, piece.start, PLOT.seconds * stretch)


def _unspliced(evidence: Evidence, pair: Sequence[Piece]) -> Evidence:
    """In the recordings' own time: what was cut out is blank, and a path breaks off across it."""
    window, sides, places, cells = PLOT_SETTINGS.window, [], [], []
    for side, piece, stacks in zip(
        (evidence.query, evidence.reference), pair, evidence.plot.shape, strict=True
    ):
        middles = piece.in_recording((np.arange(len(side.frames)) + 0.5) * side.seconds)
        place = ((middles - side.start) / side.seconds).astype(np.int64)  # of each frame
        frames = np.zeros((place.max(initial=-1) + 1, side.frames.shape[1]), np.float32)
        frames[place] = side.frames
        sides.append(Side(frames, side.start, side.seconds))
        places.append(place)
        cells.append(place[window // 2 :][:stacks] - window // 2)  # by the middle of each stack
    plot = np.zeros([axis.max(initial=-1) + 1 for axis in cells], np.bool_)
    plot[np.ix_(*cells)] = evidence.plot
    paths: list[Cells] = []
    for path in evidence.paths:
        moved = np.column_stack([places[0][path[:, 0]], places[1][path[:, 1]]])
        breaks = 1 + np.flatnonzero(np.diff(moved - path, axis=0).any(axis=1))
        longest, *others = sorted(np.split(moved, breaks), key=len, reverse=True)
        paths += [longest, *(p for p in others if len(p) * sides[0].seconds >= FURTHER_SECONDS)]
    return Evidence(sides[0], sides[1], plot, tuple(paths[:MOST_SPANS]), evidence.shift)


def _paths(
    plot: NDArray[np.bool_], query: Side, reference: Side, settings: Settings, repeats: bool
) -> tuple[Cells, ...]:
    """Take the best path, remove what it explains from the plot, and go on."""
    trimmed = [
        _trim(cells, query, reference, settings.window) for cells in _rivals(plot.copy(), settings)
    ]
    if not trimmed:
        return ()
    path, likeness = max(trimmed, key=lambda passage: len(passage[0]) * passage[1])
    paths = [path]
    for _ in range(MOST_SPANS - 1):
        plot[max(path[0, 0] - settings.window + 1, 0) : path[-1, 0] + 1] = False
        if not repeats:
            plot[:, max(path[0, 1] - settings.window + 1, 0) : path[-1, 1] + 1] = False
        further = best_path(plot, settings)
        if further.score * query.seconds < FURTHER_SECONDS:
            break
        path, alike = _trim(further.cells, query, reference, settings.window)
        if alike >= FURTHER_SHARE * likeness and len(path) * query.seconds >= FURTHER_SECONDS:
            paths.append(path)
    return tuple(paths)


def _rivals(plot: NDArray[np.bool_], settings: Settings) -> list[Cells]:
    """The best path, and others apart from it that score nearly as much."""
    found: list[Cells] = []
    path = best = best_path(plot, settings)
    while path.score > RIVAL_SHARE * best.score and len(found) < RIVALS:
        found.append(path.cells)
        columns = path.cells[:, 1:] + np.arange(-CORRIDOR, CORRIDOR + 1)
        plot[path.cells[:, :1], columns.clip(0, plot.shape[1] - 1)] = False
        path = best_path(plot, settings)
    return found


def _trim(cells: Cells, query: Side, reference: Side, window: int) -> tuple[Cells, float]:
    """A path of stacks as one of frames, less the ends that it reached by luck, and its likeness.

    What is kept is the run in which the frames are, on balance, `END_SHARE` as alike as usual.
    """
    steps = np.arange(1, window)[:, None]
    middle = window // 2
    path = np.vstack([cells[0] + middle - steps[:middle][::-1], cells + middle])
    path = np.vstack([path, path[-1] + steps[: window - 1 - middle]])
    path = _straightened(path, len(query.frames), len(reference.frames), window)
    alike = np.einsum("ij,ij->i", query.moves[path[:, 0]], reference.moves[path[:, 1]])
    sums = np.concatenate([[0], np.cumsum(alike - END_SHARE * alike.mean())])
    sums[0] -= EDGE_BONUS * (path[0] == 0).any()
    sums[-1] += EDGE_BONUS * (path[-1] + 1 == (len(query.frames), len(reference.frames))).any()
    end = int((sums - np.minimum.accumulate(sums))[1:].argmax()) + 1
    start = int(sums[:end].argmin())
    return path[start:end], float(alike[start:end].mean())


def _straightened(path: Cells, rows: int, columns: int, reach: int) -> Cells:
    """The line that a path follows, if it does: unlike the path, it cannot wander after luck."""
    i, j = path.T
    half = len(path) // 2
    slope = np.median((j[half:] - j[:-half]) / (i[half:] - i[:-half]))
    line = np.array([slope, np.median(j - slope * i)])
    for _ in range(3):
        near = np.abs(j - np.polyval(line, i)) <= STEADY_CELLS
        if near.sum() < 2:
            return path
        line = np.polyfit(i[near], j[near], 1)
    if near.mean() < STEADY_SHARE:
        return path
    i = np.arange(max(i[0] - reach, 0), min(i[-1] + reach + 1, rows))
    j = np.rint(np.polyval(line, i)).astype(np.int64)
    return np.column_stack([i, j])[(j >= 0) & (j < columns)]
