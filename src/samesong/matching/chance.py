"""What chance gives: the score's scale, and the bar that a score has to clear.

Long tracks, slow harmony and few chords align well with anything. `standardise` removes that: the
median unrelated pair scores 0 and one in a hundred passes 2.5, whatever the tracks are like, so a
unit is about a standard deviation. `benchmarks/calibration.py` fits the constants.
"""

from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.descriptors import Track
from samesong.matching.views import JOINT, View

Floats = NDArray[np.floating[Any]]

HIGH_SHARE, HIGH_SCORE = 0.01, 2.5
# Weights of `terms`: the strength that scores HIGH_SCORE, and how far under it the median lies.
HIGH = (0.762, 0.34, 0.1, 0.415, 0.318, 0.532)
WIDTH = (0.175, 0.108, -0.023)
# The traits of music. Beyond them, as for noise or a drone, the fit would be a guess.
TRAIT_RANGE = ((2.5, 0.25, 0.45, -1.3), (7.5, 0.8, 0.95, -0.5))
# Speech, drums and noise are all much like their own kind. They are told from music by harmony
# that is more smeared than it is slow: by 0.14 or more, where songs stay under 0.
TUNELESS_AT = 0.15
TUNELESS = 0.5  # of strength, which a wholly tuneless track loses: about 1.8 of score

# One unrelated pair in a thousand passes TAIL_START, and e times fewer each TAIL_SCALE further on.
TAIL_START = 3.54
TAIL_SCALE = 0.45

POSSIBLE_VERSIONS = 4  # a track's best scores under the bar, which may be its own weak versions
EXCESS_PRIOR = 8  # scores at the expected level that are counted in, which steadies a small folder
EXCESS_RANGE = (-0.5, 2.0)  # a work that fills its own lists must not talk itself out of a match

_VIEW = View(JOINT)


def traits(track: Track) -> Floats:
    """Five numbers: the log of its sounding frames; how alike successive ones are; how much they
    vary; the log of how alike any two are, which is high for few chords; and how tuneless it is."""
    frames = _VIEW.frames(track).astype(np.float64)
    sounding = frames.any(axis=1)
    frames = frames[sounding]
    if len(frames) < 5:
        return np.array([*TRAIT_RANGE[0], 0.0])
    # A stack sounds if any of its frames does, so scattered sounds make a long track.
    length = np.count_nonzero(np.convolve(sounding, np.ones(5), "same"))
    varying = frames - frames.mean(axis=0)
    covariance = np.einsum("ij,ik", varying, varying)  # BLAS would leave its threads spinning
    energy = np.trace(covariance) + 1e-9
    slowness = np.einsum("ij,ij", varying[1:], varying[:-1]) / energy
    variety = energy / np.einsum("ij,ij", frames, frames)
    sameness = np.log(np.square(covariance / energy).sum() + 1e-9) / 2
    # Gliding pitch fills neighbouring semitones: the two broadest shapes around the twelve.
    shapes = np.square(np.abs(np.fft.rfft(frames[:, :12]))).sum(axis=0)
    smear = shapes[1:3].sum() / (shapes.sum() + 1e-9)
    tuneless = np.clip((smear - slowness) / TUNELESS_AT, 0, 1)
    return np.append(np.clip([np.log(length), slowness, variety, sameness], *TRAIT_RANGE), tuneless)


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
    expected = np.where(shares < HIGH_SHARE, bar(shares), np.multiply(normal, HIGH_SCORE / 2.33))
    shrunk = (strangers[ranks] - expected).sum() / (len(ranks) + EXCESS_PRIOR)
    return float(np.clip(shrunk, *EXCESS_RANGE))
