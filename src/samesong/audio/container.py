"""Opening a file with PyAV: safely, and without trusting its header."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from samesong.errors import AudioError

# PyAV 18 refuses a file whose tags are not UTF-8. PyAV 19 does not, and has no such option.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


@contextmanager
def opened(path: str) -> Iterator[InputContainer]:
    """The container of a file that has an audio stream. Failures become `AudioError`."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe would block for ever
            raise AudioError(path, "not a file")
        with Path(path).open("rb") as file:
            if not file.peek():
                raise AudioError(path, "the file is empty")
            # FFmpeg gets the open file and no protocol: a playlist can reach no URL or other file.
            options = {"protocol_whitelist": "none", "ignore_length": str(int(_overruns(file)))}
            file.seek(0)
            with av.open(
                _Reader(file), "r", container_options=options, **_LENIENT_TAGS
            ) as container:
                if not container.streams.audio:
                    raise AudioError(path, "no audio stream")
                yield container
    except av.FFmpegError as error:
        raise AudioError(path, "not audio in a known format") from error
    except OSError as error:
        raise AudioError(path, f"cannot be read: {error.strerror}") from error


def tags(container: InputContainer) -> dict[str, str]:
    """Artist and title, where the file has them."""
    found = container.streams.audio[0].metadata | container.metadata
    lowered = {key.lower(): value for key, value in found.items()}
    return {
        key: text
        for key in ("artist", "title")
        if (text := lowered.get(key, "").encode(errors="replace").decode().strip())
    }


def lasts(path: str, seconds: float) -> bool:
    """Whether the file really goes on until `seconds`, found without decoding."""
    with opened(path) as container:
        stream = container.streams.audio[0]
        tick = stream.time_base or 1
        end = (stream.start_time or 0) + int(seconds / tick)
        try:
            container.seek(end - int(1 / tick), stream=stream)
            return any(
                (packet.pts or 0) + (packet.duration or 0) >= end
                for packet in container.demux(stream)
            )
        except av.FFmpegError:
            return False


class _Reader:
    """A file without its name, so that only its content decides the format."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.read = file.read
        self.tell = file.tell

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError:  # FFmpeg probes before the start of small files, and expects a status
            return -1


def _overruns(file: BinaryIO) -> bool:
    """Whether this is a WAV file whose samples go on past the length that its header gives."""
    header, previous = file.read(12), b""
    if header[:4] + header[8:] != b"RIFFWAVE":
        return False
    end = os.fstat(file.fileno()).st_size
    while len(header := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", header)
        if not name[:3].isalnum() or (previous == b"data" and file.tell() + size > end):
            return previous == b"data"
        previous = name
        file.seek(size + size % 2, os.SEEK_CUR)
    return False
