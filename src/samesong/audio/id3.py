"""The artist and title in ID3 tags, for the cases that FFmpeg misses.

FFmpeg keeps only the first of several values in an ID3v2.4 frame, ignores ID3v1 in a file that also
has ID3v2, and ignores ID3 in front of a WAV, AIFF or FLAC file.
"""

import os
from collections.abc import Iterator

from samesong.audio.headers import Readable, chunks, id3_length, synchsafe

_FIELDS = {b"TPE1": "artist", b"TP1": "artist", b"TIT2": "title", b"TT2": "title"}
_ENCODINGS = {0: "latin-1", 1: "utf-16", 2: "utf-16-be", 3: "utf-8"}
_LONGEST_FRAME = 1 << 16  # bytes read of an artist or a title
_V1_BYTES = 128

_UNSYNCHRONISED_TAG, _EXTENDED_HEADER = 0x80, 0x40  # flags of a tag
_UNSYNCHRONISED_FRAME, _LENGTH_PREFIX = 0x02, 0x01  # flags of a frame in version 2.4


def version_1(file: Readable) -> dict[str, str]:
    """The fields of the tag at the end of a file. Bytes that are not UTF-8 become surrogates."""
    file.seek(max(file.seek(0, os.SEEK_END) - _V1_BYTES, 0))
    tag = file.read(_V1_BYTES)
    fields = {"title": tag[3:33], "artist": tag[33:63]} if tag.startswith(b"TAG") else {}
    return {
        key: field.partition(b"\0")[0].decode(errors="surrogateescape")
        for key, field in fields.items()
    }


def version_2(file: Readable) -> dict[str, list[str]]:
    """The values of each field in the tag that opens a file, or is a chunk of a WAV or AIFF."""
    start = next((at for name, at, _ in chunks(file) if name.lower() == b"id3 "), 0)
    return dict(_fields(file, start))


def _fields(file: Readable, start: int) -> Iterator[tuple[str, list[str]]]:
    file.seek(start)
    header = file.read(10)
    if not (length := id3_length(header)):
        return
    version, tag_flags = header[3], header[5]
    if version < 4 and tag_flags & _UNSYNCHRONISED_TAG:
        return  # its sizes do not count the bytes as they lie in the file
    number = synchsafe if version == 4 else int.from_bytes
    if tag_flags & _EXTENDED_HEADER:  # only in version 2.4 does its size count itself
        file.seek(number(file.read(4)) - (4 if version == 4 else 0), os.SEEK_CUR)
    width, head_bytes = (3, 6) if version == 2 else (4, 10)  # of a name or a size; of a header
    while file.tell() < start + length and (head := file.read(head_bytes))[:width].isalnum():
        size, flags = number(head[width : 2 * width]), int.from_bytes(head[9:])
        following = file.tell() + size
        readable = _UNSYNCHRONISED_FRAME | _LENGTH_PREFIX if version == 4 else 0
        if head[:width] in _FIELDS and not flags & ~readable:  # not compressed or encrypted
            body = file.read(min(size, _LONGEST_FRAME))
            if flags & _UNSYNCHRONISED_FRAME:
                body = body.replace(b"\xff\0", b"\xff")
            values = _values(body[4:] if flags & _LENGTH_PREFIX else body)
            yield _FIELDS[head[:width]], values if version == 4 else values[:1]
        file.seek(following)


def _values(body: bytes) -> list[str]:
    """A text frame is a byte that names the encoding, and then values parted by NULs."""
    text = body[1:].decode(_ENCODINGS.get(int.from_bytes(body[:1]), "latin-1"), "replace")
    values = (value.lstrip("\ufeff").strip() for value in text.split("\0"))
    return list(filter(None, values))
