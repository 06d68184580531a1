"""The works near a query, in a collection that has not been grouped.

Only the few tracks that the query resembles are grouped, together with the matches of its best
version. Nothing is then known about hubness or the odds, so the model's own are used.
"""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from samesong import progress
from samesong.matching.clustering.grouping import find_groups
from samesong.matching.fingerprints.overlap import audible_seconds
from samesong.matching.retrieval.cascade import Cascade, Integers, Scores, best_rows
from samesong.matching.scoring import thresholds
from samesong.matching.works.inference import Works, evidence_floor
from samesong.matching.works.neighbours import Neighbours

Pairs = Sequence[tuple[int, int]]
# Given some tracks' numbers, the user's confirmed and rejected pairs among them, as positions.
Decisions = Callable[[Sequence[int]], tuple[Pairs, Pairs]]

NEAR = 10  # the most tracks that are taken from the query's matches, and from its best version's
LEAST_NEAR = 3.0  # the score from which a track is near, as one non-cover in 300 is
ANCHORS = 5  # the query's best matches, which are compared with all of those


def works_near(
    scores: Scores, cascade: Cascade, copies: Collection[int], decisions: Decisions
) -> tuple[Integers, Works]:
    """Some tracks near a query and their works, given its `(tracks,)` scores and its `copies`."""
    null, count = cascade.model.null, len(scores)
    near = _best(scores, max(evidence_floor(null, count), LEAST_NEAR))
    threshold = thresholds.for_search(null, scores)
    rows = list(near)
    with progress.listening(None):
        for version in [row for row in near if scores[row] >= threshold and row not in copies][:1]:
            theirs = cascade.score_member(version)
            rows += [row for row in _best(theirs, threshold) if row not in near]
        tracks = [cascade.tracks[row] for row in rows]
        pairs = np.column_stack(np.triu_indices(len(rows), 1))
        pairs = pairs[pairs[:, 0] < ANCHORS]
        lists = Neighbours.of_links(len(rows), pairs, cascade.score(np.array(rows, int)[pairs]))
        confirmed, rejected = decisions(rows)
        seconds = list(map(audible_seconds, tracks))
        found = find_groups(
            cascade.model,
            tracks,
            lists,
            seconds,
            confirmed=confirmed,
            rejected=rejected,
            among=count,
        )
    return np.array(rows, np.int64), found.works


def _best(scores: Scores, least: float) -> list[int]:
    return [row for row in best_rows(scores, NEAR) if scores[row] >= least]
