"""The cascade: among many tracks, coarse scores choose the few that are scored in full."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import chance
from samesong.matching.neighbours import NEIGHBOURS, Neighbours
from samesong.matching.sketches import CAREFUL, Sketch, coarse_scores

Integers = NDArray[np.int64]

FINALISTS = 256  # of a search: about as much work as the sketches of 50,000 tracks
FINALIST_SHARE = 0.005  # of a larger library
FINALISTS_A_PLACE = 4  # when many results are asked for
SEMIFINALISTS = 6  # for each finalist, whose sketches are compared again with more care
PARTNERS = 100  # of a track that is grouped; with fewer, weak covers are lost
LEADS = 4  # of a track's best links, whose other ends are compared with each other
FALSE_LEADS = 0.3  # of a track, which chance may supply
MOST_UNSHORTLISTED = 300  # tracks that are grouped by all their pairs: about a minute of work
QUERIES_AT_ONCE = 128
# A shortlist of a share s of the strangers holds about s ** OVERLOOKING of their best full scores.
OVERLOOKING = 0.25


def finalists(
    queries: Sequence[Track], sketches: Sequence[Sketch], top: int, compute: Compute
) -> NDArray[np.bool_]:
    """`(queries, sketches)`: the tracks among which each query's `top` best are sought."""
    chosen = np.zeros((len(queries), len(sketches)), np.bool_)
    count = max(FINALISTS, round(FINALIST_SHARE * len(sketches)), FINALISTS_A_PLACE * top)
    quick = coarse_scores(queries, sketches, compute)
    with progress.listening(None):
        for row, query, coarse in zip(chosen, queries, quick, strict=True):
            some = np.argsort(-coarse, kind="stable")[: SEMIFINALISTS * count]
            (careful,) = coarse_scores([query], [sketches[n] for n in some], compute, CAREFUL)
            row[some[np.argsort(-2 * careful - coarse[some], kind="stable")[:count]]] = True
    return chosen


def is_worthwhile(tracks: int) -> bool:
    """Whether a search among so many tracks should shortlist them."""
    return tracks > 2 * FINALISTS


def scored_share(tracks: int) -> float:
    """The share of the pairs among so many tracks that grouping scores in full."""
    return 1.0 if tracks <= MOST_UNSHORTLISTED else PARTNERS / tracks


def survivors(
    tracks: Sequence[Track],
    sketches: Sequence[Sketch],
    pairs: Integers,
    share: float,
    compute: Compute,
) -> Integers:
    """Of rows of (reference, query), the best `share` of each query's, rounded up.

    Each query's rows follow one another, and neighbouring queries have much the same references.
    Progress counts the pairs that are dropped.
    """
    firsts = np.flatnonzero(np.diff(pairs[:, 1], prepend=-1))
    kept: list[Integers] = []
    with progress.task("Shortlisting", len(pairs)) as advance, progress.listening(None):
        for first in range(0, len(firsts), QUERIES_AT_ONCE):
            edges = np.append(firsts, len(pairs))[first : first + QUERIES_AT_ONCE + 1]
            references = np.flatnonzero(np.bincount(pairs[edges[0] : edges[-1], 0]))
            queries = [tracks[row] for row in pairs[edges[:-1], 1]]
            coarse = coarse_scores(queries, [sketches[row] for row in references.tolist()], compute)
            for scores, start, end in zip(coarse, edges, edges[1:], strict=False):
                order = np.argsort(-scores[references.searchsorted(pairs[start:end, 0])])
                kept.append(start + order[: int(np.ceil(share * (end - start)))])
            advance(int(edges[-1] - edges[0]) - sum(map(len, kept[first:])))
    return pairs[np.concatenate(kept)]


def second_hand(lists: Neighbours, new: NDArray[np.bool_]) -> Integers:
    """The unlisted pairs that both resemble a third track, where one of the three is `new`.

    Two versions too unlike for their sketches to agree often meet in this way.
    """
    count = len(new)
    strong = lists.scores[:, :LEADS] >= chance.bar(FALSE_LEADS / count)
    first, second = np.triu_indices(LEADS, 1)
    thirds, which = np.nonzero(strong[:, second])
    pairs = np.sort([lists.indices[thirds, places[which]] for places in (first, second)], axis=0).T
    pairs = pairs[new[thirds] | new[pairs].any(axis=1)]
    numbers = np.setdiff1d(pairs @ (count, 1), lists.links()[0] @ (count, 1))
    return np.column_stack(np.divmod(numbers, count))


def witnessed(others: int, share: float) -> int:
    """Of how many strangers a shortlist's best scores are the best, if it took this share."""
    return max(round(others * math.pow(share, OVERLOOKING)), min(others, NEIGHBOURS))
