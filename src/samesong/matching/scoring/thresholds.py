"""The score that makes a match, for each command.

Each threshold follows from an error rate that is chosen here, and from the null model. The more
comparisons a command makes, the higher its threshold. Cached scores do not depend on these.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.matching.scoring.null_model import (
    HUBNESS_RANGE,
    NEIGHBOURS,
    Floats,
    NullModel,
    effective_sample_size,
)
from samesong.matching.scoring.odds import Odds

PAIR_ERROR = 2e-4  # `compare`: the share of non-covers that are called versions
# `search`, and through it `locate`: the share of queries with no version that get a match. Among
# very few tracks, `PAIR_ERROR` is the stricter and applies instead.
SEARCH_ERROR = 0.005
# `groups`: the share of the merges that may be expected to be false. It counts at least
# `LEAST_LINKS` merges, or the only cover in a folder could seldom pass.
FALSE_DISCOVERY_RATE, LEAST_LINKS = 0.015, 4
# Once that allows so many false merges, each further merge adds only this much. In a large
# collection the threshold lies far out in the tail, where look-alikes are commoner than expected.
FIRST_FALSE, LATER_RATE = 0.7, 0.0015
LOCATE_LENIENCY = 0.5  # of score under `search`'s, since a false match also has to beat true ones


def for_pair(null: NullModel) -> float:
    """The threshold of two tracks that are compared alone."""
    return float(null.threshold(PAIR_ERROR))


def for_strengths(null: NullModel, tracks: int) -> float:
    """The threshold of a query among so many tracks, for scores that are corrected for hubness."""
    return float(null.threshold(min(SEARCH_ERROR / tracks, PAIR_ERROR)))


def for_search(null: NullModel, scores: NDArray[np.float32]) -> float:
    """The threshold of a query, given its score with each track, or −∞ where it was not scored."""
    tracks = len(scores)
    threshold = for_strengths(null, tracks)
    scored = np.sort(scores[scores > -np.inf])[::-1]
    others = effective_sample_size(tracks, len(scored) / tracks)
    return threshold + float(null.hubness(scored[:NEIGHBOURS], others, threshold))


def for_locate(null: NullModel, scores: NDArray[np.float32]) -> list[float]:
    """The threshold of each window of a long recording, given `(windows, tracks)` scores."""
    # A few tracks say little about one window's hubness, but all the windows together do.
    least = for_pair(null) + float(np.clip(np.median(scores), 0, HUBNESS_RANGE[1]))
    return [max(for_search(null, row), least) - LOCATE_LENIENCY for row in scores]


def for_links(null: NullModel, tracks: int, links: ArrayLike = 0) -> NDArray[np.float64]:
    """The threshold that links two of so many tracks, if about so many `links` reach it."""
    comparisons = max(tracks * (tracks - 1) // 2, 1)
    counted = np.maximum(links, LEAST_LINKS)
    false = np.minimum(FALSE_DISCOVERY_RATE * counted, FIRST_FALSE + LATER_RATE * counted)
    share = false / comparisons
    return np.asarray(null.threshold(np.minimum(share, PAIR_ERROR)), np.float64)


def lowest_for_groups(null: NullModel, tracks: int) -> float:
    """The threshold if every track has a version. No score under it can make a link."""
    return float(for_links(null, tracks, tracks / 2))


def for_groups(null: NullModel, odds: Odds, tracks: int, strengths: Floats) -> float:
    """The lowest strength of a merge that keeps to the false discovery rate (Benjamini–Hochberg).

    `strengths` are those of the possible merges among so many `tracks`, in falling order, and the
    `odds` are inferred from them. No merge is made that is more likely false than true.
    """
    needed = for_links(odds.null, tracks, np.arange(1, len(strengths) + 1))
    lowest = needed[strengths >= needed].min(initial=float(for_links(odds.null, tracks)))
    if for_links(null, tracks, len(strengths)) <= for_pair(null):
        lowest = max(lowest, for_pair(null))  # a few tracks get no laxer a threshold than `compare`
    return max(float(lowest), odds.even)
