"""Any source to mono blocks at one rate, in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.audio.decoder import CHUNK_SAMPLES, Chunk, open_file
from samesong.errors import AudioError

RATE = 16_000
MAX_HOURS = 12

Source = str | bytes | os.PathLike[str] | tuple[ArrayLike, float]


class Audio:
    """A path or a `(samples, sample_rate)` pair. Iterate for mono float32 blocks at `RATE`.

    Iterating raises `AudioError`. It fills in `tags` (artist and title) with the first block,
    and `duration` in seconds and `warning`, which tells of damage, with the last.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self.name = "samples" if isinstance(source, tuple) else os.fsdecode(source)
        self.tags: dict[str, str] = {}
        self.duration = 0.0
        self.warning: str | None = None

    def __iter__(self) -> Iterator[NDArray[np.float32]]:
        length = 0
        for rate, chunks in groupby(self._chunks(), lambda chunk: chunk[1]):
            for block in _resample((self._mono(samples) for samples, _ in chunks), rate):
                length += len(block)
                self.duration = length / RATE
                if self.duration >= MAX_HOURS * 3600:
                    raise AudioError(self.name, f"too long: the limit is {MAX_HOURS} hours")
                yield block

    def _chunks(self) -> Iterator[Chunk]:
        if isinstance(self._source, tuple):
            samples = np.atleast_2d(np.asarray(self._source[0], np.float32))
            samples = samples.T if len(samples) > samples.shape[1] else samples
            for start in range(0, samples.shape[1], CHUNK_SAMPLES):
                yield samples[:, start : start + CHUNK_SAMPLES], round(self._source[1])
            return
        with open_file(self.name) as decoder:
            self.tags = decoder.tags()
            yield from decoder.chunks()
            if decoder.damaged:
                self.warning = "damaged: only the sound parts were used"

    def _mono(self, channels: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.nan_to_num(sum(channels) / np.float32(len(channels)), posinf=0, neginf=0)


def _resample(blocks: Iterable[NDArray[np.float32]], rate: int) -> Iterator[NDArray[np.float32]]:
    if rate == RATE:
        yield from blocks
        return
    resampler = av.AudioResampler("flt", "mono", RATE)
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block[None], format="flt", layout="mono")
        frame.sample_rate = rate
        yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
    yield from (out.to_ndarray()[0] for out in resampler.resample(None))
