"""One pass over a recording that makes all of its descriptors."""

import logging
from collections.abc import Sequence

import numpy as np

from samesong.audio import Audio, Source
from samesong.descriptors import chroma, registry
from samesong.descriptors.fingerprint import Fingerprinter
from samesong.descriptors.spectrum import Floats, spectra
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, Track
from samesong.errors import AudioError

MIN_SECONDS = 3


def describe(source: Source, *, descriptors: Sequence[str] = DEFAULT_DESCRIPTORS) -> Track:
    """Analyse a file or a `(samples, sample_rate)` pair. Raises `AudioError` if it is no use."""
    audio = Audio(source)
    saliences = {name: registry.lookup(name) for name in ("hpcp", *descriptors)}
    parts: dict[str, list[Floats]] = {name: [] for name in saliences}
    fingerprinter = Fingerprinter()
    for spectrum in spectra(audio):
        fingerprinter.add(spectrum)
        for name, salience in saliences.items():
            parts[name].append(chroma.fold(salience(spectrum)))
    if audio.duration < MIN_SECONDS:
        raise AudioError(audio.name, f"too short: under {MIN_SECONDS} seconds")
    profiles = {name: np.concatenate(blocks) for name, blocks in parts.items()}
    if not profiles["hpcp"].any():
        raise AudioError(audio.name, "silent")
    tuning = chroma.tuning(profiles["hpcp"])
    if audio.warning:
        logging.getLogger("samesong").warning("%s: %s", audio.name, audio.warning)
    found = {name: chroma.chromagram(profiles[name], tuning) for name in descriptors}
    return Track(
        found,
        audio.duration,
        tags=audio.tags,
        warning=audio.warning,
        fingerprint=fingerprinter.finish(),
    )
