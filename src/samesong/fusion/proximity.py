"""Mutual proximity: the paper's equation 13, which removes hubs."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.fusion.matrices import Matrix, blocks, checked
from samesong.fusion.sparse import Sparse, transposed
from samesong.jit import lean_kernel

TILE_ROWS = 192  # a larger tile walks each row less often, and holds more sets at once


def mutual_proximity(scores: ArrayLike) -> NDArray[np.float64]:
    """MP(x, y) = |{j : s_xj < s_xy and s_yj < s_yx}| / n, for `(n, n)` scores s (equation 13).

    The count is exact. Each set {j : s_xj < s_xy} is a prefix of row x in rising order, so one walk
    along the row gives all its sets as bits, and an intersection takes n / 64 operations.
    """
    matrix = checked(scores, "scores", signed=True)
    if isinstance(matrix, Sparse):
        return _among_listed(matrix)
    count = len(matrix)
    order, below = _rank(matrix)
    proximity = np.empty((count, count))
    tile, words = min(TILE_ROWS, count), -(-count // 64)
    everyone = np.packbits(np.arange(64 * words) < count, bitorder="little").view("<u8")
    forward, backward = np.empty((2, tile, tile, words), np.uint64)
    for index, rows in enumerate(tiles := list(blocks(count, tile))):
        for columns in tiles[index:]:
            there, back = below[rows, columns].copy(), below[columns, rows].copy()
            for sets, owners, sizes in ((forward, rows, there), (backward, columns, back)):
                by_size = sizes.argsort(axis=1, kind="stable")
                _prefix_sets(order[owners], sizes, by_size, everyone, everyone.copy(), sets)
            shared = np.minimum(there, back.T, order="C")
            _count_shared(forward, backward, shared)
            proximity[rows, columns] = shared / count
            proximity[columns, rows] = proximity[rows, columns].T
    return proximity


def _among_listed(scores: Sparse) -> NDArray[np.float64]:
    """The tracks left out of both rows are below in both, so count those that are not."""
    count, values, columns = len(scores), np.asarray(scores), scores.columns
    back, proximity = transposed(scores), np.empty_like(scores, np.float64)
    for rows in blocks(count):
        ours = values[rows, None] >= values[rows, :, None]  # [x, y, j]
        theirs = values[columns[rows]] >= back[rows, :, None]
        listed = np.concatenate(
            [np.where(ours, columns[rows, None], -1), np.where(theirs, columns[columns[rows]], -1)],
            axis=2,
        )
        above = np.count_nonzero(np.diff(np.sort(listed), prepend=-1), axis=2)
        proximity[rows] = (count - above) / count * ((values[rows] > 0) & (back[rows] > 0))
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


@lean_kernel
def _prefix_sets(
    order: NDArray[np.uint16],
    sizes: NDArray[np.uint16],
    by_size: NDArray[np.intp],
    everyone: NDArray[np.uint64],
    running: NDArray[np.uint64],
    sets: NDArray[np.uint64],
) -> None:
    """Set `sets[x, y]` to the bits of the first `sizes[x, y]` tracks of `order[x]`, if any.

    It works down from the largest set, so it never visits the zeros that fill a diffused row.
    """
    for x in range(sizes.shape[0]):
        for word in range(len(running)):
            running[word] = everyone[word]
        left = order.shape[1]
        for place in range(sizes.shape[1] - 1, -1, -1):
            y = by_size[x, place]
            if sizes[x, y] == 0:
                break
            while left > sizes[x, y]:
                left -= 1
                track = np.uint64(order[x, left])
                running[track >> np.uint64(6)] ^= np.uint64(1) << (track & np.uint64(63))
            for word in range(len(running)):
                sets[x, y, word] = running[word]


@lean_kernel
def _count_shared(
    forward: NDArray[np.uint64], backward: NDArray[np.uint64], shared: NDArray[np.uint16]
) -> None:
    """Where `shared[x, y]` is not zero, count the bits in `forward[x, y]` and `backward[y, x]`."""
    for x in range(shared.shape[0]):
        for y in range(shared.shape[1]):
            if shared[x, y]:
                total = 0
                for word in range(forward.shape[2]):
                    bits = forward[x, y, word] & backward[y, x, word]
                    while bits:  # LLVM turns this loop into one population count
                        bits &= bits - np.uint64(1)
                        total += 1
                shared[x, y] = total
