"""The `default` method for a whole collection: the ensemble's scores, re-ranked on their graph."""

from samesong.fusion.matrices import Matrix
from samesong.matching import words
from samesong.matching.collection import Collection
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.methods import Method


def _fuse(collection: Collection) -> Matrix:
    return words.fuse_all(collection.scores(ENSEMBLE)["score"], collection.tracks)


DEFAULT = Method("default", (ENSEMBLE,), _fuse)
