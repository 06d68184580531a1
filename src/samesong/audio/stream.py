"""Any source to mono blocks at one rate, in bounded memory."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Real

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.audio import container
from samesong.audio.decoder import CHUNK_SAMPLES, Chunk, Decoder
from samesong.errors import AudioError, InputError

RATE = 16_000
MAX_HOURS = 12
MIN_RATE, MAX_RATE = 4_000, 768_000
MAX_CHANNELS = 64
MAX_SAMPLE = 2.0**32  # anything larger is damage, even in an array on the scale of 32-bit integers
OPPOSITE = -0.8  # the correlation below which a channel is taken to be wired the wrong way
BASS_HERTZ = 100  # where that correlation is measured

_DAMAGED = "damaged or cut off: what could be decoded was used"

Source = str | bytes | os.PathLike[str] | tuple[ArrayLike, float]
Samples = NDArray[np.float32]


class Audio:
    """A path or a `(samples, sample_rate)` pair. Iterate for mono float32 blocks at `RATE`.

    Iterating may raise `AudioError`. By its end, `tags` holds the file's artist and title,
    `duration` its length in seconds, and `warning` a line on its damage, if there is any.
    """

    def __init__(self, source: Source) -> None:
        if not isinstance(source, str | bytes | os.PathLike | tuple):
            raise InputError(
                f"audio must be a path or (samples, sample_rate), not {type(source).__name__}"
            )
        self._source = source
        self.name = "samples" if isinstance(source, tuple) else os.fsdecode(source)
        self.tags: dict[str, str] = {}
        self.duration = 0.0
        self.warning: str | None = None

    def __iter__(self) -> Iterator[Samples]:
        length = 0
        for rate, run in groupby(self.chunks(), lambda chunk: chunk[1]):
            if not MIN_RATE <= rate <= MAX_RATE:
                raise AudioError(
                    self.name, f"the sample rate is {rate} Hz, not {MIN_RATE} to {MAX_RATE}"
                )
            for block in _resample(_mix((chunk for chunk, _ in run), rate), rate):
                length += len(block)
                self.duration = length / RATE
                if self.duration >= MAX_HOURS * 3600:
                    raise self._too_long()
                yield block

    def chunks(self) -> Iterator[Chunk]:
        """The sound at its own rate, with all of its channels."""
        chunks = self._array(self._source) if isinstance(self._source, tuple) else self._file()
        return ((self._mend(samples), rate) for samples, rate in chunks)

    def _file(self) -> Iterator[Chunk]:
        empty = True
        with container.opened(self.name) as links:
            if container.lasts(links[0], MAX_HOURS * 3600):
                raise self._too_long()
            for link in links:
                try:
                    file = link.open()
                except av.FFmpegError:  # not the first link, which `lasts` has opened
                    self.warning = _DAMAGED
                    continue
                with file:
                    self.tags = self.tags or container.tags(file)
                    decoder = Decoder(file)
                    for chunk in decoder:
                        empty = False
                        yield chunk
                if decoder.damaged or link.cut_off:
                    self.warning = _DAMAGED
        if empty:
            raise AudioError(self.name, "no sound could be decoded")

    def _array(self, source: tuple[ArrayLike, float]) -> Iterator[Chunk]:
        if len(source) != 2 or not isinstance(source[1], Real) or not np.isfinite(source[1]):
            raise InputError("audio in memory must be a pair of samples and their sample rate")
        samples, rate = np.atleast_2d(source[0]), round(source[1])
        if samples.ndim > 2 or samples.dtype.kind not in "fiu" or min(samples.shape) > MAX_CHANNELS:
            raise InputError(
                "samples must be real numbers shaped (length,), (length, channels) or "
                f"(channels, length), not {samples.dtype} shaped {np.shape(source[0])}"
            )
        channels = samples.T if samples.shape[0] > samples.shape[1] > 0 else samples
        if channels.shape[1] >= MAX_HOURS * 3600 * rate > 0:
            raise self._too_long()
        for start in range(0, channels.shape[1], CHUNK_SAMPLES):
            yield channels[:, start : start + CHUNK_SAMPLES].astype(np.float32, "C"), rate

    def _mend(self, samples: Samples) -> Samples:
        if samples.min() > -MAX_SAMPLE and samples.max() < MAX_SAMPLE:  # false of NaN too
            return samples
        self.warning = "damaged: some samples are not numbers, and were taken as silence"
        return np.where(np.abs(samples) < MAX_SAMPLE, samples, np.float32(0))

    def _too_long(self) -> AudioError:
        return AudioError(self.name, f"too long: the limit is {MAX_HOURS} hours")


def _mix(chunks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    """The mean of `(channels, length)` chunks, after inverting channels that oppose the loudest.

    The bass of all that has been heard decides: stereo effects leave it in phase, and a sum over
    the whole stream does not waver.
    """
    span = rate // (2 * BASS_HERTZ)
    products = np.zeros((1, 1))
    for channels in chunks:
        count, length = channels.shape
        if count == 1:
            yield channels[0]
            continue
        spans = channels[:, : length - length % span].reshape(count, -1, span)
        bass = np.diff(np.einsum("csk->cs", spans)).astype(np.float64)
        products = np.einsum("as,bs->ab", bass, bass) + (products if len(products) == count else 0)
        energies = products.diagonal()
        inverted = products[energies.argmax()] < OPPOSITE * np.sqrt(energies.max() * energies)
        yield np.einsum("c,cs->s", np.where(inverted, -1, 1).astype(np.float32) / count, channels)


def _resample(blocks: Iterable[Samples], rate: int) -> Iterator[Samples]:
    if rate == RATE:
        yield from blocks
        return
    # Half the usual filter: what it lets alias lies above the 6 kHz that descriptors listen to.
    resampler = av.AudioResampler("fltp", "mono", RATE, options={"filter_size": "16"})
    for block in blocks:
        frame = av.AudioFrame.from_ndarray(block[None], format="fltp", layout="mono")
        frame.sample_rate = rate
        yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
    yield from (out.to_ndarray()[0] for out in resampler.resample(None))
