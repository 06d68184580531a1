"""Grouping by a method that only ranks: it names the candidates, and their scores decide."""

from collections.abc import Sequence

import numpy as np

from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.collection import Collection
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.linking import SECOND_LINK
from samesong.matching.neighbours import Neighbours
from samesong.matching.registry import lookup_method

NOMINEES = 10  # of each track


def nominate(tracks: Sequence[Track], method: str, compute: Compute) -> Neighbours:
    """The default scores, but too low to link unless the method has each among the other's best."""
    collection = Collection(list(tracks), compute)
    ranked = Neighbours.of(lookup_method(method).fuse(collection)).indices
    rows, places = np.nonzero(ranked[:, :NOMINEES] >= 0)
    named = np.zeros((len(tracks), len(tracks)), np.bool_)
    named[rows, ranked[rows, places]] = True
    scores = collection.scores(ENSEMBLE)["score"]
    return Neighbours.of(np.where(named & named.T, scores, np.minimum(scores, SECOND_LINK)))
