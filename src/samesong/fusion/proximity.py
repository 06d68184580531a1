"""Mutual proximity: the paper's equation 13, which removes hubs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.fusion.matrices import Matrix, blocks, checked
from samesong.jit import kernel

TILE_ROWS = 192  # a larger tile walks each row less often, and holds more sets at once


def mutual_proximity(scores: ArrayLike) -> NDArray[np.float64]:
    """MP(x, y) = |{j : s_xj < s_xy and s_yj < s_yx}| / n, for `(n, n)` scores s (equation 13).

    The count is exact. Each set {j : s_xj < s_xy} is a prefix of row x in rising order, so one walk
    along the row gives all its sets as bits, and an intersection takes n / 64 operations.
    """
    matrix = checked(scores, "scores", signed=True)
    count = len(matrix)
    order, below = _rank(matrix)
    proximity = np.empty((count, count))
    tile = min(TILE_ROWS, count)
    forward, backward = np.empty((2, tile, tile, -(-count // 64)), np.uint64)
    shared = np.empty((tile, tile), np.int64)
    for index, rows in enumerate(tiles := list(blocks(count, tile))):
        for columns in tiles[index:]:
            for sets, here, there in ((forward, rows, columns), (backward, columns, rows)):
                sizes = np.ascontiguousarray(below[here, there])
                running = np.empty_like(sets[0, 0])
                _prefix_sets(order[here], sizes, sizes.argsort(axis=1), running, sets)
            height, width = rows.stop - rows.start, columns.stop - columns.start
            _count_shared(forward, backward, height, width, shared)
            proximity[rows, columns] = shared[:height, :width] / count
            proximity[columns, rows] = proximity[rows, columns].T
    return proximity


def _rank(scores: Matrix) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """Each row's columns in rising order, and for each score how many in its row are lower."""
    count = len(scores)
    order, below = np.empty((2, count, count), np.promote_types("u2", np.min_scalar_type(count)))
    for rows in blocks(count):
        order[rows] = rising = scores[rows].argsort(axis=1)
        ranked = np.take_along_axis(scores[rows], rising, axis=1)
        lower = np.zeros(rising.shape, below.dtype)
        lower[:, 1:] = (ranked[:, 1:] > ranked[:, :-1]) * np.arange(1, count, dtype=below.dtype)
        np.put_along_axis(below[rows], rising, np.maximum.accumulate(lower, axis=1), axis=1)
    return order, below


@kernel
def _prefix_sets(
    order: NDArray[np.uint16],
    sizes: NDArray[np.uint16],
    by_size: NDArray[np.intp],
    running: NDArray[np.uint64],
    sets: NDArray[np.uint64],
) -> None:
    """Set `sets[x, y]` to the bits of the first `sizes[x, y]` tracks of `order[x]`."""
    for x in range(sizes.shape[0]):
        for word in range(len(running)):
            running[word] = 0
        taken = 0
        for place in range(sizes.shape[1]):
            y = by_size[x, place]
            while taken < sizes[x, y]:
                track = np.uint64(order[x, taken])
                running[track >> np.uint64(6)] |= np.uint64(1) << (track & np.uint64(63))
                taken += 1
            for word in range(len(running)):
                sets[x, y, word] = running[word]


@kernel
def _count_shared(
    forward: NDArray[np.uint64],
    backward: NDArray[np.uint64],
    height: int,
    width: int,
    shared: NDArray[np.int64],
) -> None:
    """Count the bits in both `forward[x, y]` and `backward[y, x]`."""
    for x in range(height):
        for y in range(width):
            total = 0
            for word in range(forward.shape[2]):
                bits = forward[x, y, word] & backward[y, x, word]
                while bits:  # LLVM turns this loop into one population count
                    bits &= bits - np.uint64(1)
                    total += 1
            shared[x, y] = total
