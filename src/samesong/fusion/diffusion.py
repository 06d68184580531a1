"""The locally constrained diffusion process: the paper's equations 9 and 10."""

import numpy as np
from numpy.typing import ArrayLike

from samesong.fusion.matrices import Graph, blocks, check_count, checked
from samesong.fusion.sparse import entries
from samesong.fusion.walk import propagate, transitions

NEIGHBOURS = 10
STEPS = 1  # more help works with many versions, and blur those with two


def diffuse(scores: ArrayLike, *, neighbours: int = NEIGHBOURS, steps: int = STEPS) -> Graph:
    """Spread `(n, n)` scores along the graph of nearest neighbours.

    U is the walk on each track and its nearest `neighbours` (equation 9). F starts as U and becomes
    U F Uᵀ (equation 10), `steps` times or until it no longer changes. Many steps erase the ranking.
    """
    check_count(neighbours, "neighbours", least=1)
    check_count(steps, "steps", least=0)
    matrix = checked(scores, "scores")
    walk = transitions(matrix, neighbours)
    diffused: Graph = np.empty_like(matrix, np.float32, order="C")
    for rows in blocks(len(matrix)):
        diffused[rows] = entries(walk[rows], matrix, rows)
    for _ in range(steps):
        before, diffused = diffused, propagate(walk, diffused)
        if all(np.allclose(before[rows], diffused[rows], 1e-6, 0) for rows in blocks(len(before))):
            break
    return diffused
