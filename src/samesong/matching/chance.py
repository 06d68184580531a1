"""What chance gives: the score's scale, and the bar that a score has to clear.

Long tracks and tracks whose harmony moves slowly align well with anything. `standardise` removes
that, so that unrelated pairs score 0 ± 1 whatever they are like. `benchmarks/calibration.py` fits
the constants.
"""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.descriptors import Track
from samesong.matching.views import View

Floats = NDArray[np.floating[Any]]

# The strength of an unrelated pair: its mean and the logarithm of its deviation, over `terms`.
MEAN = (-0.445, 0.22, 0.095, 0.676, -0.269, 0.308)
SPREAD = (-2.17, 0.157, -0.017, 0.703, -0.336, -0.49)
# The traits of music. Beyond them, as for noise or a drone, the fit would be a guess.
TRAIT_RANGE = ((2.5, 0.2, -0.1, 0.45), (7.5, 0.8, 0.6, 0.95))

# One unrelated pair in a thousand passes TAIL_START, and e times fewer each TAIL_SCALE further on.
TAIL_START = 3.5
TAIL_SCALE = 0.4

POSSIBLE_VERSIONS = 4
EXCESS_PRIOR = 8  # scores at the expected level that are counted in, which steadies a small folder
EXCESS_RANGE = (-0.5, 2.0)

_VIEW = View((("hpcp", 1.0), ("melody", 0.5), ("bass", 0.4)))


def traits(track: Track) -> Floats:
    """The log of its sounding frames, how alike they are 1 and 3 apart, and how much they vary."""
    frames = _VIEW.frames(track).astype(np.float64)
    frames = frames[frames.any(axis=1)]
    if len(frames) < 4:
        return np.array(TRAIT_RANGE[0])
    varying = frames - frames.mean(axis=0)
    energy = np.einsum("ij,ij", varying, varying) + 1e-9
    alike = [np.einsum("ij,ij", varying[lag:], varying[:-lag]) / energy for lag in (1, 3)]
    variety = energy / np.einsum("ij,ij", frames, frames)
    return np.array([np.log(len(frames)), *alike, variety]).clip(*TRAIT_RANGE)


def terms(query: Floats, reference: Floats) -> Floats:
    """For rows of traits: 1, the shorter and the longer length, and the sums of the others."""
    lengths = np.sort([query[:, 0], reference[:, 0]], axis=0)
    return np.column_stack([np.ones(len(query)), *lengths, query[:, 1:] + reference[:, 1:]])


def standardise(strength: Floats, query: Floats, reference: Floats) -> Floats:
    """Deviations above the unrelated pairs that have these traits."""
    values = terms(query, reference)
    mean, spread = ((values * weights).sum(axis=1) for weights in (MEAN, SPREAD))
    return np.asarray((strength - mean) / np.exp(spread))


def bar(chance: ArrayLike) -> Floats:
    """The score that this share of unrelated pairs exceed."""
    return np.asarray(TAIL_START + TAIL_SCALE * np.log(1e-3 / np.asarray(chance)))


def best_of(tries: ArrayLike) -> Floats:
    """What the best of so many tries gains by luck alone."""
    return np.asarray(TAIL_SCALE * np.log(tries))


def excess(best: Floats, others: int, certain: float) -> float:
    """How much higher than chance a track scores with strangers: a common tune, or a hub.

    `best` holds its highest scores among `others` tracks, in falling order. Those that reach
    `certain` are its versions, and the next few may be, so the rest are weighed.
    """
    strangers = best[(best < certain) & (best > -np.inf)]
    others -= int((best >= certain).sum())
    ranks = np.arange(POSSIBLE_VERSIONS, len(strangers))
    if not len(ranks):
        return 0.0
    shares = (ranks + 0.5) / others
    normal = [-NormalDist().inv_cdf(share) for share in shares]
    expected = np.where(shares < 1e-3, bar(shares), np.multiply(normal, TAIL_START / 3.09))
    shrunk = (strangers[ranks] - expected).sum() / (len(ranks) + EXCESS_PRIOR)
    return float(np.clip(shrunk, *EXCESS_RANGE))
