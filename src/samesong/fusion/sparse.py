"""A matrix that keeps a few entries of each row. Every stage takes one in place of a square one.

The stages reach entries through the functions here, so their formulas serve both kinds.
"""

from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from samesong.errors import InputError

Array = NDArray[Any]


class Sparse(np.ndarray[Any, Any]):
    """`(n, k)` values: entry `[q, i]` relates track q to track `columns[q, i]`.

    A row begins with its own track and names none twice. The pairs left out count as unrelated,
    and stay out of every result. Arithmetic keeps the `columns`.
    """

    columns: NDArray[np.int64]

    def __new__(cls, values: ArrayLike, columns: ArrayLike) -> Self:
        matrix, tracks = np.asarray(values).view(cls), np.asarray(columns)
        if not (
            tracks.ndim == 2
            and tracks.shape == matrix.shape
            and tracks.dtype.kind in "iu"
            and tracks.shape[1] >= 2
            and np.array_equal(tracks[:, 0], np.arange(len(tracks)))
            and 0 <= tracks.min() <= tracks.max() < len(tracks)
            and np.diff(np.sort(tracks)).all()
        ):
            raise InputError(
                "columns must have the shape of the values, and give for each row "
                "its own number and then those of one or more different rows"
            )
        matrix.columns = tracks.astype(np.int64, copy=False)
        return matrix

    def __array_finalize__(self, source: Any) -> None:
        if isinstance(source, Sparse):
            self.columns = source.columns

    def __reduce__(self) -> tuple[Any, ...]:
        make, arguments, state = cast(tuple[Any, ...], super().__reduce__())
        return make, arguments, (state, self.columns)

    def __setstate__(self, state: Any) -> None:
        values, self.columns = state
        super().__setstate__(values)

    def to_scipy(self) -> csr_array:
        count, width = self.shape
        parts = np.ravel(np.asarray(self)), self.columns.ravel(), np.arange(count + 1) * width
        return csr_array(parts, shape=(count, count))


def partners(matrix: Array, rows: slice) -> NDArray[np.int64]:
    """The track that each entry of some rows refers to."""
    if isinstance(matrix, Sparse):
        return matrix.columns[rows]
    return np.broadcast_to(np.arange(len(matrix)), matrix[rows].shape)


def own_places(matrix: Array, rows: slice = slice(None)) -> tuple[Array, Array]:
    """An index into some rows, of each track's entry for itself."""
    tracks = np.arange(*rows.indices(len(matrix)))
    return np.arange(len(tracks)), tracks * (not isinstance(matrix, Sparse))


def entries(source: csr_array, matrix: Array, rows: slice) -> Array:
    """What some rows of `matrix` would hold of `source`, which has just those rows."""
    if isinstance(matrix, Sparse):
        return np.asarray(
            source[np.arange(source.shape[0])[:, None], matrix.columns[rows]].toarray()
        )
    return np.asarray(source.toarray())


def transposed(matrix: Sparse) -> Array:
    """For each entry `[q, p]`, that for `[p, q]`, or 0 where it is left out."""
    return entries(matrix.to_scipy().T.tocsr(), matrix, slice(None))
