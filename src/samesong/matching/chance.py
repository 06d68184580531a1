"""What chance gives: the score's scale, and the bar that a score has to clear.

Some `traits` make tracks align well with anything. `standardise` removes that: the median unrelated
pair scores 0 and one in a hundred passes 2.5, whatever the tracks are like, so a unit is about a
standard deviation. `confirm` then weighs the best pairs' tunes. `benchmarks/calibration.py` fits
the constants.
"""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]

HIGH_SHARE, HIGH_SCORE = 0.01, 2.5
# Weights of `terms`: the strength that scores HIGH_SCORE, and how far under it the median lies.
HIGH = (0.762, 0.34, 0.1, 0.415, 0.318, 0.532)
WIDTH = (0.175, 0.108, -0.023)
TUNELESS = 0.5  # of strength, which a wholly tuneless track loses: about 1.8 of score

# Between these scores the `phrases.agreement` of a pair comes to count. Few strangers get so far.
PROMISING = 2.75, 3.25
USUAL_AGREEMENT = 2.0  # of those that do
AGREEMENT_WEIGHT = 0.22  # with more, the strangers' own tail grows
# The most that is lost, as by a path a frame off a quick tune; and gained, which clears any bar.
CONFIRMATION = -0.7, 4.0

# The exponential that the best unrelated pairs follow: the score that it gives one in a thousand,
# and how much further e times fewer get.
TAIL_START = 3.65
TAIL_SCALE = 0.4

POSSIBLE_VERSIONS = 4  # a track's best scores under the bar, which may be its own weak versions
EXCESS_PRIOR = 8  # scores at the expected level that are counted in, which steadies a small folder
EXCESS_RANGE = (-0.5, 2.0)  # a work that fills its own lists must not talk itself out of a match

# The scores of the commoner unrelated pairs are normal: some of them, and the shares above them.
_NORMAL_SCORES = np.linspace(HIGH_SCORE, -HIGH_SCORE, 101)
_NORMAL_SHARES = [NormalDist(0, HIGH_SCORE / 2.33).cdf(-score) for score in _NORMAL_SCORES]


def terms(query: Floats, reference: Floats) -> Floats:
    """For rows of traits: 1, the shorter and the longer length, and the sums of the others."""
    lengths = np.sort([query[:, 0], reference[:, 0]], axis=0)
    return np.column_stack([np.ones(len(query)), *lengths, query[:, 1:] + reference[:, 1:]])


def standardise(
    strength: Floats, terms: Floats, high: ArrayLike = HIGH, width: ArrayLike = WIDTH
) -> Floats:
    """The scores of pairs that have these strengths and terms."""
    above = strength - (terms * np.append(high, TUNELESS)).sum(axis=1)
    return np.asarray(HIGH_SCORE * (1 + above / (terms[:, :3] * np.asarray(width)).sum(axis=1)))


def confirm(scores: Floats, agreements: Floats) -> Floats:
    """Standardised scores, raised or lowered by how far the pairs' tunes agree."""
    change = np.clip(AGREEMENT_WEIGHT * (agreements - USUAL_AGREEMENT), *CONFIRMATION)
    return np.asarray(scores + np.interp(scores, PROMISING, (0, 1)) * change)


def bar(chance: ArrayLike) -> Floats:
    """The score that this share of unrelated pairs exceed."""
    return np.asarray(TAIL_START + TAIL_SCALE * np.log(1e-3 / np.asarray(chance)))


def best_of(tries: ArrayLike) -> Floats:
    """What the best of so many tries gains by luck alone."""
    return np.asarray(TAIL_SCALE * np.log(tries))


def excess(best: Floats, others: int, certain: float) -> Floats:
    """How much higher than chance each track scores with strangers: a common tune, or a hub.

    A row of `best` holds its highest scores among `others` tracks, in falling order. Those that
    reach `certain` are its versions, and the next few may be, so the rest are weighed.
    """
    versions = (best >= certain).sum(axis=-1, keepdims=True)
    ranks = np.arange(best.shape[-1]) - versions
    weighed = (ranks >= POSSIBLE_VERSIONS) & (best > -np.inf)
    shares = (ranks.clip(min=0) + 0.5) / (others - versions).clip(min=1)
    normal = np.interp(shares, _NORMAL_SHARES, _NORMAL_SCORES)
    misses = np.where(weighed, best - np.where(shares < HIGH_SHARE, bar(shares), normal), 0)
    shrunk = misses.sum(axis=-1) / (weighed.sum(axis=-1) + EXCESS_PRIOR)
    return np.asarray(np.clip(shrunk, *EXCESS_RANGE))
