"""Two-level similarity fusion and post-processing (TLSFP): the paper's stages in order."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from samesong.errors import InputError
from samesong.fusion import diffusion, network
from samesong.fusion.markov import mixture_markov
from samesong.fusion.matrices import Matrix, blocks, checked_all
from samesong.fusion.proximity import mutual_proximity
from samesong.fusion.sparse import own_places


@dataclass(frozen=True)
class Settings:
    """K and t of SNF and of diffusion. `equal_weights` makes the second level a plain average."""

    snf_neighbours: int = network.NEIGHBOURS
    snf_iterations: int = network.ITERATIONS
    diffusion_neighbours: int = diffusion.NEIGHBOURS
    diffusion_steps: int = diffusion.STEPS
    equal_weights: bool = False


DEFAULTS = Settings()


def tlsfp(distances: Iterable[Iterable[ArrayLike]], *, settings: Settings = DEFAULTS) -> Matrix:
    """Fuse `(n, n)` distances into `(n, n)` scores from 0 to 1.

    `distances` holds a list of matrices for each descriptor: in the paper,
    `[[hpcp_qmax, hpcp_dmax], [mld_qmax, mld_dmax]]`.
    """
    return deque(tlsfp_steps(distances, settings=settings), maxlen=1)[0][1]


def tlsfp_steps(
    distances: Iterable[Iterable[ArrayLike]], *, settings: Settings = DEFAULTS
) -> Iterator[tuple[str, Matrix]]:
    """The name and scores of each stage: `snf` of the first descriptor, `mmm`, `diffusion`, `mp`.

    Equation 13 counts tracks, so it has many ties. The scores before diffusion break them.
    """
    graphs = [
        network.snf(
            checked_all(group, f"distances[{index}]"),
            neighbours=settings.snf_neighbours,
            iterations=settings.snf_iterations,
        )
        for index, group in enumerate(distances)
    ]
    if not graphs:
        raise InputError("distances must hold at least one list of matrices")
    if len(sizes := {len(graph) for graph in graphs}) > 1:
        raise InputError(f"distances must all have one shape, not sizes {sorted(sizes)}")
    yield "snf", graphs[0]
    mixed = mixture_markov(graphs, weights=[1] * len(graphs) if settings.equal_weights else None)
    del graphs
    yield "mmm", mixed
    diffused = diffusion.diffuse(
        mixed, neighbours=settings.diffusion_neighbours, steps=settings.diffusion_steps
    )
    yield "diffusion", diffused
    scores = mutual_proximity(diffused)
    unit = len(scores) * float(mixed.max())
    for rows in blocks(len(scores)):
        scores[rows] += mixed[rows].astype(np.float64) / unit
    scores[own_places(scores)] = 1
    yield "mp", scores
