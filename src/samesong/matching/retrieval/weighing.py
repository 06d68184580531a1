"""Weighing a query against whole works, and not only against each track alone.

The query's links to a work's versions add up as in grouping. If it belongs to the work, it matches
each version as strongly as that version belongs, however little the two have in common.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.matching.scoring import thresholds
from samesong.matching.scoring.null_model import (
    NEIGHBOURS,
    Floats,
    NullModel,
    effective_sample_size,
)
from samesong.matching.scoring.odds import Odds
from samesong.matching.works import hubness
from samesong.matching.works.agglomeration import MOST_EVIDENCE, combined, tries_cost
from samesong.matching.works.inference import Works, cautious_floor, evidence_floor

Integers = NDArray[np.int64]

HUBNESS_RANKS = 20  # a query has more candidates than a grouped track, so its lower ranks differ
HALF_AFFINITY = 2.2  # the evidence of a link from the query whose affinity is a half


class Size(NamedTuple):
    """Of a whole collection: its `tracks`, and how many of those are `lone`, with no version."""

    tracks: int
    lone: int


@dataclass(frozen=True, eq=False)
class Weighed:
    """A query against each of n tracks.

    Attributes
    ----------
    alone, strengths : (n,)
        The strength of each match by the pair's own score, and by all that is known.
    threshold, odds
        The strength that a version needs, and the probability that goes with a strength.
    offsets : (n,)
        What each pair's score loses for the hubness of its two tracks.
    links : (n,)
        The evidence of the query's link with each track, which is none unless above 0.
    by_work
        The query's evidence with each work that it has a link to, by the work's label.
    leads : (n,)
        By how much each link passes one whose affinity in the diffusion is a half.
    lenders
        For each track that owes its strength to a catalogue's work, the best other track of that.
    """

    alone: Floats
    strengths: Floats
    threshold: float
    odds: Odds
    offsets: Floats
    links: Floats
    by_work: dict[int, float]
    leads: Floats
    lenders: dict[int, int] = field(default_factory=dict)

    def ranking(self, works: Works) -> Floats:
        """What orders the tracks that are no match: how much diffuses to them from the query."""
        mass = works.graph.spread(self.leads)
        return np.asarray(np.log(mass[works.stand_ins] + 1e-300))


def weigh(
    null: NullModel, scores: Floats, works: Works, size: Size, barred: Collection[int] = ()
) -> Weighed:
    """Weigh a query's `(n,)` scores, which are −∞ for the tracks that were not scored.

    The n tracks are whole works of a collection of this `size`, with every track that was scored.
    The `barred` tracks are weighed themselves, but lend no evidence to the others of their works.
    """
    count = size.tracks
    floor = (evidence_floor if works.is_inferred else cautious_floor)(null, count)
    odds = _for_a_query(works.odds, size)
    threshold = max(thresholds.for_strengths(odds.null, count), thresholds.for_pair(null))
    labels, stand_ins = works.labels[works.stand_ins], works.stand_ins
    sizes = np.bincount(works.labels, minlength=len(scores))
    # The work that fits best may be the query's own, so its scores say nothing about hubness.
    likeliest = _by_work(scores - works.hubness[stand_ins] - floor, works, sizes, floor)
    is_likeliest = labels == max(likeliest, key=likeliest.__getitem__, default=-1)
    own = is_likeliest | (scores >= thresholds.for_strengths(null, count))
    for works_known in (False, True):
        offsets = works.hubness[stand_ins] + works.level
        offsets += _hubness(null, scores, own, works, count, works_known)
        corrected = scores - offsets
        links = np.full(len(scores), -np.inf)  # copies of one recording count once
        lending = np.setdiff1d(np.flatnonzero(scores > -np.inf), [*barred])
        np.maximum.at(links, stand_ins[lending], corrected[lending] - floor)
        by_work = _by_work(links, works, sizes, floor)
        with_work = np.full(len(scores), -np.inf)
        with_work[list(by_work)] = floor + np.array(list(by_work.values()))
        alone = (
            corrected - np.array([0, *map(tries_cost, range(1, sizes.max() + 1))])[sizes[labels]]
        )
        # A track that is alone has infinite membership, and its copies then share its strength.
        strengths = np.maximum(alone, np.minimum(with_work[labels], works.memberships[stand_ins]))
        own = is_likeliest | (strengths >= threshold)
    leads = np.minimum(links + floor - evidence_floor(null, count), MOST_EVIDENCE) - HALF_AFFINITY
    return Weighed(alone, strengths, threshold, odds, offsets, links, by_work, leads)


def _for_a_query(odds: Odds, size: Size) -> Odds:
    """A collection's false merges are made mostly by its lone tracks, and a query is like those."""
    rise = float(odds.null.best_of(max(size.tracks / (2 * size.lone + 2), 1)))
    return replace(odds, null=replace(odds.null, tail_start=odds.null.tail_start + rise))


def _hubness(
    null: NullModel,
    scores: Floats,
    own: NDArray[np.bool_],
    works: Works,
    tracks: int,
    works_known: bool,
) -> float:
    best = np.argsort(-scores, kind="stable")[: 2 * NEIGHBOURS]
    others = hubness.ranked(scores[None, best], own[None, best])[:, :HUBNESS_RANKS]
    expected = works.usual
    if not works.is_inferred:  # it was never grouped, so weak versions may be among these
        works_known = False
        share = np.count_nonzero(scores > -np.inf) / tracks
        expected = null.best_scores(NEIGHBOURS, effective_sample_size(tracks, share))
    return float(hubness.offsets(others, expected[: others.shape[1]], works_known=works_known)[0])


def _by_work(links: Floats, works: Works, sizes: Integers, floor: float) -> dict[int, float]:
    """A link to a track lends its work no more than the track's own membership."""
    found: dict[int, list[float]] = {}
    for track in np.flatnonzero(links > 0).tolist():
        lent = min(float(links[track]), float(works.memberships[track]) - floor)
        found.setdefault(int(works.labels[track]), []).append(lent)
    return {
        label: combined(
            float(np.minimum(lent, MOST_EVIDENCE).sum()), max(lent), 1, int(sizes[label])
        )
        for label, lent in found.items()
    }
