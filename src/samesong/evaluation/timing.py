"""The cost of each fusion as a collection grows: the paper's Figure 6."""

import math
import time
from collections.abc import Callable

import numpy as np

from samesong import fusion
from samesong.evaluation import supervised
from samesong.evaluation.ablation import Inputs
from samesong.evaluation.supervised import Tracks
from samesong.fusion.matrices import Matrix

LARGEST = 1600  # tracks
SMALLEST = 10
SIZES = 5  # each twice the one before

Groups = list[list[Matrix]]


def fusion_times(inputs: Inputs, works: Tracks) -> dict[str, dict[int, float]]:
    """Processor seconds per pair for each fusion, on ever larger parts of the collection."""
    order = covers_first(works)
    largest = min(len(works), LARGEST)
    sizes = [
        size for size in (largest >> k for k in range(SIZES)) if size >= min(SMALLEST, largest)
    ]
    times: dict[str, dict[int, float]] = {}
    for size in [sizes[-1], *reversed(sizes)]:  # the first round only warms up
        chosen = order[:size]
        groups = [[matrix[np.ix_(chosen, chosen)] for matrix in group.values()] for group in inputs]
        for name, run in _fusions(groups, np.unique(works[chosen], return_inverse=True)[1]).items():
            start = time.thread_time()
            run()
            times.setdefault(name, {})[size] = (time.thread_time() - start) / math.comb(size, 2)
    return times


def covers_first(works: Tracks) -> Tracks:
    """The tracks work by work, those with no cover last."""
    return np.lexsort((works, np.bincount(works)[works] < 2))


def _fusions(groups: Groups, works: Tracks) -> dict[str, Callable[[], Matrix]]:
    flat = [matrix for group in groups for matrix in group]
    fusions: dict[str, Callable[[], Matrix]] = {
        "hs": lambda: fusion.high_space(flat),
        f"snf-{len(flat)}": lambda: fusion.snf(flat),
        "tlsfp": lambda: fusion.tlsfp(groups),
    }
    if supervised.can_fit(works):
        fusions["pso"] = lambda: supervised.pso(flat, works)
        fusions["two-layer"] = lambda: supervised.two_layer(groups, works)
    return fusions
