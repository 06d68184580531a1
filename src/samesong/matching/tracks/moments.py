"""Second moments of a sequence of frames."""

import numpy as np
from numpy.typing import NDArray

from samesong.jit import summing_kernel

Floats = NDArray[np.float32]


def moments(
    frames: Floats, lags: tuple[int, ...] = (1, 2)
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sums over `(frames, dimensions)` values, which give covariances and autocorrelations.

    Returns
    -------
    products : (dimensions, dimensions)
        The sum of each frame's outer product with itself.
    lagged : (lags,)
        The sums of the dot products between frames that lie so many apart.
    """
    products, lagged = np.empty((frames.shape[1], frames.shape[1])), np.zeros(len(lags))
    _add_moments(np.ascontiguousarray(frames.T), np.array(lags, np.int64), products, lagged)
    return products, lagged


@summing_kernel  # a matrix product would do, but BLAS leaves its threads spinning afterwards
def _add_moments(
    rows: Floats,
    lags: NDArray[np.int64],
    products: NDArray[np.float64],
    lagged: NDArray[np.float64],
) -> None:
    """Fill in the results of `moments`, given the frames as `(dimensions, frames)`."""
    for d in range(len(rows)):
        row = rows[d]  # Numba knows an indexed row to be contiguous, but not an iterated one
        for e in range(d + 1):
            total = np.float32(0)
            for at in range(len(row)):
                total += row[at] * rows[e, at]
            products[d, e] = products[e, d] = total
        for lag in range(len(lagged)):
            total, later = np.float32(0), row[lags[lag] :]
            for at in range(len(later)):
                total += row[at] * later[at]
            lagged[lag] += total
