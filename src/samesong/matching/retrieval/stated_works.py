"""Evidence from the works that a catalogue states: its recordings of one work support each other.

The catalogue's word is evidence and no more, since catalogues have mistakes. A recording that has
nothing in common with the query is no match, whichever work it is filed under.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from samesong.matching.retrieval.cascade import Scores, best_rows
from samesong.matching.retrieval.weighing import Integers, Weighed
from samesong.matching.scoring.null_model import HIGH_SCORE

# Given some tracks' numbers, all the tracks of each work that they are filed under, in that order.
Catalogue = Callable[[Sequence[int]], list[list[int]]]

REACH = 1.5  # of score under the threshold, from which a recording adds to its work's evidence
MOST_WORKS, MOST_FOLLOWED = 4, 16  # works that are weighed, and further recordings scored of each


def likeliest(scores: Scores, threshold: float, catalogue: Catalogue) -> list[list[int]]:
    """The recordings to weigh, for each stated work that a query's `(tracks,)` scores point to."""
    best = [row for row in best_rows(scores, 32) if scores[row] >= threshold - REACH]
    return [
        [row for row in work if scores[row] > -np.inf]
        + [row for row in work if scores[row] == -np.inf][:MOST_FOLLOWED]
        for work in catalogue(best)[:MOST_WORKS]
        if len(work) > 1
    ]


def lend(
    weighed: Weighed,
    scores: Scores,
    works: Sequence[Integers],
    stand_ins: Integers,
    barred: Collection[int],
) -> Weighed:
    """Raise each recording to the strength of its stated work, if it resembles the query at all.

    A work's strength is that of its best recording, or else what their leads add up to, as in
    grouping. Copies of one recording, which share their `stand_ins`, count once.
    """
    strengths, lenders, floor = weighed.strengths.copy(), {}, weighed.threshold - REACH
    for rows in works:
        rows = rows[~np.isin(rows, [*barred])]
        rows = rows[np.argsort(weighed.offsets[rows] - scores[rows], kind="stable")]
        corrected = scores[rows] - weighed.offsets[rows]
        distinct = np.sort(np.unique(stand_ins[rows], return_index=True)[1])
        if len(distinct) < 2:
            continue
        leads = (corrected[distinct] - floor).clip(min=0)
        strength = max(floor + leads.sum() / len(leads) ** 0.5, weighed.strengths[rows].max())
        for row in rows[(corrected >= HIGH_SCORE) & (strengths[rows] < weighed.threshold)].tolist():
            if strength >= weighed.threshold:
                others = (int(r) for r in rows[distinct] if stand_ins[r] != stand_ins[row])
                strengths[row], lenders[row] = strength, next(others)
    return replace(weighed, strengths=strengths, lenders=lenders)
