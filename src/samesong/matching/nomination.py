"""Grouping by a method that only ranks: it names the candidates, and their scores decide."""

from collections.abc import Sequence

import numpy as np

from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.collection import Collection
from samesong.matching.ensemble import score_pairs
from samesong.matching.neighbours import Neighbours
from samesong.matching.registry import lookup_method

NOMINEES = 10  # of each track


def nominate(tracks: Sequence[Track], method: str, compute: Compute) -> Neighbours:
    """The default scores of the pairs that are among each other's best under the named method."""
    tracks = list(tracks)
    ranked = Neighbours.of(lookup_method(method).fuse(Collection(tracks, compute))).indices
    rows, places = np.nonzero(ranked[:, :NOMINEES] >= 0)
    named = np.zeros((len(tracks), len(tracks)), np.bool_)
    named[rows, ranked[rows, places]] = True
    pairs = np.argwhere(np.tril(named & named.T))
    scores = np.full(named.shape, -np.inf, np.float32)
    scores[tuple(pairs.T)] = scores[tuple(pairs.T[::-1])] = score_pairs(tracks, pairs, compute)
    return Neighbours.of(scores)
