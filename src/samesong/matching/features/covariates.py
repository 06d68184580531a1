"""Covariates: the properties of one track that make it align well with unrelated music.

A long track, slow harmony and few chords all raise an alignment's score by chance. The null model
predicts from these what an unrelated pair would score.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import Track
from samesong.matching.tracks.moments import moments
from samesong.matching.views import View

Floats = NDArray[np.float32]

# A track's covariates, in order:
#   0      the logarithm of the number of frames that have sound or are next to it
#   1      slowness: the correlation between successive frames
#   2      variety: the share of the frames' energy that varies around their mean
#   3      sameness: the logarithm of how alike any two frames are, which is high for few chords
#   4-8    the shares of the whitened frames' energy in Fourier components 1 to 5 of the pitch class
#   9-13   the whitened frames' autocorrelation at each of `LAGS`
#   14     the sameness of the whitened frames, which is high if the descriptors repeat each other
#   15     tunelessness, from 0 for music to 1 for speech, drums or noise
LENGTH, TUNELESSNESS = 0, 15
LAGS = (1, 2, 4, 8, 16)  # frames

STACK = 5  # frames; a track with fewer that sound cannot be measured

# A gliding pitch spreads over neighbouring semitones. That smear is the share of the chroma's
# energy in the two lowest Fourier components around the circle of twelve pitch classes.
_INTERVALS = np.arange(12) - np.arange(12)[:, None]
_COMPONENTS = np.cos(np.pi / 6 * np.arange(7)[:, None, None] * _INTERVALS)
_LOW_COMPONENTS, _ALL_COMPONENTS = _COMPONENTS[1:3].sum(axis=0), _COMPONENTS.sum(axis=0)


@dataclass(frozen=True)
class CovariateSettings:
    """How covariates are measured.

    Attributes
    ----------
    view
        The frames that are measured.
    tuneless_at
        By how much the smear must exceed the slowness for a track to be wholly tuneless. In whole
        songs it never does; in speech, drums and noise it does, most often by 0.14 or more.
    """

    view: View
    tuneless_at: float


def covariates(track: Track, whitened: Floats, settings: CovariateSettings) -> Floats:
    """A track's covariates, as listed above, given its `whitened` frames at its own tempo."""
    frames = settings.view.frames(track)
    sounding = np.einsum("fd,fd->f", frames, frames) > 0
    frames = frames if sounding.all() else frames[sounding]
    if len(frames) < STACK:
        return np.zeros(TUNELESSNESS + 1, np.float32)
    # The plot stacks about `STACK` frames, and a stack has sound if any of its frames does. So
    # scattered sounds count for more length than their own frames.
    length = np.count_nonzero(np.convolve(sounding, np.ones(STACK), "same"))
    mean = np.einsum("fd->d", frames) / np.float32(len(frames))
    covariance, (successive,) = moments(frames - mean, (1,))
    products = covariance + len(frames) * np.outer(mean, mean)
    energy = np.trace(covariance) + 1e-9
    slowness, variety = successive / energy, energy / np.trace(products)
    sameness = np.log(np.square(covariance / energy).sum() + 1e-9) / 2
    harmony = products[:12, :12]
    smear = (harmony * _LOW_COMPONENTS).sum() / ((harmony * _ALL_COMPONENTS).sum() + 1e-9)
    tunelessness = min(max((smear - slowness) / settings.tuneless_at, 0), 1)
    # Chroma alone comes from another tool, in which music too may be smeared.
    tunelessness *= "hpcp" in settings.view.descriptors and len(settings.view.descriptors) > 1
    measured = [np.log(length), slowness, variety, sameness, *_spectra(whitened), tunelessness]
    return np.array(measured, np.float32)


def _spectra(frames: Floats) -> NDArray[np.float64]:
    """How the energy of `(frames, dimensions)` is spread over pitch intervals, and over time."""
    units = frames / (np.sqrt(np.einsum("fd,fd->f", frames, frames))[:, None] + np.float32(1e-6))
    (products, lagged), count = moments(units, LAGS), units.shape[1] // 12
    energy = np.trace(products) + 1e-6
    pitches = np.einsum("aiaj->ij", products.reshape(count, 12, count, 12))
    components = np.einsum("ij,kij", pitches, _COMPONENTS[1:6]) / 6
    sameness = np.log(np.square(products / energy).sum() + 1e-9) / 2
    return np.concatenate([components / energy, lagged / energy, [sameness]])
