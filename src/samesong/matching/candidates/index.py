"""What a candidate index must do. It never decides a match, only whom to score in full."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from samesong.compute import Compute
from samesong.descriptors import Track

Positions = NDArray[np.int64]  # of candidates, the likeliest first, with no padding


class CandidateIndex(Protocol):
    """An index of your own, which a `Library` fills and asks in place of its stored one.

    A key, here not a musical one, is an integer that names one sound for ever, so an entry never
    goes out of date. Several threads may `query` at once, also while one of them adds. Nothing is
    removed during a query.
    """

    def add(self, key: int, track: Track) -> None:
        """Index a track."""

    def remove(self, key: int) -> None:
        """Forget a track that was added."""

    def query(
        self, queries: Sequence[Track], keys: Sequence[int], count: int, compute: Compute
    ) -> list[Positions]:
        """Up to `count` candidates for each query, as positions in `keys`, which it has all of."""


class Candidates(Protocol):
    """An index as it serves one collection. Positions are those of the collection's tracks."""

    def for_queries(
        self, queries: Sequence[Track], count: int, compute: Compute
    ) -> list[Positions]:
        """About `count` candidates for each query of a search."""

    def for_members(self, rows: Sequence[int], count: int, compute: Compute) -> list[Positions]:
        """The same for some of the collection's own tracks, none of which is its own candidate.

        Grouping asks this of every track, so it may try less hard.
        """


@dataclass(frozen=True)
class Keyed:
    """The `Candidates` of an `index` that has `tracks[i]` under `keys[i]`."""

    index: CandidateIndex
    tracks: Sequence[Track]
    keys: Sequence[int]

    def for_queries(
        self, queries: Sequence[Track], count: int, compute: Compute
    ) -> list[Positions]:
        return self.index.query(queries, self.keys, count, compute)

    def for_members(self, rows: Sequence[int], count: int, compute: Compute) -> list[Positions]:
        found = self.for_queries([self.tracks[row] for row in rows], count + 1, compute)
        return [some[some != row][:count] for row, some in zip(rows, found, strict=True)]
