"""An open file to samples at their own rate, passing over damage."""

from collections.abc import Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from samesong.audio.resampler import Resampler

CHUNK_SAMPLES = 1 << 17  # large enough to hide the cost of a call, small enough to stay in cache

# Seconds by which a timestamp may run ahead of the samples. Less is jitter, and more is a new
# clock. In between, sound is missing, and silence takes its place to keep the file's own times.
MIN_GAP, MAX_GAP = 0.08, 600
CUT_OFF = 1.0  # seconds short of the stated duration from which a file counts as damaged

# FFmpeg guesses the duration of these from the bit rate, unless an MP3 has a Xing header.
_GUESSED_DURATION = {"aac", "ac3", "dts", "eac3", "mp3", "mpeg", "mpegts"}

Samples = NDArray[np.float32]
Chunk = tuple[Samples, int]  # samples as (channels, length), and their rate


class Decoder:
    """Iterate for every sample of the first audio stream, whose format may change midway.

    `damaged` turns true once a part of the file turns out to be missing or undecodable.
    """

    def __init__(self, container: InputContainer) -> None:
        self._container = container
        self._stream = container.streams.audio[0]
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = av.stream.Discard.all  # a video's pictures are then not read
        self._begin_format()
        self.damaged = False

    def __iter__(self) -> Iterator[Chunk]:
        origin, seconds, timed = None, 0.0, True
        for frame in self._frames():
            rate = frame.sample_rate
            if timed and (time := frame.time) is not None:
                gap = 0.0 if origin is None else time - origin - seconds
                if origin is None or abs(gap) > MAX_GAP:
                    origin = time - seconds
                elif gap > MIN_GAP:
                    self.damaged = True
                    yield from self._drain()
                    yield from _silence(round(gap * rate), rate)
                    seconds += gap
            frame.pts = None
            seconds += frame.samples / rate
            try:
                self._queue.write(frame)
            except ValueError:  # another rate, layout or sample format
                timed = False  # a raw stream's timestamps go on at the old rate
                yield from self._drain()
                self._begin_format()
                self._queue.write(frame)
            if self._queue.samples >= CHUNK_SAMPLES:
                yield from self._drain()
        yield from self._drain()
        self.damaged |= seconds < self._promised_seconds() - CUT_OFF

    def _begin_format(self) -> None:
        self._queue, self._to_float = av.AudioFifo(), Resampler("fltp")

    def _frames(self) -> Iterator[av.AudioFrame]:
        failed = False  # a failure with no sound after it is usually a tag that the format lacks
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    failed = True
                    continue
                if packet.is_corrupt or (failed and frames):
                    self.damaged = True
                yield from frames
        except av.FFmpegError:
            self.damaged = True

    def _drain(self) -> Iterator[Chunk]:
        if self._queue.samples:
            for frame in self._to_float.resample(self._queue.read()):
                yield np.asarray(frame.to_ndarray(), np.float32), frame.sample_rate

    def _promised_seconds(self) -> float:
        container, stream = self._container, self._stream
        has_xing = container.format.name == "mp3" and bool(stream.start_time)
        if container.format.name in _GUESSED_DURATION and not has_xing:
            return 0
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0


def _silence(length: int, rate: int) -> Iterator[Chunk]:
    for start in range(0, length, CHUNK_SAMPLES):
        yield np.zeros((1, min(CHUNK_SAMPLES, length - start)), np.float32), rate
