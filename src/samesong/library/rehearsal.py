"""A rehearsal of every step of a search, so that the first real one waits for no compiler."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from samesong import descriptors, tunes
from samesong.compute import Compute
from samesong.library.library import Library
from samesong.matching.candidates import budget

SECONDS = 20  # of the synthesised tune
BURSTS = 3  # a second, of the noise that stands in for speech


def rehearse(library: Library) -> Iterator[None]:
    """Load or compile the kernels, and open the library's index. It yields between the steps.

    Nothing is added to the library.
    """
    compute = Compute(1, "cpu")
    samples, rate = tunes.perform("greensleeves", seconds=SECONDS)
    is_loud = np.sin(np.arange(len(samples)) * 2 * np.pi * BURSTS / rate) > 0
    spoken = samples + is_loud * np.random.default_rng(0).normal(size=len(samples))
    with tempfile.TemporaryDirectory() as folder:
        scratch = Library(folder, lyrics=False, compute=compute)
        scratch.add(tunes.write_wav(Path(folder, "tune.wav"), samples, rate))
        yield
        for sound in ((samples, rate), (samples, 1.1 * rate), (spoken, rate)):
            query = descriptors.describe(sound, compute=compute, spectrogram=True)
            scratch.search(query)
            yield
        scratch.locate(query)
    yield
    if budget.needs_index(library.count()):
        library.search(replace(query, spectrogram=None))
    if library.exists:  # which loads its Whisper model, if it uses lyrics
        library.describe((samples[: 4 * rate], rate))
