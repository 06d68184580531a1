"""Where a file's sound begins and ends, in the cases that FFmpeg gets wrong."""

import os
import re
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import Protocol

_OGG_FIRST_PAGE = 2
_ID3_FOOTER = 0x10

# How formats begin that have no place for an ID3 tag in front, though taggers put one there. The
# last four are Matroska, ASF, AC-3 and MP4.
_SIGNATURES = re.compile(
    rb"RIFF|RF64|riff|FORM|OggS|caff|wvpk|MAC |\.snd|\x1aE\xdf\xa3|0&\xb2u|\x0bw|....ftyp", re.S
)


class Readable(Protocol):
    """An open binary file, or a part of one."""

    def read(self, size: int, /) -> bytes: ...
    def seek(self, offset: int, whence: int = ..., /) -> int: ...
    def tell(self) -> int: ...


def chunks(file: Readable) -> Iterator[tuple[bytes, int, int]]:
    """The name, offset and stated size of each chunk's content in a WAV, AVI or AIFF file."""
    file.seek(0)
    layout = {b"RIFF": "<4sI", b"FORM": ">4sI"}.get(file.read(12)[:4])
    while layout and len(header := file.read(8)) == 8:
        (name, size), at = struct.unpack(layout, header), file.tell()
        yield name, at, size
        if not name[:3].isalnum():  # not a chunk, so its size leads nowhere
            return
        file.seek(at + size + size % 2)


def overruns(file: Readable) -> bool:
    """Whether this is a WAV file whose samples go on past the length that its header gives."""
    end = file.seek(0, os.SEEK_END)
    return any(
        previous == b"data" and (not name[:3].isalnum() or at + size > end)
        for (previous, _, _), (name, at, size) in pairwise(chunks(file))
    )


def synchsafe(data: bytes) -> int:
    """A number as ID3 writes it, with seven bits in each byte."""
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(reversed(data)))


def id3_length(header: bytes) -> int:
    """The length of the ID3v2 tag that begins with these ten bytes, or 0 if none does."""
    if len(header) < 10 or not header.startswith(b"ID3"):
        return 0
    return synchsafe(header[6:10]) + (20 if header[5] & _ID3_FOOTER else 10)


def links(file: Readable) -> list[range]:
    """The bytes of each stream in a chained Ogg file; any other file is one link.

    FFmpeg stops at a link with another rate or channel count, so each must be opened by itself.
    The last link of an Ogg file that is cut off ends after the file does.
    """
    end = file.seek(0, os.SEEK_END)
    at = file.seek(_start(file))
    starts, opening = [at], True
    while (header := file.read(27)).startswith(b"OggS"):
        header = header.ljust(27, b"\0")  # the file may end inside it
        if header[5] & _OGG_FIRST_PAGE and not opening:
            starts.append(at)
        opening = bool(header[5] & _OGG_FIRST_PAGE)
        at = file.seek(at + 27 + header[26] + sum(file.read(header[26])))
    return [range(start, stop) for start, stop in pairwise([*starts, max(at, end)])]


def _start(file: Readable) -> int:
    """Where FFmpeg should begin to read: after any ID3 tags that the format does not allow."""
    at = file.seek(0)
    while length := id3_length(header := file.read(10)):
        at = file.seek(at + length)
    return at if _SIGNATURES.match(header) else 0
