"""Files to samples at their own rate, through PyAV."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import av
import numpy as np
from numpy.typing import NDArray

from samesong.errors import AudioError

CHUNK_SAMPLES = 1 << 16  # large enough to hide the cost of a call, small enough to stay in cache

Chunk = tuple[NDArray[np.float32], int]  # samples as (channels, length), and their rate

# FFmpeg gets the open file and no protocol, so a playlist can reach no URL and no other file.
_OPEN_OPTIONS: dict[str, Any] = {"container_options": {"protocol_whitelist": "none"}}
if int(av.__version__.split(".")[0]) < 19:  # later releases never refuse a tag
    _OPEN_OPTIONS["metadata_errors"] = "replace"


class Decoder:
    """The sound of one open file. `damaged` turns true once a part of it had to be passed over."""

    def __init__(self, container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self.container = container
        self.stream = stream
        self.damaged = False

    def tags(self) -> dict[str, str]:
        """Artist and title, where the file has them."""
        found = self.stream.metadata | self.container.metadata
        tags = {key.lower(): value.strip() for key, value in found.items()}
        return {key: tags[key] for key in ("artist", "title") if tags.get(key)}

    def chunks(self) -> Iterator[Chunk]:
        """Every sample in the file, whatever its header says. The format may change midway."""
        for _, frames in groupby(self._frames(), _setup):
            queue, to_float = av.AudioFifo(), av.AudioResampler("flt")
            for frame in frames:
                frame.pts = None
                queue.write(frame)
                if queue.samples >= CHUNK_SAMPLES:
                    yield from _drain(queue, to_float)
            yield from _drain(queue, to_float)

    def _frames(self) -> Iterator[av.AudioFrame]:
        try:
            for packet in self.container.demux(self.stream):
                try:
                    yield from self.stream.decode(packet)
                except av.FFmpegError:
                    self.damaged = True
        except av.FFmpegError:
            self.damaged = True


@contextmanager
def open_file(path: str) -> Iterator[Decoder]:
    """Open `path` for reading, or raise `AudioError`."""
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise AudioError(path, "not a file")
        if not status.st_size:
            raise AudioError(path, "the file is empty")
        with Path(path).open("rb") as file, av.open(file, "r", **_OPEN_OPTIONS) as container:
            if not container.streams.audio:
                raise AudioError(path, "no audio stream")
            yield Decoder(container, container.streams.audio[0])
    except av.FFmpegError as error:
        raise AudioError(path, "not audio in a known format") from error
    except OSError as error:
        raise AudioError(path, f"cannot be read: {error.strerror}") from error


def _setup(frame: av.AudioFrame) -> tuple[int, str, str]:
    return frame.sample_rate, frame.format.name, frame.layout.name


def _drain(queue: av.AudioFifo, to_float: av.AudioResampler) -> Iterator[Chunk]:
    if queue.samples:
        for frame in to_float.resample(queue.read()):
            yield frame.to_ndarray().reshape(frame.samples, -1).T, frame.sample_rate
