"""Each track's best scores: all that grouping needs, in memory linear in the number of tracks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

NEIGHBOURS = 32


@dataclass(frozen=True, eq=False)
class Neighbours:
    """`(n, NEIGHBOURS)` track numbers and scores, best first. An empty place holds −1 and −∞.

    `share` is that of all pairs which was scored, if a shortlist chose them.
    """

    indices: NDArray[np.int64]
    scores: NDArray[np.float32]
    share: float = 1.0

    @classmethod
    def empty(cls, tracks: int) -> "Neighbours":
        shape = (tracks, NEIGHBOURS)
        return cls(np.full(shape, -1, np.int64), np.full(shape, -np.inf, np.float32))

    @classmethod
    def of(cls, scores: NDArray[np.floating[Any]]) -> "Neighbours":
        """From all `(n, n)` scores. A pair that scores −∞ is left out."""
        lists = cls.empty(len(scores))
        for track, row in enumerate(scores):
            best = np.argsort(-row, kind="stable")
            best = best[(best != track) & (row[best] > -np.inf)][:NEIGHBOURS]
            lists.indices[track, : len(best)], lists.scores[track, : len(best)] = best, row[best]
        return lists

    def columns(self) -> NDArray[np.int64]:
        """Each track and its list, for a `Sparse` matrix. The tracks after it fill empty places."""
        count = len(self.indices)
        width = min(NEIGHBOURS + 1, count)
        columns = np.column_stack([np.arange(count), self.indices])[:, :width]
        for track in np.flatnonzero(columns[:, -1] < 0):
            row, following = columns[track], (track + np.arange(width)) % count
            row[row < 0] = following[~np.isin(following, row)][: (row < 0).sum()]
        return columns

    def links(self) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Each listed pair once, as (lower, higher) numbers, and its score."""
        rows, places = np.nonzero(self.indices >= 0)
        pairs = np.sort(np.column_stack([rows, self.indices[rows, places]]), axis=1)
        _, once = np.unique(pairs[:, 0] * len(self.indices) + pairs[:, 1], return_index=True)
        return pairs[once], self.scores[rows, places][once]
