"""Any source to mono blocks at one rate, in bounded memory."""

import logging
from collections.abc import Iterable, Iterator
from itertools import groupby
from numbers import Real

import av
import numpy as np
from numpy.typing import ArrayLike

from samesong.audio import RATE, Source, container, mono, path_name
from samesong.audio.ahead import ahead
from samesong.audio.decoder import CHUNK_SAMPLES, UNDECODABLE, Chunk, Decoder, Samples
from samesong.audio.encoding import encoding_of
from samesong.audio.quality import Encoding, Quality, QualityMeter
from samesong.audio.treble import TrebleMeter
from samesong.errors import AudioError, InputError

MAX_HOURS = 12
MIN_RATE, MAX_RATE = 4_000, 6_144_000  # FFmpeg gives DSD1024 at up to 6.144 MHz
MAX_CHANNELS = 64
LOOKAHEAD = 6  # chunks: more than the 15 seconds of sound that analysis takes at a time
MAX_SAMPLE = 2.0**32  # anything larger is damage, even in an array on the scale of 32-bit integers

_DAMAGED = "damaged or cut off: what could be decoded was used"
_NOT_NUMBERS = "damaged: some samples are not numbers, and were taken as silence"

# glibc hands back free memory beyond twice the largest block that was ever freed, so each chunk
# would fault its pages in again. Freeing one large block, never touched, raises that limit.
np.empty(1 << 23, np.uint8)


class Audio:
    """A path or a `(samples, sample_rate)` pair. Iterate for mono float32 blocks at `RATE`.

    Iterating may raise `AudioError`. By its end, `tags` holds the file's artist and title,
    `duration` its length in seconds, and `warning` a line on its damage, if there is any.
    What the mono blocks no longer show has been measured by then too: the sound's `quality`, and
    the power of its `treble` as a `TrebleMeter` gives it.

    With `overlap`, decoding goes on, on another core, while the caller works on earlier blocks.
    """

    def __init__(self, source: Source, *, overlap: bool = False) -> None:
        self._source, self._lookahead = source, LOOKAHEAD if overlap else 0
        self.name = "samples" if isinstance(source, tuple) else path_name(source)
        self.tags: dict[str, str] = {}
        self.duration = 0.0
        self.warning: str | None = None
        self.quality: Quality | None = None
        self.treble: Samples = np.zeros((0, 0), np.float32)
        self._encoding = Encoding()

    def __iter__(self) -> Iterator[Samples]:
        return ahead(self._blocks(), 0)  # in the main thread, PyAV's resampler can swallow Ctrl-C

    def _blocks(self) -> Iterator[Samples]:
        length, quality, treble = 0, QualityMeter(), TrebleMeter()
        for rate, run in groupby(self.chunks(), lambda chunk: chunk[1]):
            channels = _measured((chunk for chunk, _ in run), rate, quality)
            for block in mono.resample(_measured(mono.mix(channels, rate), rate, treble), rate):
                length += len(block)
                self.duration = length / RATE
                yield block
        self.quality, self.treble = quality.finish(self._encoding), treble.finish()

    def chunks(self) -> Iterator[Chunk]:
        """The sound at its own rate, with all of its channels."""
        if isinstance(self._source, tuple):
            chunks = self._array(self._source)
        else:  # never in the main thread, where PyAV takes Ctrl-C during a read for lost bytes
            chunks = ahead(self._file(), self._lookahead)
        seconds = 0.0
        for channels, rate in chunks:
            if not MIN_RATE <= rate <= MAX_RATE:
                raise AudioError(
                    self.name, f"the sample rate is {rate} Hz, not {MIN_RATE} to {MAX_RATE}"
                )
            seconds += channels.shape[1] / rate
            if seconds >= MAX_HOURS * 3600:
                raise self._too_long()
            yield self._mend(channels), rate

    def _file(self) -> Iterator[Chunk]:
        empty, limit = True, MAX_HOURS * 3600
        with container.opened(self.name) as links:
            for link in links:
                try:
                    file = link.open()
                except av.FFmpegError:
                    if link is links[0]:
                        raise
                    self.warning = _DAMAGED
                    continue
                with file:
                    claimed = (file.duration or 0) / av.time_base
                    if claimed >= limit and container.lasts(link, limit):
                        raise self._too_long()
                    self.tags = self.tags or link.tags(file)
                    decoder = Decoder(file, link)
                    for chunk in decoder:
                        empty = False
                        yield chunk
                    self._encoding = encoding_of(file, decoder.bit_rate)
                if decoder.damaged or link.cut_off:
                    self.warning = _DAMAGED
        if empty:
            raise AudioError(self.name, UNDECODABLE)

    def _array(self, source: tuple[ArrayLike, float]) -> Iterator[Chunk]:
        if len(source) != 2 or not isinstance(source[1], Real) or not np.isfinite(source[1]):
            raise InputError("audio in memory must be a pair of samples and their sample rate")
        try:
            samples, rate = np.atleast_2d(source[0]), round(source[1])
        except ValueError as error:
            raise InputError("every channel must have the same number of samples") from error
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
        self.warning = self.warning or _NOT_NUMBERS
        return np.where(np.abs(samples) < MAX_SAMPLE, samples, np.float32(0))

    def refusal(self, reason: str) -> AudioError:
        """The error for sound that is too short or silent. If the file is damaged, that is why."""
        if self.warning == _DAMAGED:
            reason = "damaged or cut off: too much of it cannot be decoded"
        return AudioError(self.name, reason)

    def _too_long(self) -> AudioError:
        return AudioError(self.name, f"too long: the limit is {MAX_HOURS} hours")


def _measured(
    blocks: Iterable[Samples], rate: int, meter: QualityMeter | TrebleMeter
) -> Iterator[Samples]:
    for block in blocks:
        meter.add(block, rate)
        yield block


def warn(name: str, warning: str | None) -> None:
    """Log the warning of an `Audio`, if it has one."""
    if warning:
        logging.getLogger("samesong").warning("%s: %s", name, warning)
