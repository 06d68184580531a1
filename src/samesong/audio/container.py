"""Opening a file with PyAV: safely, and without trusting its header."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import Any, BinaryIO

import av
from av.container import InputContainer

from samesong.audio import headers, streams, tags, truncation
from samesong.audio.decoder import UndecodableError
from samesong.errors import AudioError

# PyAV 19 keeps the bytes of a tag that are not UTF-8 as surrogates. PyAV 18 has to be asked to.
_LENIENT_TAGS: dict[str, Any] = (
    {"metadata_errors": "surrogateescape"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class Link:
    """The bytes of a file that FFmpeg decodes in one go: all of them, except in a chained Ogg."""

    def __init__(self, file: BinaryIO, extent: range, path: str) -> None:
        self._file, self._path = file, path
        self._start, self._stop = extent.start, min(extent.stop, file.seek(0, os.SEEK_END))
        self._at = self._start
        self.cut_off = self._stop < extent.stop or truncation.lacks_bytes(self)
        # FFmpeg needs the extension where megabytes of cover art come before the sound. The rest of
        # a name could pass for a protocol or a pattern.
        self.name = "audio" + Path(path).suffix.encode("ascii", "ignore").decode()

    def open(self) -> InputContainer:
        """The container, which has an audio stream."""
        options = {"protocol_whitelist": "none"}  # a playlist can reach no URL and no other file
        if headers.overruns(self):
            options["ignore_length"] = "1"
        self.seek(0)
        container: InputContainer = av.open(self, "r", container_options=options, **_LENIENT_TAGS)
        if not container.streams.audio:
            container.close()
            raise AudioError(self._path, "no audio stream")
        return container

    def tags(self, container: InputContainer) -> dict[str, str]:
        """The tags, from the link's open container and from the whole file's ID3 tags."""
        return tags.read(container, self._file)

    def read(self, size: int) -> bytes:
        if self._at >= self._stop:
            return b""
        self._file.seek(self._at)
        data = self._file.read(min(size, self._stop - self._at))
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max((self._start, self._at, self._stop)[whence] + offset, self._start)
        return self.tell()

    def tell(self) -> int:
        return self._at - self._start


@contextmanager
def opened(path: str) -> Iterator[list[Link]]:
    """The links of a file. Until it is closed, a failure to read it becomes an `AudioError`."""
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe would block for ever
            raise AudioError(path, "not a file")
        with Path(path).open("rb") as file:
            if not file.peek():
                raise AudioError(path, "the file is empty")
            yield [Link(file, extent, path) for extent in headers.links(file)]
    except UndecodableError as error:
        raise AudioError(path, str(error)) from error
    except av.FFmpegError as error:
        raise AudioError(path, "not audio in a known format") from error
    except OSError as error:
        raise AudioError(path, f"cannot be read: {error.strerror}") from error


def tags_of(path: str) -> dict[str, str]:
    """A file's tags, with no sound decoded."""
    with opened(path) as (link, *_), link.open() as container:
        return link.tags(container)


def lasts(link: Link, seconds: float) -> bool:
    """Whether a link really goes on until `seconds`, found by seeking. It may be open already."""
    with copy(link).open() as container:
        stream = streams.main_audio(container)
        if not stream.time_base:
            return False
        end = (stream.start_time or 0) + int(seconds / stream.time_base)
        try:
            container.seek(end - int(1 / stream.time_base), stream=stream)
            return any(
                (packet.pts or 0) + (packet.duration or 0) >= end
                for packet in container.demux(stream)
            )
        except av.FFmpegError:
            return False
