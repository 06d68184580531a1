"""Similarity network fusion (Wang et al. 2014): the paper's first level, its equation 2."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from samesong.fusion.matrices import (
    Graph,
    Matrix,
    blocks,
    check_count,
    checked,
    checked_all,
    others,
    symmetrise,
)
from samesong.fusion.sparse import Sparse, own_places, partners, transposed
from samesong.fusion.walk import propagate, transitions

NEIGHBOURS = 3  # few, since most works have few versions; larger groups join up by iteration
ITERATIONS = 3
SPREAD = 0.4  # μ: the kernel's deviation, as a share of the local scale
LEAST_SCALE = 1e-6  # share of the largest distance; the local scale among exact copies is zero


def affinity(distances: ArrayLike, *, neighbours: int = NEIGHBOURS) -> Graph:
    """Turn `(n, n)` distances into the symmetric graph of scores that the other stages take.

    With d the distances averaged over both directions and r_i track i's mean distance to its
    nearest `neighbours`, the score is the normal density of d_ij with deviation
    μ (r_i + r_j + d_ij) / 3. The diagonal becomes ½ and the rest of each row is scaled to sum to ½.
    """
    check_count(neighbours, "neighbours", least=1)
    return _affinity(checked(distances, "distances"), neighbours)


def snf(
    distances: Iterable[ArrayLike], *, neighbours: int = NEIGHBOURS, iterations: int = ITERATIONS
) -> Graph:
    """Fuse several `(n, n)` matrices of distances into one symmetric graph of scores.

    Each view v starts as P_v = `affinity` of its distances, and S_v is the walk on its nearest
    `neighbours`. Each iteration sets P_v ← S_v · mean(other P) · S_vᵀ, normalised as before; the
    result is the mean of the P_v. A single view is its own other.
    """
    check_count(neighbours, "neighbours", least=1)
    check_count(iterations, "iterations", least=0)
    graphs = [_affinity(matrix, neighbours) for matrix in checked_all(distances, "distances")]
    walks = [transitions(graph, neighbours) for graph in graphs]
    for _ in range(iterations):
        _exchange(graphs)
        for view, walk in enumerate(walks):
            graphs[view] = propagate(walk, graphs[view])
            _normalise(graphs[view])
    for rows in blocks(len(graphs[0])):
        graphs[0][rows] = np.mean([graph[rows] for graph in graphs], axis=0, dtype=np.float64)
    return graphs[0]


def _affinity(distances: Matrix, neighbours: int) -> Graph:
    count = len(distances)
    nearest = min(neighbours, distances.shape[1] - 1)
    unit = max(others(distances, rows, own=0).max() for rows in blocks(count)) or 1.0
    graph = np.empty_like(distances, np.float32, order="C")
    for rows in blocks(count):
        graph[rows] = others(distances, rows, own=0) / unit
    if isinstance(graph, Sparse):  # a distance that is listed one way only is not to be halved
        graph *= 2 - transposed(np.ones_like(graph))
    symmetrise(graph)
    radius = np.empty(count)
    for rows in blocks(count):
        closest = np.partition(others(graph, rows, own=np.inf), nearest - 1, axis=1)[:, :nearest]
        radius[rows] = closest.mean(axis=1)
    for rows in blocks(count):
        scale = (radius[rows, None] + radius[partners(graph, rows)] + graph[rows]) / 3
        deviation = SPREAD * np.maximum(scale, LEAST_SCALE)
        graph[rows] = np.exp(-0.5 * (graph[rows] / deviation) ** 2) / deviation
    _normalise(graph)
    return graph


def _normalise(graph: Graph) -> None:
    """Give each track ½ for itself and ½ to share among the others, then symmetrise."""
    graph[own_places(graph)] = 0
    for rows in blocks(len(graph)):
        graph[rows] *= (0.5 / graph[rows].sum(axis=1, dtype=np.float64)).astype(np.float32)[:, None]
    graph[own_places(graph)] = 0.5
    symmetrise(graph)


def _exchange(graphs: list[Graph]) -> None:
    """Replace each graph by the mean of the others."""
    if len(graphs) <= 2:
        graphs.reverse()
        return
    for rows in blocks(len(graphs[0])):
        total = np.sum([graph[rows] for graph in graphs], axis=0, dtype=np.float64)
        for graph in graphs:
            graph[rows] = (total - graph[rows]) / (len(graphs) - 1)
