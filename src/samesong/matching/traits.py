"""What makes a track align well with anything: length, slow harmony and few chords."""

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import Track
from samesong.jit import summing_kernel
from samesong.matching.views import JOINT, View

Floats = NDArray[np.float32]

# The traits of music. Beyond them, as for noise or a drone, a fit would be a guess.
RANGE = ((2.5, 0.25, 0.45, -1.3), (7.5, 0.8, 0.95, -0.5))
# Speech, drums and noise are all much like their own kind. They are told from music by harmony
# that is more smeared than it is slow: by 0.14 or more, where songs stay under 0.
TUNELESS_AT = 0.15

_VIEW = View(JOINT)
# Gliding pitch fills neighbouring semitones: the two broadest waves around the twelve.
_INTERVALS = np.arange(12) - np.arange(12)[:, None]
_BROAD, _ALL_WAVES = (
    sum(np.cos(np.pi / 6 * wave * _INTERVALS) for wave in waves) for waves in ((1, 2), range(7))
)


def traits(track: Track) -> NDArray[np.float64]:
    """Five numbers: the log of its sounding frames; how alike successive ones are; how much they
    vary; the log of how alike any two are, which is high for few chords; and how tuneless it is."""
    frames = _VIEW.frames(track)
    sounding = frames.any(axis=1)
    frames = frames[sounding]
    if len(frames) < 5:
        return np.array([*RANGE[0], 0.0])
    # A stack sounds if any of its frames does, so scattered sounds make a long track.
    length = np.count_nonzero(np.convolve(sounding, np.ones(5), "same"))
    mean = frames.mean(axis=0)
    covariance, (successive, _) = moments(frames - mean)
    products = covariance + len(frames) * np.outer(mean, mean)
    energy = np.trace(covariance) + 1e-9
    slowness, variety = successive / energy, energy / np.trace(products)
    sameness = np.log(np.square(covariance / energy).sum() + 1e-9) / 2
    harmony = products[:12, :12]
    smear = (harmony * _BROAD).sum() / ((harmony * _ALL_WAVES).sum() + 1e-9)
    tuneless = np.clip((smear - slowness) / TUNELESS_AT, 0, 1)
    return np.append(np.clip([np.log(length), slowness, variety, sameness], *RANGE), tuneless)


def moments(frames: Floats) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sums over the frames: of their outer products, and of dot products 1 and 2 frames apart."""
    products, lagged = np.empty((frames.shape[1], frames.shape[1])), np.zeros(2)
    _add_moments(np.ascontiguousarray(frames.T), products, lagged)
    return products, lagged


@summing_kernel  # BLAS would leave its threads spinning
def _add_moments(rows: Floats, products: NDArray[np.float64], lagged: NDArray[np.float64]) -> None:
    for d in range(len(rows)):
        row = rows[d]  # unlike one that iteration gives, it is known to be contiguous
        for e in range(d + 1):
            total = np.float32(0)
            for at in range(len(row)):
                total += row[at] * rows[e, at]
            products[d, e] = products[e, d] = total
        for lag in range(len(lagged)):
            total, later = np.float32(0), row[lag + 1 :]
            for at in range(len(later)):
                total += row[at] * later[at]
            lagged[lag] += total
