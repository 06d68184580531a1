"""An open file to samples at their own rate, passing over damage."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from samesong.audio import streams, truncation
from samesong.audio.headers import Readable
from samesong.audio.padding import trimmed_packets
from samesong.audio.resampler import Resampler

CHUNK_SAMPLES = 1 << 17  # large enough to hide the cost of a call, small enough to stay in cache

# Seconds by which a timestamp may run ahead of the samples. Less is jitter, and more is a new
# clock. In between, sound is missing, and silence takes its place to keep the file's own times.
MIN_GAP, MAX_GAP = 0.08, 600
# Seconds from which sound counts as starting late, and silence is put before it. A codec's delay
# is shorter.
MIN_LATE_START = 0.25
# Scrambled packets sometimes decode by chance, to noise, but never this many in a row.
MIN_RUN = 20

PROTECTED = "protected: its sound is encrypted, and cannot be decoded"
UNDECODABLE = "its sound cannot be decoded: it is damaged, protected or in an unknown codec"

Samples = NDArray[np.float32]
Chunk = tuple[Samples, int]  # samples as (channels, length), and their rate


class UndecodableError(Exception):
    """A stream has no sound that can be used. The message says why."""


class Decoder:
    """Iterate for every sample of the main audio stream, whose format may change midway.

    Silence is added where sound starts late or is missing, so that times are those of a player.
    `damaged` turns true once a part of the file turns out to be missing or undecodable.
    By the end, `bit_rate` is the mean of the sound's packets.
    Iterating may raise `UndecodableError`, even after it has given samples. `file` is the
    container's bytes.
    """

    def __init__(self, container: InputContainer, file: Readable) -> None:
        self._container, self._file, self._format = container, file, container.format.name
        self._stream = streams.main_audio(container)
        for stream in container.streams:
            if stream is not self._stream:
                stream.discard = av.stream.Discard.all  # a video's pictures are then not read
        self._begin_format()
        self.damaged = False
        self.bit_rate = 0.0
        self._bytes = 0
        self._opens_second_page: av.AudioFrame | None = None

    def __iter__(self) -> Iterator[Chunk]:
        zero = streams.player_zero(self._container)
        origin, seconds, timed = None, 0.0, True  # `origin` is the timestamp of the first sample
        for frame in self._frames():
            rate = frame.sample_rate
            if timed and (time := frame.time) is not None:
                if origin is None:
                    origin = time - seconds
                    if zero is not None and origin - zero > MIN_LATE_START:
                        origin = zero
                gap = time - origin - seconds
                # FFmpeg 9 times the first page of an Ogg from 0, even if its clock starts later.
                offset = frame is self._opens_second_page and gap > 2 * seconds
                if not -MAX_GAP <= gap <= MAX_GAP or (offset and zero is None):
                    origin = time - seconds
                elif gap > MIN_GAP:
                    # An MP4 lists all of its packets, so a gap between two is meant.
                    self.damaged |= seconds > 0 and not offset and self._format != streams.MP4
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
        self.bit_rate = 8 * self._bytes / seconds if seconds else 0.0
        end = seconds + max(origin or 0, 0)  # a stated duration may count from timestamp 0
        self.damaged |= truncation.lacks_seconds(self._container, self._file, end)

    def _begin_format(self) -> None:
        self._queue, self._to_float = av.AudioFifo(), Resampler("fltp")

    def _frames(self) -> Iterator[av.AudioFrame]:
        """The frames of the packets that can be decoded. The others are noted as damage."""
        pages: set[int | None] = set()  # of an Ogg's sound, until its second
        counting = self._format == "ogg"
        good = bad = longest_run = run_start = size = 0  # a run is of good packets
        failed, headerless = False, self._format in truncation.HEADERLESS
        # The last two packets that gave sound, in a headerless stream.
        previous: Any = b""
        last: Any = b""
        decode = self._stream.decode
        for packet in self._packets():
            try:
                frames = decode(packet)
            except av.FFmpegError:
                data = bytes(packet)
                if data.startswith((b"ID3", b"TAG")):  # where two files were joined
                    continue
                bad, longest_run, run_start = bad + 1, max(longest_run, good - run_start), good
                failed = bool(good) or not headerless  # a broadcast may be joined inside a frame
                # A failure counts as damage only if sound follows: at the end it is usually a tag
                # that the format lacks. But what begins as a frame does is a frame cut short.
                begins_as_frame = bool(data) and bytes(last).startswith(data[:2])
                self.damaged |= begins_as_frame and b"TAG" not in data
                continue
            if frames:
                good += 1
                size += (length := packet.size)
                if failed:
                    self.damaged = True
                if headerless and length:
                    previous, last = last, packet
                if counting:
                    pages.add(packet.pos)
                    if len(pages) == 2:
                        counting, self._opens_second_page = False, frames[0]
                yield from frames
        self._bytes = size
        if bad > good and max(longest_run, good - run_start) < MIN_RUN:
            raise UndecodableError(UNDECODABLE)
        codec = self._stream.codec_context.codec.canonical_name
        self.damaged |= truncation.is_partial_frame(codec, bytes(last), bytes(previous))

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        if not streams.has_decoder(self._stream):
            raise UndecodableError(UNDECODABLE)
        may_be_encrypted = self._format == streams.MP4
        # FFmpeg marks the end of a WAV that was written to a pipe. Its header tells more.
        trusts_marks = self._format != "wav"
        try:
            for packet in trimmed_packets(self._container, self._stream):
                if may_be_encrypted and packet.has_sidedata("encryption_info"):
                    raise UndecodableError(PROTECTED)
                if trusts_marks and packet.is_corrupt:
                    self.damaged = True
                yield packet
        except av.FFmpegError:  # it may be a tag after the sound, if the duration turns out whole
            self.damaged |= not (self._format in truncation.EXACT and self._stream.duration)

    def _drain(self) -> Iterator[Chunk]:
        if self._queue.samples:
            for frame in self._to_float.resample(self._queue.read()):
                yield np.asarray(frame.to_ndarray(), np.float32), frame.sample_rate


def _silence(length: int, rate: int) -> Iterator[Chunk]:
    for start in range(0, length, CHUNK_SAMPLES):
        yield np.zeros((1, min(CHUNK_SAMPLES, length - start)), np.float32), rate
