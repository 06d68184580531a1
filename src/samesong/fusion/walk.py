"""Random walks on the graph of nearest neighbours, which SNF and diffusion share."""

import numpy as np
from scipy import sparse

from samesong.fusion.matrices import Graph, Matrix, blocks, others


def transitions(scores: Matrix, neighbours: int) -> sparse.csr_array:
    """Each track's scores for itself and its nearest `neighbours`, scaled to sum to 1.

    Tracks tied for the last place are all left out, so that their order decides nothing.
    A track left with no score at all stays where it is.
    """
    count = len(scores)
    first_out = max(count - neighbours - 1, 0)  # in rising order, with the track itself lowest
    parts = []
    for rows in blocks(count):
        rivals = others(scores, rows, own=-np.inf)
        kept = rivals > np.partition(rivals, first_out, axis=1)[:, [first_out]]
        np.fill_diagonal(kept[:, rows], True)
        row, column = np.divmod(np.flatnonzero(kept), count)
        weights = scores[rows][row, column].astype(np.float64)
        weights[(np.bincount(row, weights)[row] <= 0) & (column == row + rows.start)] = 1
        weights /= np.bincount(row, weights)[row]
        parts.append(sparse.csr_array((weights, (row, column)), shape=kept.shape))
    return sparse.vstack(parts, format="csr")


def propagate(walk: sparse.csr_array, graph: Graph) -> None:
    """Replace `graph` by `walk @ graph @ walk.T`, in time proportional to tracks² × neighbours."""
    for side in (graph, graph.T):
        for columns in blocks(len(graph)):
            side[:, columns] = walk @ side[:, columns].astype(np.float64, order="C")
