"""A rehearsal of every step of a search, so that the first real one waits for no compiler."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from samesong import descriptors, tunes
from samesong.compute import Compute
from samesong.library.library import Library
from samesong.matching.candidates import budget
from samesong.matching.candidates.embedding_index import EmbeddingIndex
from samesong.matching.candidates.entries import entries_of
from samesong.matching.candidates.shards import Shard
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.retrieval.search import search
from samesong.matching.retrieval.setlist import locate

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
    track = descriptors.describe((samples, rate), compute=compute)
    held = [Shard.of([(0, entry) for entry in entries_of([track])])]
    cascade = Cascade(
        [track], library.model, compute, EmbeddingIndex(held, np.zeros(1, int), [track])
    )
    for sound in ((samples, rate), (samples, 1.1 * rate), (spoken, rate)):
        yield
        query = descriptors.describe(sound, compute=compute, spectrogram=True)
        search(query, cascade)
    yield
    locate(query, cascade)
    yield
    if budget.needs_index(library.count()):
        library.search(replace(query, spectrogram=None))
    if library.exists:  # which loads its Whisper model, if it uses lyrics
        library.describe((samples[: 4 * rate], rate))
