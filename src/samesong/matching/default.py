"""The `default` method for a whole collection: the ensemble's scores, re-ranked on their graph."""

import numpy as np

from samesong.fusion.matrices import Graph, Matrix
from samesong.fusion.sparse import Sparse, own_places, partners
from samesong.fusion.walk import propagate, transitions
from samesong.matching import words
from samesong.matching.collection import Collection
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.methods import Method

CERTAIN = 7.0  # a score from which a neighbour counts as much as the track itself, and no more
DOUBT = 0.5  # each so much less, it counts e times less
OWN_SCORE = 15.0  # a track with itself, whatever its length
NEIGHBOURS = 12

STRANGERS_UNDER = 5.0  # higher scores are versions and duplicates, however many, not background
USUAL_BACKGROUND = 0.65  # midway between the median and the ninth decile of unrelated pairs
BACKGROUND_PRIOR = 25  # usual scores counted in, so that a small collection keeps the fixed scale


def backgrounds(scores: Matrix) -> Graph:
    """How much higher than usual each track scores with the strangers of this collection.

    A `Sparse` row has only the best strangers, so what is usual is read from the other rows.
    """
    levels, counts = np.zeros((2, len(scores)))
    for track, row in enumerate(np.asarray(scores)):
        others = partners(scores, slice(track, track + 1))[0] != track
        if len(strangers := row[(row < STRANGERS_UNDER) & others]):
            levels[track], counts[track] = np.quantile(strangers, [0.5, 0.9]).mean(), len(strangers)
    usual = np.median(levels) if isinstance(scores, Sparse) else USUAL_BACKGROUND
    return np.asarray((levels - usual) * counts / (counts + BACKGROUND_PRIOR), np.float32)


def rerank(scores: Matrix) -> Graph:
    """Remove each track's background, then take one step of the paper's diffusion (equation 10).

    A track borrows the scores of its near-certain versions, so two that share no passage meet
    through a third. A track that has none keeps its own.
    """
    offsets = backgrounds(scores)
    graph = (scores - offsets[:, None]).astype(np.float32, copy=False)
    graph -= offsets[graph.columns] if isinstance(graph, Sparse) else offsets
    graph[own_places(graph)] = OWN_SCORE
    np.minimum(graph, CERTAIN + graph * np.float32(1e-3), out=graph)  # the slope breaks ties
    weights = graph / np.float32(DOUBT)
    walk = transitions(np.exp(weights, out=weights), NEIGHBOURS)
    del weights
    return propagate(walk, graph)


def _fuse(collection: Collection) -> Matrix:
    return rerank(words.fuse_all(collection.scores(ENSEMBLE)["score"], collection.tracks))


DEFAULT = Method("default", (ENSEMBLE,), _fuse)
