"""Each track's best scores: all that grouping needs, in memory linear in the number of tracks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.matching.scoring.null_model import NEIGHBOURS, NullModel

Pairs = NDArray[np.int64]  # `(pairs, 2)` numbers of tracks

# Two-hop expansion follows a track's best links, and from there the best links of the track that
# it has reached. For each hop: how many links, and how many non-covers of a track score as much.
FIRST_HOP, SECOND_HOP = (6, 8.0), (10, 0.2)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The neighbour lists of a collection: each track's best matches, the best first.

    Attributes
    ----------
    indices, scores : (n, NEIGHBOURS)
        The neighbours' track indices and their scores. An unused place holds −1 and −∞.
    share
        The share of all pairs that was scored, which is under 1 if a candidate index chose them.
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
        """Build the lists from all `(n, n)` scores. A pair that scores −∞ is left out."""
        lists = cls.empty(len(scores))
        for track, row in enumerate(scores):
            best = np.argsort(-row, kind="stable")
            best = best[(best != track) & (row[best] > -np.inf)][:NEIGHBOURS]
            lists.indices[track, : len(best)], lists.scores[track, : len(best)] = best, row[best]
        return lists

    @classmethod
    def of_links(
        cls, tracks: int, pairs: Pairs, scores: NDArray[np.floating[Any]], width: int = NEIGHBOURS
    ) -> "Neighbours":
        """Build lists of this `width` from the scores of some pairs, each of which occurs once."""
        owners, others, both = pairs.ravel(), pairs[:, ::-1].ravel(), scores.repeat(2)
        order = np.lexsort((-both, owners))
        ranks = np.arange(len(order)) - owners[order].searchsorted(owners[order])
        order, ranks = order[ranks < width], ranks[ranks < width]
        lists = cls(np.full((tracks, width), -1), np.full((tracks, width), -np.inf, np.float32))
        lists.indices[owners[order], ranks] = others[order]
        lists.scores[owners[order], ranks] = both[order]
        return lists

    def columns(self) -> NDArray[np.int64]:
        """The columns of a `Sparse` matrix: in each row, the track itself and then its neighbours.

        Every place must name a different track, so unused ones take the next tracks by index.
        """
        count = len(self.indices)
        width = min(NEIGHBOURS + 1, count)
        columns = np.column_stack([np.arange(count), self.indices])[:, :width]
        for track in np.flatnonzero(columns[:, -1] < 0):
            row, following = columns[track], (track + np.arange(width)) % count
            row[row < 0] = following[~np.isin(following, row)][: (row < 0).sum()]
        return columns

    def links(self) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Each listed pair once, as `(links, 2)` indices of (lower, higher), and their scores."""
        rows, places = np.nonzero(self.indices >= 0)
        pairs = np.sort(np.column_stack([rows, self.indices[rows, places]]), axis=1)
        _, once = np.unique(pairs[:, 0] * len(self.indices) + pairs[:, 1], return_index=True)
        return pairs[once], self.scores[rows, places][once]

    def two_hop_pairs(self, null: NullModel, new: NDArray[np.bool_]) -> Pairs:
        """Two-hop expansion: the unlisted pairs of a track and a likely version of its neighbour.

        This weighs a track against the other versions of a work that it resembles, which a
        candidate index often overlooks. Only the cases in which one of the three tracks is `new`
        are given. Pairs that reach one work follow one another, so they can share preparation.
        """
        count = len(new)
        first, second = (
            np.where(self.scores >= null.threshold(false / count), self.indices, -1)[:, :links]
            for links, false in (FIRST_HOP, SECOND_HOP)
        )
        starts, places = np.nonzero(first >= 0)
        middles = first[starts, places]
        works = np.minimum(np.where(second < 0, count, second).min(axis=1), np.arange(count))
        hops, places = np.nonzero(second[middles] >= 0)
        walks = np.column_stack([starts[hops], middles[hops], second[middles[hops], places]])
        walks = walks[new[walks].any(axis=1) & (walks[:, 0] != walks[:, 2])]
        numbers, once = np.unique(np.sort(walks[:, ::2]) @ (count, 1), return_index=True)
        once = once[~np.isin(numbers, self.links()[0] @ (count, 1))]
        return np.sort(walks[once[np.argsort(works[walks[once, 1]], kind="stable")], ::2])
