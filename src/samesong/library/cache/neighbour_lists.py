"""Each recording's best scores within a scope, and which of its pairs are still to be compared.

Each recording that joins a scope gets the next *turn*, and is compared once with every recording
that has an earlier turn. Its list holds the best of all the scores that it has had, with ties going
to the lower digest, so the list does not depend on the order of joining.

A list has `SPARE` more places than grouping reads. A neighbour that has left the scope keeps its
place and is ignored. Only when too few neighbours remain is the list emptied, and its recording
given a new turn.

In a large scope, a recording's turn is spent on its candidates from the index instead, whatever
their turns. Two-hop expansion then adds the pairs whose recordings both score well with a third.
"""

import json
import zlib
from collections.abc import Iterator
from dataclasses import replace
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from samesong.matching.scoring.null_model import NEIGHBOURS
from samesong.matching.works.neighbours import Neighbours

SPARE = 16

PLACE = np.dtype([("digest", "<i8"), ("score", "<f4")])
EMPTY = -1

Integers = NDArray[np.int64]


class Lists:
    """The neighbour lists of some recordings, resumed from a stored `scope` or else empty.

    Attributes
    ----------
    digests
        The recordings, in rising order. Each is a row of the arrays below.
    share
        About this fraction of the pairs, or more, was scored in full.
    places
        `(recordings, NEIGHBOURS + SPARE)` digests and scores, best first.
    turns
        The order in which the recordings joined the scope, from 1.
    reached
        Each recording has been compared with all those whose turn is lower than this. A value above
        its own turn means that its two-hop expansion is done too.
    """

    def __init__(self, db: Connection, scope: int | None, digests: Integers, share: float) -> None:
        self.digests, self.share = digests, share
        self.places = np.zeros((len(digests), NEIGHBOURS + SPARE), PLACE)
        self.turns = np.full(len(digests), -1)
        self.reached = np.zeros(len(digests), np.int64)
        for digest, turn, reached, packed, checksum in db.execute(
            "SELECT digest, turn, reached, packed, checksum FROM neighbours "
            "WHERE scope = ? AND digest IN (SELECT value FROM json_each(?))",
            (scope, json.dumps(digests.tolist())),
        ):
            if checksum == checksum_of(digest, turn, reached, packed):
                row = np.searchsorted(digests, digest)
                self.turns[row], self.reached[row] = turn, reached
                self.places[row] = np.frombuffer(packed, PLACE)
        self._join(self.turns < 0)
        self.rejoin()

    def rejoin(self) -> None:
        """Empty and requeue each full list that has too few neighbours left in the scope.

        A full list may have discarded scores that would now be among its best.
        """
        full = self.places["digest"][:, -1] != EMPTY
        needed = min(NEIGHBOURS, len(self.digests) - 1)
        self._join(full & ((self._rows() >= 0).sum(axis=1) < needed))

    def pending(self) -> int:
        """How many pairs are still to be compared."""
        turns = np.sort(self.turns)
        left = turns.searchsorted(self.turns) - turns.searchsorted(self.reached)
        return int(left.clip(min=0).sum())

    def waiting(self) -> Integers:
        """The rows that have not had their turn, in order of turn."""
        order = np.argsort(self.turns)
        return order[self.reached[order] < self.turns[order]]

    def unexpanded(self) -> NDArray[np.bool_]:
        """Which rows still need two-hop expansion. None does if every pair is scored."""
        return (self.reached <= self.turns) & (self.share < 1)

    def tiles(self, side: int) -> Iterator[Integers]:
        """Yield the pending pairs as (earlier, later) rows, in tiles of at most `side` × `side`."""
        order = np.argsort(self.turns)
        starts = self.turns[order].searchsorted(self.reached[order])
        waiting = np.flatnonzero(starts < np.arange(len(order)))
        for first in range(0, len(waiting), side):
            late = waiting[first : first + side]
            for left in range(starts[late].min(), late[-1], side):
                early = np.arange(left, min(left + side, late[-1]))
                i, j = np.nonzero((early >= starts[late, None]) & (early < late[:, None]))
                if len(i):
                    yield np.column_stack([order[early[j]], order[late[i]]])

    def pass_tile(self, pairs: Integers) -> None:
        """Count the next of the `tiles` as compared."""
        np.maximum.at(self.reached, pairs[:, 1], self.turns[pairs[:, 0]] + 1)

    def merge(self, pairs: Integers, scores: NDArray[np.float32]) -> Integers:
        """Merge each pair's score into both of its lists, and return the rows of those lists."""
        if not len(touched := np.unique(pairs)):
            return touched
        width = self.places.shape[1]
        offers = np.empty(2 * len(pairs), PLACE)
        offers["digest"], offers["score"] = self.digests[pairs[:, ::-1].ravel()], scores.repeat(2)
        places = np.concatenate([self.places[touched].ravel(), offers])
        rows = np.concatenate([touched.repeat(width), pairs.ravel()])
        order = np.lexsort((places["digest"], -places["score"], rows))
        places, rows = places[order], rows[order]
        fresh = np.r_[True, (places[1:] != places[:-1]) | (rows[1:] != rows[:-1])]
        places, rows = places[fresh], rows[fresh]
        ranks = np.arange(len(rows)) - rows.searchsorted(rows)
        self.places[rows[ranks < width], ranks[ranks < width]] = places[ranks < width]
        return touched

    def neighbours(self) -> Neighbours:
        """Return each recording's best `NEIGHBOURS` among those that are still in the scope."""
        rows = self._rows()
        present = rows >= 0
        ranks = present.cumsum(axis=1) - 1
        i, j = np.nonzero(present & (ranks < NEIGHBOURS))
        best = Neighbours.empty(len(rows))
        best.indices[i, ranks[i, j]] = rows[i, j]
        best.scores[i, ranks[i, j]] = self.places["score"][i, j]
        return replace(best, share=self.share)

    def save(self, db: Connection, scope: int, rows: Integers) -> None:
        columns = (
            self.digests[rows].tolist(),
            self.turns[rows].tolist(),
            self.reached[rows].tolist(),
        )
        values = zip(*columns, (self.places[row].tobytes() for row in rows), strict=True)
        db.executemany(
            "INSERT INTO neighbours VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET "
            "(reached, packed, checksum) = (excluded.reached, excluded.packed, excluded.checksum)",
            ((scope, *value, checksum_of(*value)) for value in values),
        )

    def _join(self, joining: NDArray[np.bool_]) -> None:
        """Give these rows empty lists and new turns, after all the others."""
        self.turns[joining] = self.turns.max(initial=0) + 1 + np.arange(joining.sum())
        self.reached[joining] = 0
        self.places[joining] = (EMPTY, -np.inf)

    def _rows(self) -> Integers:
        """The row of the recording in each place, or -1 if the place is empty or it has left."""
        listed = self.places["digest"]
        rows = self.digests.searchsorted(listed).clip(max=len(self.digests) - 1)
        return np.where(self.digests[rows] == listed, rows, -1)


def checksum_of(digest: int, turn: int, reached: int, packed: bytes) -> int:
    return zlib.crc32(packed, zlib.crc32(f"{digest} {turn} {reached}".encode()))
