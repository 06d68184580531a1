"""The paper's two baselines that learn from labels: PSO and two-layer fusion.

Both are cross-validated by work. A query's row of scores comes from a model fitted only to pairs
among other works, so no pair that is scored was ever fitted to.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from samesong.fusion import snf
from samesong.fusion.matrices import Matrix, blocks, others, unit_range

Tracks = NDArray[np.intp]
Floats = NDArray[np.float64]

FOLDS = 5
LEAST_WORKS = 3  # with covers: one to score, and two to give both kinds of pair
TRAINING_TRACKS = 300  # ample for a handful of weights, and it bounds the time

PARTICLES = 16
FLIGHTS = 25
INERTIA, PULL = 0.7298, 1.4962  # the usual constriction coefficients

FEATURE_GROUPS = (slice(0, 1), slice(1, 3), slice(3, 5))
PENALTY = 0.01  # on each weight, and as much again on each group's length
DESCENTS = 300


def pso(distances: Sequence[Matrix], works: Tracks) -> Matrix:
    """A weighted sum of distances scaled to [0, 1], with a particle swarm's weights."""
    scaled = [unit_range(matrix) for matrix in distances]
    scores = np.empty_like(scaled[0])
    for training, held_out in folds(works):
        known = np.array([matrix[np.ix_(training, training)] for matrix in scaled])
        weights = _swarm(_training_map(known, works[training]), len(scaled))
        scores[held_out] = 1 - sum(w * m[held_out] for w, m in zip(weights, scaled, strict=True))
    return scores


def two_layer(distances: Sequence[Iterable[Matrix]], works: Tracks) -> Matrix:
    """SNF for each descriptor, then the mean of each one's probability that a pair are covers."""
    scores = np.zeros((len(works), len(works)))
    for group in distances:
        features = _pair_features(snf(group))
        for training, held_out in folds(works):
            pairs = training[:, None] != training
            covers = works[training, None] == works[training]
            model = sparse_group_lasso(features(training, training)[pairs], covers[pairs])
            for rows in blocks(len(held_out)):
                probability = model(features(held_out[rows], np.arange(len(works))))
                scores[held_out[rows]] += probability / len(distances)
    return scores


def can_fit(works: Tracks) -> bool:
    return int((np.bincount(works) > 1).sum()) >= LEAST_WORKS


def folds(works: Tracks) -> Iterator[tuple[Tracks, Tracks]]:
    """The tracks to fit to and the tracks to score, which never share a work."""
    sizes = np.bincount(works)
    turn = np.empty(len(sizes), np.intp)  # works with covers are dealt out first, at random
    turn[np.lexsort((np.random.default_rng(0).random(len(sizes)), sizes < 2))] = range(len(sizes))
    dealt = np.argsort(turn[works], kind="stable")
    for fold in range(min(FOLDS, len(sizes))):
        held = turn[works[dealt]] % FOLDS == fold
        yield dealt[~held][:TRAINING_TRACKS], dealt[held]


def _training_map(distances: Matrix, works: Tracks) -> Callable[[Floats], float]:
    """MAP as a function of the weights, for all queries at once."""
    rivals = ~np.eye(len(works), dtype=bool)
    covers = (works[:, None] == works) & rivals
    query, cover = np.nonzero(covers)
    share = 1 / covers.sum(axis=1)[query]

    def fitness(weights: Floats) -> float:
        total = np.tensordot(weights.astype(distances.dtype), distances, 1)
        np.fill_diagonal(total, np.inf)
        ahead = total[query] <= total[query, cover][:, None]
        return float(np.average((ahead & covers[query]).sum(1) / ahead.sum(1), weights=share))

    return fitness


def _swarm(fitness: Callable[[Floats], float], size: int) -> Floats:
    """The fittest weights found, which sum to 1. One particle starts at equal weights."""
    random = np.random.default_rng(0)
    places = np.vstack([np.full(size, 0.5), random.random((PARTICLES - 1, size))])
    speeds, best, records = np.zeros_like(places), places.copy(), np.full(PARTICLES, -np.inf)
    for _ in range(FLIGHTS):
        results = np.array([fitness(place) for place in places])
        better = results > records
        best[better], records[better] = places[better], results[better]
        own, social = PULL * random.random((2, *places.shape))
        speeds = (
            INERTIA * speeds + own * (best - places) + social * (best[records.argmax()] - places)
        )
        places = np.clip(places + speeds, 1e-6, 1)
    return np.asarray(best[records.argmax()] / best[records.argmax()].sum())


def _pair_features(graph: Matrix) -> Callable[[Tracks, Tracks], Floats]:
    """A pair's log score; its standard score in each track's row; its share of each one's best."""
    summaries = []
    for rows in blocks(len(graph)):
        logs = np.log(others(graph, rows, own=np.nan))
        summaries.append([np.nanmean(logs, 1), np.nanstd(logs, 1) + 1e-6, np.nanmax(logs, 1)])
    mean, deviation, best = np.hstack(summaries)

    def features(queries: Tracks, references: Tracks) -> Floats:
        logs = np.log(graph[np.ix_(queries, references)], dtype=np.float64)
        ends = (queries[:, None], references)
        standard = [(logs - mean[end]) / deviation[end] for end in ends]
        return np.stack([logs, *standard, *(np.exp(logs - best[end]) for end in ends)], axis=-1)

    return features


def sparse_group_lasso(features: Floats, labels: NDArray[np.bool_]) -> Callable[[Floats], Floats]:
    """Logistic regression with both classes weighed alike, by accelerated proximal descent.

    It minimises loss + λ Σ |β_k| + λ Σ √(size of g) ‖β_g‖ over the `FEATURE_GROUPS` g.
    """
    centre, scale = features.mean(axis=0), features.std(axis=0) + 1e-9
    design = np.column_stack([(features - centre) / scale, np.ones(len(features))])
    share = 0.5 / np.bincount(labels)[labels.astype(np.intp)]
    step = 4 / np.linalg.eigvalsh((design.T * share) @ design)[-1]
    weights = ahead = np.zeros(design.shape[1])
    for descent in range(DESCENTS):
        moved = ahead - step * (share * (_logistic(design @ ahead) - labels)) @ design
        for group in FEATURE_GROUPS:
            kept = np.sign(moved[group]) * np.maximum(np.abs(moved[group]) - step * PENALTY, 0)
            length = float(np.linalg.norm(kept)) or 1.0
            moved[group] = kept * max(1 - step * PENALTY * np.sqrt(len(kept)) / length, 0)
        ahead, weights = moved + descent / (descent + 3) * (moved - weights), moved
    return lambda pairs: _logistic((pairs - centre) / scale @ weights[:-1] + weights[-1])


def _logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.maximum(values, -700))))
