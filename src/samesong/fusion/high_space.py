"""Fusion by mapping to a high-dimensional space: the paper's HS baseline."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from samesong.fusion.matrices import Graph, checked_all, unit_range


def high_space(distances: Iterable[ArrayLike]) -> Graph:
    """Score each pair by how far it lies from the worst corner of the cube of its m distances.

    With d the distances, each scaled to [0, 1], the score is ‖1 − d‖: the same ranking as the
    distance √m − ‖1 − d‖.
    """
    squares = ((1 - unit_range(matrix)) ** 2 for matrix in checked_all(distances, "distances"))
    return np.asanyarray(np.sqrt(sum(squares)), np.float32)
