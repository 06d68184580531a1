"""The mixture Markov model: the paper's second level, its equations 3 to 8."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.errors import InputError
from samesong.fusion.matrices import Graph, Matrix, blocks, checked_all, others

LEAST_MARGIN = 1e-6  # of a mean row's sum: graphs that all lack a match get equal weights


def mixture_markov(scores: Iterable[ArrayLike], *, weights: ArrayLike | None = None) -> Graph:
    """Fuse m graphs of `(n, n)` scores: A(q, p) = Σ_i w_i(q) A_i(q, p) / θ_i (equation 8).

    θ_i is the sum of graph i. `weights` is w, of shape `(m, n)`, or `(m,)` for the same weights on
    every track; they are scaled to sum to 1. The default is `graph_weights`, and `[1] * m` is the
    plain average.
    """
    graphs = list(checked_all(scores, "scores"))
    count = len(graphs[0])
    shares = _weights(graphs) if weights is None else _checked_weights(weights, len(graphs), count)
    volumes = [float(graph.sum(dtype=np.float64)) or 1.0 for graph in graphs]
    fused = np.empty_like(graphs[0], np.float32, order="C")
    for rows in blocks(count):
        fused[rows] = sum(
            share[rows, None] / volume * graph[rows]
            for share, volume, graph in zip(shares, volumes, graphs, strict=True)
        )
    return fused


def graph_weights(scores: Iterable[ArrayLike]) -> NDArray[np.float64]:
    """How far to trust each of m graphs for each track: w of equation 6, `(m, n)`.

    A graph's weight for a track is in proportion to how far the track's best score there stands
    above its mean score, as a share of the graph's sum. A graph that finds it no clear match has
    little say.
    """
    return _weights(list(checked_all(scores, "scores")))


def _weights(graphs: list[Matrix]) -> NDArray[np.float64]:
    count = len(graphs[0])
    margins = np.empty((len(graphs), count))
    for margin, graph in zip(margins, graphs, strict=True):
        for rows in blocks(count):
            scores = others(graph, rows, own=0)
            margin[rows] = scores.max(axis=1) - scores.sum(axis=1) / (count - 1)
        margin *= count / (float(graph.sum(dtype=np.float64)) or 1.0)
    margins += LEAST_MARGIN
    return np.asarray(margins / margins.sum(axis=0))


def _checked_weights(weights: ArrayLike, graphs: int, count: int) -> NDArray[np.float64]:
    shares = np.asarray(weights, np.float64)
    if shares.shape not in {(graphs,), (graphs, count)}:
        raise InputError(
            f"weights must have shape ({graphs},) or ({graphs}, {count}), not {shares.shape}"
        )
    if not (np.isfinite(shares).all() and (shares >= 0).all() and shares.any(axis=0).all()):
        raise InputError("weights must be finite, not negative, and not all zero for any track")
    return np.broadcast_to((shares / shares.sum(axis=0)).reshape(graphs, -1), (graphs, count))
