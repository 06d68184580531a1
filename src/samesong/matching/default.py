"""The `default` method for a whole collection: the ensemble's scores, re-ranked on their graph."""

from samesong.fusion.matrices import Matrix
from samesong.matching.collection import Collection
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.methods import Method


def _fuse(collection: Collection) -> Matrix:
    return collection.scores(ENSEMBLE)["score"]


DEFAULT = Method("default", (ENSEMBLE,), _fuse)
