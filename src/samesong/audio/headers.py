"""What FFmpeg gets wrong about the extent of a WAV or an Ogg file."""

import os
import struct
from itertools import pairwise
from typing import BinaryIO

_OGG_FIRST_PAGE = 2


def overruns(file: BinaryIO) -> bool:
    """Whether this is a WAV file whose samples go on past the length that its header gives."""
    end = file.seek(0, os.SEEK_END)
    file.seek(0)
    header, previous = file.read(12), b""
    if header[:4] + header[8:] != b"RIFFWAVE":
        return False
    while len(header := file.read(8)) == 8:
        name, size = struct.unpack("<4sI", header)
        if not name[:3].isalnum() or (previous == b"data" and file.tell() + size > end):
            return previous == b"data"
        previous = name
        file.seek(size + size % 2, os.SEEK_CUR)
    return False


def links(file: BinaryIO) -> list[range]:
    """The bytes of each stream in a chained Ogg file; any other file is one link.

    FFmpeg stops at a link with another rate or channel count, so each must be opened by itself.
    The last link of an Ogg file that is cut off ends after the file does.
    """
    end = file.seek(0, os.SEEK_END)
    starts, at, opening = [0], file.seek(0), True
    while len(header := file.read(27)) == 27 and header.startswith(b"OggS"):
        if header[5] & _OGG_FIRST_PAGE and not opening:
            starts.append(at)
        opening = bool(header[5] & _OGG_FIRST_PAGE)
        at = file.seek(sum(file.read(header[26])), os.SEEK_CUR)
    return [range(start, stop) for start, stop in pairwise([*starts, max(at, end)])]
