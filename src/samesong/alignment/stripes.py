"""How a row of cells lies in vectors: in stripes.

A row has `steps` vectors, and column j is lane j // steps of vector j % steps. A cell's neighbours
to the left are then the same lane of the vectors before it, so no load straddles two vectors. Only
the first few look to the lane before, and `wrap` copies that into a margin ahead of the row.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.vector import LANES
from samesong.jit import lean_kernel, step

MARGIN = 3 * LANES  # ahead of each row; Dmax looks three columns left


@lean_kernel
def row_size(columns: int) -> int:
    """The least whole vectors that hold a row, in cells."""
    return max((columns + LANES - 1) // LANES, 1) * LANES


@lean_kernel
def row_stride(size: int) -> int:
    """A row and a margin. It is an odd number of vectors, or a column would crowd the cache."""
    return size + MARGIN | LANES


@step
def wrap(cells: NDArray[Any], row: int, size: int, vectors: int, joined: v.Vector) -> None:
    """Fill `vectors` of a row's margin. `joined` is −1 in lanes that go on from the one before."""
    for at in range(row - LANES, row - (vectors + 1) * LANES, -LANES):
        v.store(cells, at, v.bitwise_and(v.next_lane(v.load(cells, at + size)), joined))


def positions(columns: int) -> NDArray[np.intp]:
    """Where in its row each column lies."""
    return np.arange(row_size(columns)).reshape(-1, LANES).T.ravel()[:columns]
