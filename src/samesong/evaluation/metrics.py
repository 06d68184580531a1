"""How well a matrix of scores ranks each query's covers.

A query never counts as its own match, and a query with no cover is passed over. Ties never favour
the right answer: a cover ranks behind every other work's track with the same score.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.errors import InputError
from samesong.fusion.matrices import Matrix, checked

HUB_NEIGHBOURS = 10  # the k of k-occurrence
RESAMPLES = 2000
CONFIDENCE = 0.95


@dataclass(frozen=True)
class Query:
    """One query's result. `track` and `rival`, the best track of another work, are row numbers."""

    track: int
    ap: float
    ranks: tuple[int, ...]  # of its covers, from 1
    rival: int | None


@dataclass(frozen=True)
class Accuracy:
    """The field's measures, over the queries that have a cover."""

    map: float  # mean average precision
    map_interval: tuple[float, float]  # 95%, by bootstrap over works
    marr: float  # mean over queries of the mean of 1 / rank over their covers
    marr_interval: tuple[float, float]
    top10: int  # covers in the top ten, summed over queries
    mr1: float  # mean rank of the first cover
    rank1: float  # share of queries with a cover in first place
    rank5: float
    rank10: float
    hubness: float  # skew of how often each track is in a top ten
    queries: tuple[Query, ...]


def measure(
    scores: ArrayLike,
    works: ArrayLike,
    *,
    queries: ArrayLike | None = None,
    references: ArrayLike | None = None,
) -> Accuracy:
    """Judge `(n, n)` scores against each track's work.

    `queries` and `references` are row and column numbers; by default, all against all.
    """
    matrix = checked(scores, "scores", signed=True)
    work = np.unique(np.asarray(works), return_inverse=True)[1]
    if work.shape != (len(matrix),):
        raise InputError(f"works must hold {len(matrix)} labels, not shape {work.shape}")
    rows, columns = (
        np.arange(len(matrix)) if chosen is None else np.asarray(chosen, np.intp)
        for chosen in (queries, references)
    )
    results = [_rank(matrix[row], work, int(row), columns[columns != row]) for row in rows]
    found = tuple(result for result in results if result)
    if not found:
        raise InputError("no query has a cover among the references, so nothing can be measured")
    ap = np.array([query.ap for query in found])
    arr = np.array([np.mean(1 / np.array(query.ranks)) for query in found])
    first = np.array([query.ranks[0] for query in found])
    asked = work[[query.track for query in found]]
    return Accuracy(
        map=float(ap.mean()),
        map_interval=_interval(ap, asked),
        marr=float(arr.mean()),
        marr_interval=_interval(arr, asked),
        top10=sum(rank <= 10 for query in found for rank in query.ranks),
        mr1=float(first.mean()),
        rank1=float(np.mean(first <= 1)),
        rank5=float(np.mean(first <= 5)),
        rank10=float(np.mean(first <= 10)),
        hubness=_hubness(matrix, rows, columns),
        queries=found,
    )


def _rank(row: Matrix, work: NDArray[np.intp], track: int, among: NDArray[np.intp]) -> Query | None:
    same = work[among] == work[track]
    if not same.any():
        return None
    strangers = among[~same]
    right, wrong = np.sort(-row[among[same]]), np.sort(-row[strangers])
    wrong_ahead = np.searchsorted(wrong, right, side="right")
    right_ahead = np.searchsorted(right, right, side="right")  # as scikit-learn counts a tie
    return Query(
        track,
        ap=float(np.mean(right_ahead / (right_ahead + wrong_ahead))),
        ranks=tuple((wrong_ahead + np.arange(1, len(right) + 1)).tolist()),
        rival=int(strangers[row[strangers].argmax()]) if len(strangers) else None,
    )


def _interval(values: NDArray[np.float64], work: NDArray[np.intp]) -> tuple[float, float]:
    """Resample whole works: the queries of one work succeed and fail together."""
    sizes = np.bincount(work)
    sums, sizes = np.bincount(work, values)[sizes > 0], sizes[sizes > 0]
    order = np.lexsort((sums, sizes))  # so that the names of the works decide nothing
    random = np.random.default_rng(0)
    draws = (random.choice(order, len(order)) for _ in range(RESAMPLES))
    means = [sums[draw].sum() / sizes[draw].sum() for draw in draws]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def _hubness(scores: Matrix, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> float:
    """The skew of k-occurrence. Tracks tied for the last places share them."""
    occurrences = np.zeros(len(scores))
    for row in rows:
        among = columns[columns != row]
        if places := min(HUB_NEIGHBOURS, len(among)):
            values = scores[row, among]
            last = np.partition(values, -places)[-places]
            ahead, tied = among[values > last], among[values == last]
            occurrences[ahead] += 1
            occurrences[tied] += (places - len(ahead)) / len(tied)
    centred = occurrences[columns] - occurrences[columns].mean()
    return float(np.mean(centred**3) / centred.std() ** 3) if centred.std() > 1e-6 else 0.0
