"""One pass over a recording that makes all of its descriptors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.audio import Audio, Source
from samesong.audio.stream import warn
from samesong.compute import Compute
from samesong.descriptors import chroma, registry
from samesong.descriptors.envelopes import EnvelopeFollower
from samesong.descriptors.fingerprint import Fingerprinter
from samesong.descriptors.spectrogram import Spectrogram, encode
from samesong.descriptors.spectrum import Spectrum, spectra
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, Track
from samesong.errors import AudioError
from samesong.lyrics import Lyrics, listener_for

MIN_SECONDS = 3
SILENT_TRACK = 5e-6  # -106 dB of full scale: just above the peaks of 16-bit dither
SILENT_STEP = 1e-3  # a step counts as silent when it is 60 dB below the track's loud steps


def describe(
    source: Source,
    *,
    descriptors: Sequence[str] = DEFAULT_DESCRIPTORS,
    lyrics: Lyrics = False,
    compute: Compute | None = None,
    spectrogram: bool = False,
) -> Track:
    """Analyse one recording.

    Parameters
    ----------
    source
        The path of an audio or video file, or a `(samples, sample_rate)` pair.
    descriptors
        The names of the descriptors to compute: "hpcp", "melody", "bass", "cochlear", "beat", or
        any added with `register`.
    lyrics
        Whether to transcribe the lyrics too: True for the default Whisper model, or the name or
        folder of another.
    compute
        Where the work runs, transcription included. With more than one thread, the file is decoded
        on one core and analysed on another.
    spectrogram
        Whether to keep the spectrogram too, at 1 MB a minute. A query needs it to be recognised as
        a master at another pitch, or behind speech.

    Returns
    -------
    Track
        The descriptors, fingerprint and metadata. Damage to the file is logged as a warning and
        recorded in `Track.warning`.

    Raises
    ------
    AudioError
        If the recording cannot be decoded, is silent, or lasts under 3 seconds.
    """
    listener = listener_for(lyrics, compute)
    audio = Audio(source, overlap=(compute or Compute()).cores > 1)
    track = analyse(audio, descriptors, spectrogram=spectrogram)
    warn(audio.name, track.warning)
    return replace(track, words=listener.hear(source, track.duration)) if listener else track


def attempt(audio: Audio, descriptors: Sequence[str]) -> Track | AudioError:
    """Like `analyse`, but return an `AudioError` instead of raising it, so a batch can continue."""
    try:
        return analyse(audio, descriptors)
    except AudioError as error:
        return AudioError(error.path, error.reason)  # without the traceback, which holds arrays


def analyse(audio: Audio, descriptors: Sequence[str], *, spectrogram: bool = False) -> Track:
    """Compute a `Track` without lyrics. Any warning is stored in the track and not logged."""
    analyser, follower = Analyser(descriptors, spectrogram=spectrogram), EnvelopeFollower()
    for spectrum in spectra(audio):
        analyser.add(spectrum)
        follower.add(spectrum)
    if audio.duration < MIN_SECONDS:
        raise audio.refusal(f"too short: under {MIN_SECONDS} seconds")
    if not (track := analyser.finish(audio.duration)):
        raise audio.refusal("silent")
    assert audio.quality is not None
    envelopes = follower.finish(audio.treble, audio.quality.spectrum)
    return replace(
        track, tags=audio.tags, warning=audio.warning, envelopes=envelopes, quality=audio.quality
    )


class Analyser:
    """Accumulates descriptors and a fingerprint: `add` each `Spectrum` in order, then `finish`."""

    def __init__(self, descriptors: Sequence[str], *, spectrogram: bool) -> None:
        # HPCP is always computed, since the tuning of every descriptor is estimated from it.
        self._profiles = {name: registry.start(name) for name in ("hpcp", *descriptors)}
        self._names, self._fingerprinter = descriptors, Fingerprinter()
        self._peaks: list[NDArray[np.floating[Any]]] = []
        self._codes: list[NDArray[np.uint8]] | None = [] if spectrogram else None

    def add(self, spectrum: Spectrum) -> None:
        audible = spectrum.magnitudes[:, 3:]  # skip the lowest bins, which hold any DC offset
        self._peaks.append(chroma.by_step(audible.max(axis=1)) / chroma.STEP_HOPS)
        self._fingerprinter.add(spectrum)
        for profile in self._profiles.values():
            profile.add(spectrum)
        if self._codes is not None:
            self._codes.append(encode(spectrum.magnitudes))

    def finish(self, duration: float) -> Track | None:
        """None if the sound is silent."""
        levels = np.concatenate(self._peaks, dtype=np.float32)
        loud = chroma.loud(levels)
        sounding = levels > SILENT_STEP * loud
        if loud < SILENT_TRACK or sounding.sum() * chroma.STEP_SECONDS < 1:
            return None
        tuning = chroma.tuning(self._profiles["hpcp"].folded() * sounding[:, None])
        conditions = chroma.Conditions(tuning, sounding)
        return Track(
            {name: self._profiles[name].finish(conditions) for name in self._names},
            duration,
            fingerprint=self._fingerprinter.finish(),
            spectrogram=Spectrogram(np.concatenate(self._codes)) if self._codes else None,
        )
