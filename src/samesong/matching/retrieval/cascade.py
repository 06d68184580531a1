"""The way from candidates to scores that `search`, `locate` and `groups` all take."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from samesong import progress, workers
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.candidates import budget
from samesong.matching.candidates.index import Candidates
from samesong.matching.scoring import lyric_gain
from samesong.matching.scoring.model import ScoreModel, default_model
from samesong.matching.scoring.scorer import score_pairs

Integers = NDArray[np.int64]
Scores = NDArray[np.float32]
Label = TypeVar("Label")

BLOCK_TRACKS = 256  # read, prepared and scored together, by one worker
# From so many pairs on, it pays to start a process on each core. It is more if all pairs are
# scored, since threads share the alignments well, and there is little else to do.
MANY_CANDIDATES, MANY_PAIRS = 3_000, 40_000


@dataclass(frozen=True)
class Cascade:
    """A collection of `tracks`, and the means to score them.

    With an `index`, only its candidates are read and scored. Without one, every track is a
    candidate.
    """

    tracks: Sequence[Track]
    model: ScoreModel = field(default_factory=default_model)
    compute: Compute = field(default_factory=Compute)
    index: Candidates | None = None

    def score_blocks(
        self, blocks: Iterable[tuple[Label, Integers]], *, is_long: bool
    ) -> Generator[tuple[Label, Scores], None, None]:
        """Score blocks of `(pairs, 2)` numbers of tracks, each with a label, on every core.

        A block's tracks are in memory together. See `workers.run` for the rest.
        """

        def arguments(pairs: Integers) -> workers.Arguments:
            rows, places = np.unique(pairs, return_inverse=True)
            return self.model, [self.tracks[row] for row in rows.tolist()], places.reshape(-1, 2)

        work = ((label, arguments(pairs)) for label, pairs in blocks)
        return workers.run(score_pairs, work, self.compute, is_long=is_long)

    def score_in_runs(self, pairs: Integers) -> Generator[tuple[slice, Scores], None, None]:
        """Score `(pairs, 2)` numbers of tracks, and yield each run of them as it is done."""
        blocks = ((run, pairs[run]) for run in _runs(pairs))
        return self.score_blocks(blocks, is_long=len(pairs) >= MANY_CANDIDATES)

    def score(self, pairs: Integers) -> Scores:
        """The scores of `(pairs, 2)` numbers of tracks. Those that share one should be adjacent."""
        scores = np.empty(len(pairs), np.float32)
        with (
            progress.task("Comparing", len(pairs)) as advance,
            closing(self.score_in_runs(pairs)) as runs,
        ):
            for run, some in runs:
                scores[run] = some
                advance(len(some))
        return scores

    def score_queries(self, queries: Sequence[Track], count: int | None = None) -> Scores:
        """`(queries, tracks)` scores, with −∞ for each track that is not a query's candidate.

        `count` is how many candidates an index is asked for, by default as for one search.
        """
        if self.index is None:
            pairs = np.argwhere(np.ones((len(self.tracks), len(queries)), np.bool_))
        else:
            found = self.index.for_queries(queries, count or budget.SEARCH_CANDIDATES, self.compute)
            askers = np.arange(len(queries)).repeat(list(map(len, found)))
            pairs = np.unique(np.column_stack([np.concatenate(found), askers]), axis=0)
        scores = np.full((len(queries), len(self.tracks)), -np.inf, np.float32)
        scores[pairs[:, 1], pairs[:, 0]] = self._score_with(queries, pairs)
        return scores

    def score_member(self, row: int) -> Scores:
        """`(tracks,)` scores of one of the tracks with those that grouping would choose for it."""
        scores, others = np.full(len(self.tracks), -np.inf, np.float32), range(len(self.tracks))
        found = self.index and self.index.for_members([row], budget.GROUP_CANDIDATES, self.compute)
        self.fill(scores, self.tracks[row], found[0].tolist() if found else others)
        return scores

    def fill(self, scores: Scores, query: Track, rows: Iterable[int]) -> None:
        """Score those of these tracks that a query's `(tracks,)` scores lack, in place."""
        unscored = np.array([row for row in rows if scores[row] == -np.inf], np.int64)
        with progress.listening(None):
            scores[unscored] = self._score_with([query], np.column_stack([unscored, 0 * unscored]))

    def add_lyrics(self, scores: Scores, query: Track, gains: Mapping[int, float]) -> None:
        """Raise a query's `(tracks,)` scores in place, by the `gains` of shared lyrics.

        A track with a gain is a candidate whatever the index said, so it is scored now if need be.
        """
        self.fill(scores, query, gains)
        scores[list(gains)] = lyric_gain.fuse(scores[list(gains)], list(gains.values()))

    def only(self, rows: Integers) -> "Cascade":
        """The cascade of some of the tracks, with no index."""
        return replace(self, tracks=_Picked([], self.tracks, rows.tolist()), index=None)

    def _score_with(self, queries: Sequence[Track], pairs: Integers) -> Scores:
        """The scores of rows of (track, query), in order of track."""
        both = _Picked(queries, self.tracks, range(len(self.tracks)))
        return replace(self, tracks=both).score(pairs[:, ::-1] + np.array([0, len(queries)]))


@dataclass(frozen=True)
class _Picked(Sequence[Track]):
    """The `first` tracks, and then these `rows` of the `others`, which are read only on demand."""

    first: Sequence[Track]
    others: Sequence[Track]
    rows: Sequence[int]

    def __len__(self) -> int:
        return len(self.first) + len(self.rows)

    def __getitem__(self, number: int) -> Track:  # type: ignore[override]  # it takes no slices
        if number < len(self.first):
            return self.first[number]
        return self.others[self.rows[number - len(self.first)]]


def best_rows(scores: Scores, count: int) -> list[int]:
    """The tracks with the highest of a query's `(tracks,)` scores, of those that were scored."""
    scored = np.flatnonzero(scores > -np.inf)
    return [*scored[np.argsort(-scores[scored], kind="stable")[:count]].tolist()]


def _runs(pairs: Integers) -> Iterator[slice]:
    """Cut the pairs into runs that each name about `BLOCK_TRACKS` tracks at most."""
    start, named = 0, set[int]()
    for number, pair in enumerate(pairs.tolist()):
        if len(named) >= BLOCK_TRACKS:
            yield slice(start, number)
            start, named = number, set()
        named.update(pair)
    if named:
        yield slice(start, len(pairs))
