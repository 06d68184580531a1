"""The coarse index: the sketch of every recording, which is written with its descriptors."""

import json
import logging
import zlib
from collections.abc import Iterable
from sqlite3 import Connection
from typing import TYPE_CHECKING

from samesong import matching
from samesong.descriptors import Track

if TYPE_CHECKING:
    from samesong.library.recordings import StoredTracks


class Index:
    """The sketches last used, by digest. A digest names a sound for ever, so none goes stale."""

    def __init__(self) -> None:
        self._known: dict[int, matching.Sketch] = {}

    def sketches(self, tracks: "StoredTracks") -> "list[matching.Sketch]":
        """Read those that are new. One that is damaged is made again from its descriptors."""
        known = self._known
        new = [digest for digest in tracks.digests if digest not in known]
        if new:
            known = known | read(tracks.db, new if known else None)
        found = [known.get(digest, ()) for digest in tracks.digests]
        if lost := [row for row, sketch in enumerate(found) if not sketch]:
            logging.getLogger("samesong").warning("The index is damaged: run `samesong check`.")
            for row in lost:
                found[row] = matching.sketch(tracks[row])
        self._known = dict(zip(tracks.digests, found, strict=True))
        return found


def write(db: Connection, recording: int, digest: int, track: Track) -> None:
    """Replace a recording's sketch, inside the transaction that stores its descriptors."""
    db.execute("DELETE FROM sketches WHERE recording = ?", (recording,))
    db.executemany(
        "INSERT INTO sketches VALUES (?, ?, ?, ?)",
        [(recording, digest, _checksum(digest, piece), piece) for piece in matching.sketch(track)],
    )


def read(db: Connection, digests: Iterable[int] | None = None) -> "dict[int, matching.Sketch]":
    """The intact sketches of these recordings, or of all in one pass over the table."""
    query = "SELECT digest, checksum, packed FROM sketches"
    among = "SELECT number FROM recordings WHERE digest IN (SELECT value FROM json_each(?))"
    rows = (
        db.execute(query)
        if digests is None
        else db.execute(f"{query} WHERE recording IN ({among})", (json.dumps([*digests]),))
    )
    found: dict[int, matching.Sketch] = {}
    damaged = set()
    for digest, checksum, piece in rows:
        found[digest] = (*found.get(digest, ()), piece)
        if checksum != _checksum(digest, piece):
            damaged.add(digest)
    for digest in damaged:
        del found[digest]
    return found


def _checksum(digest: int, piece: bytes) -> int:
    return zlib.crc32(piece, digest & 0xFFFFFFFF)
