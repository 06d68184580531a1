"""Finding the works of a collection, with nothing set for that collection beforehand."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.matching.scoring import thresholds
from samesong.matching.scoring.null_model import Floats, NullModel, effective_sample_size
from samesong.matching.scoring.odds import Odds
from samesong.matching.works import hubness, mixture
from samesong.matching.works.agglomeration import Merge, agglomerate
from samesong.matching.works.bridges import without_bridges
from samesong.matching.works.diffusion import Graph
from samesong.matching.works.neighbours import Neighbours

Integers = NDArray[np.int64]

# A link is evidence from this score on, or from one that so many non-covers of each track reach.
LOWEST_FLOOR, FLOOR_NON_COVERS = 2.0, 500
CAUTIOUS_TAIL = 1.25  # times the scale of the tail: see `cautious_null`
CAUTIOUS_REACH = 0.6  # of score under the threshold: see `cautious_floor`
LEAST_EVIDENCE = 0.3  # of the merges that are tried
HALF_AFFINITY = 1.4  # the evidence of a link whose affinity in the diffusion is a half
DIFFUSION_WEIGHT = 1.0  # of score, for the square root of a link's walks through third tracks
ROUNDS = 3  # of finding the hubness offsets and then the works
SURE_EVIDENCE = 1.2  # from which a merge shows the next round which scores are with other works
LEVEL_RANKS = slice(3, 11)  # at which a whole collection is compared with the null model


@dataclass(frozen=True, eq=False)
class Works:
    """What is known about a collection of n tracks.

    Attributes
    ----------
    labels : (n,)
        Tracks of one work have the same label, which is the number of one of them.
    memberships : (n,)
        The strength by which each track belongs to its work, which is +∞ for one that is alone.
    hubness : (n,)
        What each track's scores lose.
    usual : (neighbours,)
        The median track's best scores with other works, against which hubness is measured. It is
        empty if the collection was not grouped as a whole.
    level
        What every track loses besides, if all are more alike than the null model expects.
    odds
        The probability that goes with a strength.
    graph
        The strongest links, for diffusion.
    stand_ins : (n,)
        The track that stands for each in all of the above: itself, unless it is a copy or excerpt.
    """

    labels: Integers
    memberships: Floats
    hubness: Floats
    usual: Floats
    level: float
    odds: Odds
    graph: Graph
    stand_ins: Integers

    @property
    def is_inferred(self) -> bool:
        """Whether it comes from `infer`, which saw the whole collection."""
        return len(self.usual) > 0

    @cached_property
    def lone(self) -> int:
        """How many tracks have no version."""
        return int(np.count_nonzero(np.bincount(self.labels) == 1))

    def around(self, rows: Integers) -> Integers:
        """These tracks and all others of their works, with the copies and stand-ins of each."""
        is_wanted = np.zeros(len(self.labels), np.bool_)
        is_wanted[self._works[rows]] = True
        return np.flatnonzero(is_wanted[self._works])

    @cached_property
    def _works(self) -> Integers:
        return self.labels[self.stand_ins]

    def partners(self, track: int) -> list[int]:
        """The tracks of its own work with which a track has its strongest links, the best first."""
        linked = self.graph.neighbours[track, self.graph.affinities[track] > 0]
        return [other for other in linked.tolist() if self.labels[other] == self.labels[track]]

    def moved(self, rows: Integers, count: int) -> "Works":
        """The same among `count` tracks, where track i is `rows[i]`, or is gone if that is −1.

        The tracks that are new have no version.
        """
        kept = np.flatnonzero(rows >= 0)
        places = rows[kept]

        def placed(values: NDArray[Any], default: ArrayLike) -> NDArray[Any]:
            new = np.empty((count, *values.shape[1:]), values.dtype)
            new[:], new[places] = default, values
            return new

        # Each work is named after one of its tracks that is kept.
        _, firsts, works = np.unique(self.labels[kept], return_index=True, return_inverse=True)
        stand_ins, neighbours = rows[self.stand_ins[kept]], rows[self.graph.neighbours[kept]]
        affinities = placed(self.graph.affinities[kept] * (neighbours >= 0), 0)
        return replace(
            self,
            labels=placed(places[firsts][works], np.arange(count)),
            memberships=placed(self.memberships[kept], np.inf),
            hubness=placed(self.hubness[kept], self.level),
            graph=Graph(placed(neighbours.clip(min=0).astype(np.int32), 0), affinities),
            stand_ins=placed(np.where(stand_ins >= 0, stand_ins, places), np.arange(count)),
        )


def evidence_floor(null: NullModel, tracks: int) -> float:
    """The corrected score above which a link among so many tracks is evidence."""
    return max(LOWEST_FLOOR, float(null.threshold(FLOOR_NON_COVERS / max(tracks, 1))))


def cautious_null(null: NullModel) -> NullModel:
    """The null model with a longer tail beyond a lone pair's threshold, if hubness is unknown.

    The few non-covers that score highest in a large collection are hubs, which it does not expect.
    """
    start = null.tail_start - (CAUTIOUS_TAIL - 1) * (thresholds.for_pair(null) - null.tail_start)
    return NullModel(start, CAUTIOUS_TAIL * null.tail_scale)


def cautious_floor(null: NullModel, tracks: int) -> float:
    """The floor where hubness is unknown, and a look-alike's many fair scores would add up."""
    return thresholds.for_strengths(cautious_null(null), tracks) - CAUTIOUS_REACH


def infer(
    null: NullModel,
    lists: Neighbours,
    tracks: int,
    together: Sequence[tuple[int, int]] = (),
    apart: Collection[tuple[int, int]] = (),
) -> Works:
    """Cluster the tracks into works.

    `tracks` is the number that take part: the rest have empty lists. `together` and `apart` are the
    pairs that must and must not share a work.
    """
    count, floor = len(lists.indices), evidence_floor(null, tracks)
    pairs, scores = lists.links()
    threshold = thresholds.lowest_for_groups(null, tracks)
    own, lone = lists.scores >= threshold, 1.0
    expected = null.best_scores(
        lists.scores.shape[1], effective_sample_size(tracks - 1, lists.share)
    )
    listed = np.sort((lists.indices >= 0).sum(axis=1))[-max(tracks // 2, 1) :].min(initial=count)
    fill = 1 if lists.share < 1 else listed / min(lists.indices.shape[1], max(tracks - 1, 1))
    for done in range(ROUNDS):
        others = hubness.ranked(lists.scores, own)
        usual = hubness.usual(others)
        if lists.share < 1:
            usual[hubness.CANDIDATE_RANKS :] = np.nan
        excess = (usual - expected)[LEVEL_RANKS]
        level = max(float(np.nansum(excess)) / len(excess), 0) / 2
        offsets = hubness.offsets(others, usual, works_known=done > 0, fill=fill) + level
        evidence = scores - offsets[pairs].sum(axis=1) - floor
        graph = Graph.of(count, pairs[evidence > 0], evidence[evidence > 0] - HALF_AFFINITY)
        # Diffusion only strengthens links, or one false link would make others out of nothing.
        evidence += DIFFUSION_WEIGHT * np.sqrt(graph.two_steps(pairs)) * (evidence > 0)
        evidence = without_bridges(pairs, evidence, max(threshold - floor, SURE_EVIDENCE))
        merges = agglomerate(pairs, evidence, LEAST_EVIDENCE, together, apart)
        strengths = floor + np.array([merge.evidence for merge in merges])
        odds = mixture.fit(null, strengths, floor + LEAST_EVIDENCE, tracks, lone)
        threshold = thresholds.for_groups(null, odds, tracks, strengths)
        sure, _ = clusters(count, merges, max(threshold - floor, SURE_EVIDENCE))
        lone = 1 - np.count_nonzero(np.bincount(sure)[sure] > 1) / max(tracks, 1)
        own = hubness.ignored(sure, lists.indices)
    labels, joined = clusters(count, merges, threshold - floor)
    return Works(labels, floor + joined, offsets, usual, level, odds, graph, np.arange(count))


def assume(
    null: NullModel,
    lists: Neighbours,
    tracks: int,
    together: Sequence[tuple[int, int]] = (),
    apart: Collection[tuple[int, int]] = (),
) -> Works:
    """As `infer`, for a few that were picked from so many `tracks` for their likeness.

    Those few say nothing about what is usual, so the model is taken, with caution.
    """
    count, floor = len(lists.indices), cautious_floor(null, tracks)
    pairs, scores = lists.links()
    least = CAUTIOUS_REACH
    evidence = without_bridges(pairs, scores - floor, least)
    labels, joined = clusters(count, agglomerate(pairs, evidence, least, together, apart), least)
    graph, odds = (
        Graph.of(count, pairs, scores - evidence_floor(null, tracks) - HALF_AFFINITY),
        Odds.expected(cautious_null(null), tracks),
    )
    return Works(
        labels, floor + joined, np.zeros(count), np.zeros(0), 0, odds, graph, np.arange(count)
    )


def clusters(tracks: int, merges: Sequence[Merge], least: float) -> tuple[Integers, Floats]:
    """Make the merges that have this much evidence.

    Returns each track's label, and the evidence of the last merge in which its side was not the
    larger: that is what its place in the cluster rests on.
    """
    labels, joined, members = np.arange(tracks), np.full(tracks, np.inf), dict[int, list[int]]()
    for larger, smaller, evidence in merges:
        if evidence < least:
            break
        ours, theirs = members.setdefault(larger, [larger]), members.pop(smaller, [smaller])
        joined[theirs + ours * (len(ours) == len(theirs))] = evidence
        labels[theirs] = larger
        ours += theirs
    return labels, joined
