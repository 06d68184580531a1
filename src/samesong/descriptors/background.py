"""The music behind speech.

Speech comes in bursts, with a dip in every band between its syllables, and the music shows through
in those dips. So each frame is replaced by a mean of the frames around it, in which the quiet ones
count for far more than the loud ones. That is done in each band separately.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors.analysis import Analyser
from samesong.descriptors.salience import Floats, moving_mean, project
from samesong.descriptors.spectrogram import BINS, Spectrogram
from samesong.descriptors.spectrum import BLOCK_FRAMES, HOP_SECONDS, Spectrum, peak_pitches
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, Track

BAND_BINS = 24  # from the middle of one band to the next: 190 Hz, or a harmonic or two of a voice
REACH = 3  # frames on each side, of two moving means in a row: together they span 0.6 s
QUIET_POWER = 3  # a frame's weight is its band's level to the power of minus this
FLOOR = 1e-4  # of the loudest band, under which a frame is no quieter for the sake of its weight

# A passage is talked over if its background is so many decibels under it, in the bands of speech.
# Most music gives 2 to 5, and speech 10 dB above the music 8 to 12.
SPEECH_DECIBELS, SPEECH_BANDS = 6.5, slice(1, 5)  # 190 to 750 Hz
PASSAGE_FRAMES = round(10 / HOP_SECONDS)

_DISTANCES = np.arange(BINS) / BAND_BINS - np.arange(BINS // BAND_BINS + 1)[:, None]
_BANDS = (1 - abs(_DISTANCES)).clip(min=0).astype(np.float32)  # (bands, BINS) triangles


def background(track: Track) -> Track | None:
    """The track as it sounds behind the speech in it.

    None if it has no `spectrogram`, or if no passage of it is talked over.
    """
    spectrogram = track.spectrogram
    if not spectrogram or spectrogram.with_speech or not talked_over(spectrogram).any():
        return None
    analyser = Analyser(DEFAULT_DESCRIPTORS, spectrogram=True)
    for magnitudes in _filtered(spectrogram):
        analyser.add(Spectrum(magnitudes, peak_pitches(magnitudes)))
    if not (heard := analyser.finish(track.duration)):
        return None
    assert heard.spectrogram is not None
    return replace(
        track,
        descriptors={**track.descriptors, **heard.descriptors},
        fingerprint=heard.fingerprint,
        envelopes=None,
        spectrogram=replace(heard.spectrogram, with_speech=spectrogram),
    )


def talked_over(spectrogram: Spectrogram) -> NDArray[np.bool_]:
    """Whether the passage around each frame comes in bursts, as speech does."""
    # Every fourth bin is enough for a band's level, and this is asked of most queries.
    sample, bands = Spectrogram(spectrogram.codes[:, ::4]), _BANDS[SPEECH_BANDS, ::4]
    blocks = range(0, len(sample.codes), BLOCK_FRAMES)
    levels = np.vstack([_levels(sample.magnitudes(n, n + BLOCK_FRAMES), bands) for n in blocks])
    weights = _weights(levels)
    behind = _around(weights * levels) / _around(weights)
    reach = min(PASSAGE_FRAMES, len(levels) // 2)  # a short track is one passage
    ratios = moving_mean(levels, reach) / moving_mean(behind, reach)
    return np.asarray(20 * np.log10(ratios).mean(axis=1) > SPEECH_DECIBELS)


def _filtered(spectrogram: Spectrogram) -> Iterator[Floats]:
    """The background's `(frames, BINS)` magnitudes, a block at a time."""
    for first in range(0, len(spectrogram.codes), BLOCK_FRAMES):
        before = min(first, 2 * REACH)
        magnitudes = spectrogram.magnitudes(first - before, first + BLOCK_FRAMES + 2 * REACH)
        weights = project(_weights(_levels(magnitudes, _BANDS)), _BANDS)
        means = _around(weights * magnitudes) / _around(weights)
        yield means[before : before + BLOCK_FRAMES]


def _levels(magnitudes: Floats, bands: Floats) -> Floats:
    levels = project(bands, magnitudes.T).T
    return np.ascontiguousarray(levels + FLOOR * levels.max())


def _weights(levels: Floats) -> Floats:
    return np.asarray((levels.mean(axis=0) / levels) ** QUIET_POWER, np.float32)


def _around(rows: Floats) -> Floats:
    return moving_mean(moving_mean(rows, REACH), REACH)
