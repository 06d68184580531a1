"""The coarse index: the recordings' sketches, packed on shelves that are read in few seeks.

Recordings belong to shelves by their numbers. A shelf is written when its last number is given
out, and again in any transaction that changes its recordings. A sketch that no intact shelf holds,
such as one of the newest few, is made from the descriptors when it is needed.
"""

import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from samesong import matching
from samesong.descriptors import Track
from samesong.errors import LibraryError

if TYPE_CHECKING:
    from samesong.library.recordings import StoredTracks

    Sketches = dict[int, matching.Sketch]  # by digest

SHELF = 128  # recordings: 200 kB, or 0.1 s of sketching
PIECE = np.dtype([("digest", "<i8"), ("size", "<i4")])  # a row of a shelf's contents


class Index:
    """The sketches last used. A digest names one sound for ever, so none goes stale."""

    def __init__(self) -> None:
        self._known: Sketches = {}

    def sketches(self, tracks: "StoredTracks") -> "list[matching.Sketch]":
        known = self._known
        if sum(digest not in known for digest in tracks.digests) > SHELF:
            known = known | read(tracks.db)
        found = [
            known.get(digest) or matching.sketch(tracks[row])
            for row, digest in enumerate(tracks.digests)
        ]
        self._known = dict(zip(tracks.digests, found, strict=True))
        return found


def read(db: Connection, shelf: int | None = None) -> "Sketches":
    """What one shelf holds, or all do, unless it is damaged."""
    found: Sketches = {}
    query = "SELECT checksum, contents, packed FROM shelves"
    rows = db.execute(query) if shelf is None else db.execute(f"{query} WHERE number = ?", (shelf,))
    for checksum, contents, packed in rows:
        if checksum == checksum_of(contents, packed):
            start = 0
            for digest, size in np.frombuffer(contents, PIECE).tolist():
                found[digest] = (*found.get(digest, ()), packed[start : start + size])
                start += size
    return found


def update(db: Connection, changed: Iterable[int], track_of: Callable[[int], Track]) -> None:
    """Write the shelves of these numbers, inside the transaction that changed their recordings."""
    changed = set(changed)
    for shelf in {number // SHELF for number in changed}:
        span = shelf * SHELF, (shelf + 1) * SHELF - 1
        query = "SELECT 1 FROM sqlite_sequence WHERE name = 'recordings' AND seq >= ?"
        if not db.execute(query, span[1:]).fetchone():
            continue
        old, pieces = read(db, shelf), []
        query = "SELECT number, digest FROM recordings WHERE number BETWEEN ? AND ?"
        for number, digest in db.execute(query, span).fetchall():
            kept = None if number in changed else old.get(digest)
            with suppress(LibraryError):  # damaged descriptors must not stop another's change
                pieces += [(digest, p) for p in kept or matching.sketch(track_of(digest))]
        contents = np.array([(digest, len(piece)) for digest, piece in pieces], PIECE).tobytes()
        packed = b"".join(piece for _, piece in pieces)
        values = shelf, checksum_of(contents, packed), contents, packed
        db.execute("REPLACE INTO shelves VALUES (?, ?, ?, ?)", values)


def checksum_of(contents: bytes, packed: bytes) -> int:
    return zlib.crc32(packed, zlib.crc32(contents))
