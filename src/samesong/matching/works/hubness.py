"""Hubness offsets from neighbour lists: by how much each track scores too well with other works.

A twelve-bar blues scores well with many songs that are not its versions. A song with a hundred
versions scores well with many tracks too, so the offsets are found again once the works are known.
"""

import numpy as np
from numpy.typing import NDArray

from samesong.matching.scoring.null_model import POSSIBLE_VERSIONS, Floats

Mask = NDArray[np.bool_]

PRIOR = 10  # ordinary scores that are counted in, which steadies a short list
HIGHEST = 3.0  # of score. No offset is negative: a track that scores little gains nothing by it
EACH_WORK = 2  # of a track's scores with one other work, so many count
# If an index chose the pairs, only so many ranks count. Most tracks lack their true scores at the
# lower ones, so any track with a full list, as in a much-covered work, would seem to be a hub.
CANDIDATE_RANKS = 12


def ranked(scores: Floats, own: Mask) -> Floats:
    """`(n, k)` scores in falling order, with those that are `own` moved to the end as NaN."""
    return -np.sort(np.where(own | np.isinf(scores), np.nan, -scores))


def ignored(labels: NDArray[np.int64], neighbours: NDArray[np.int64]) -> Mask:
    """Which of each track's `(n, k)` neighbours, the best first, say nothing about its hubness.

    Those are the versions of its own work, and all but the first few of any other: a track that
    resembles twenty versions of one song is no hub for that.
    """
    works, found = labels[neighbours], labels[neighbours] == labels[:, None]
    for rank in range(EACH_WORK, works.shape[1]):
        found[:, rank] |= (works[:, :rank] == works[:, rank, None]).sum(axis=1) >= EACH_WORK
    return np.asarray(found)


def usual(others: Floats) -> Floats:
    """The median track's score at each rank of `ranked` scores, or NaN if no track has one."""
    counts = np.isfinite(others).sum(axis=0)
    return np.asarray(np.sort(others, axis=0)[counts // 2 - (counts > 1), np.arange(len(counts))])


def offsets(others: Floats, expected: Floats, *, works_known: bool, fill: float = 1) -> Floats:
    """Each track's mean excess over the `expected` score at each rank of its `ranked` scores.

    Until the works are known, the first few ranks are ignored, since they may be weak versions.
    `fill` is the share of a full list that the usual track has. If all lists are short, as when
    copies have taken most of their places, the prior shrinks with them, or no track would be a hub.
    """
    excess = (others - expected)[:, 0 if works_known else POSSIBLE_VERSIONS :]
    mean = np.nansum(excess, axis=1) / (np.isfinite(excess).sum(axis=1) + max(PRIOR * fill, 1))
    return np.asarray(mean.clip(0, HIGHEST))
