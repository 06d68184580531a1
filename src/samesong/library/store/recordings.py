"""Storing recordings. A recording is one distinct sound, however many files hold it.

Each has three keys. Its `number` is its row in the table. Its `digest` is a hash of its current
descriptors. Its `id`, which users see, is derived from its first digest and survives re-analysis.
"""

import base64
import hashlib
import json
import threading
import zlib
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from sqlite3 import Connection
from typing import overload

import numpy as np

from samesong import descriptors, matching
from samesong.descriptors import Chromagram, Track
from samesong.descriptors.track import Envelopes
from samesong.errors import LibraryError

ID_LETTERS = 12  # of five bits each


class RecordingGoneError(LibraryError):
    """Another writer removed a recording that was about to be read."""


def pack(track: Track) -> bytes:
    """Serialise a track's descriptors and fingerprint: a JSON header line, then their bytes."""
    grams = dict(sorted(track.descriptors.items()))
    arrays = [*(gram.values for gram in grams.values()), track.fingerprint]
    header = {
        "duration": track.duration,
        "steps": {name: gram.step for name, gram in grams.items()},
        "shapes": [array.shape for array in arrays],
    }
    return b"".join([json.dumps(header).encode(), b"\n", *(array.tobytes() for array in arrays)])


def unpack(packed: bytes) -> Track:
    start = packed.index(b"\n") + 1
    header, arrays = json.loads(packed[:start]), []
    # A copy, since Numba would compile each kernel again for read-only arrays.
    body = np.frombuffer(packed, np.uint8, offset=start).copy()
    for rows, columns in header["shapes"]:
        arrays.append(body[: rows * columns].reshape(rows, columns))
        body = body[rows * columns :]
    fingerprint = arrays.pop()
    grams = dict(
        zip(header["steps"], map(Chromagram, arrays, header["steps"].values()), strict=True)
    )
    return Track(grams, header["duration"], fingerprint=fingerprint)


def checked_envelopes(packed: bytes | None, checksum: int | None) -> Envelopes | None:
    """Return stored envelopes, or None if there are none or they fail their checksum."""
    return Envelopes(packed) if packed and zlib.crc32(packed) == checksum else None


def digest_of(packed: bytes) -> int:
    """Hash packed descriptors to 63 bits.

    The digest identifies a recording, sorts recordings alike in every library, and reveals damage.
    """
    return int.from_bytes(hashlib.sha256(packed).digest()[:8]) >> 1


def digest_for(track: Track) -> int:
    return digest_of(pack(track))


def id_of(digest: int) -> str:
    return base64.b32encode((digest << 1).to_bytes(8)).decode().lower()[:ID_LETTERS]


def id_for(db: Connection, track: Track) -> str:
    """Return the id that this sound has in the library, or will have once it is added."""
    digest = digest_for(track)
    row = db.execute("SELECT id FROM recordings WHERE digest = ?", (digest,)).fetchone()
    return str(row[0]) if row else id_of(digest)


def find(db: Connection, digest: int) -> int | None:
    """Return the number of the recording that has this digest, or had it when first added."""
    query = "SELECT number FROM recordings WHERE digest = ? OR id = ?"
    row = db.execute(query, (digest, id_of(digest))).fetchone()
    return int(row[0]) if row else None


def store(db: Connection, track: Track, *, renews: int | None = None) -> int:
    """Store a track's descriptors, and return its recording's number.

    `renews` is the number of an existing recording of which this track is a new analysis. That
    recording gets the new descriptors and keeps its id.
    """
    packed = pack(track)
    digest = digest_of(packed)
    number = find(db, digest)
    if renews is not None:
        if number is not None and number != renews:
            _absorb(db, renews, number)
        number = renews
    columns = "digest, version, duration, audible, signature"
    values = (digest, descriptors.VERSION, *_summary(track))
    if number is None:
        query = f"INSERT INTO recordings ({columns}, id) VALUES (?, ?, ?, ?, ?, ?)"
        number = db.execute(query, (*values, id_of(digest))).lastrowid
        assert number is not None
        db.execute("DELETE FROM absent WHERE id = ?", (id_of(digest),))
    else:
        query = f"UPDATE recordings SET ({columns}) = (?, ?, ?, ?, ?) WHERE number = ?"
        db.execute(query, (*values, number))
    db.execute("REPLACE INTO descriptors VALUES (?, ?)", (number, packed))
    if track.envelopes:
        fine = track.envelopes.packed
        db.execute("REPLACE INTO envelopes VALUES (?, ?, ?)", (number, zlib.crc32(fine), fine))
    return number


def copy(source: Connection, db: Connection, number: int) -> None:
    """Copy a recording from the library `source` to a scratch library, under the same number."""
    keys = {"recordings": "number", "descriptors": "recording", "envelopes": "recording"}
    for table, key in keys.items():
        for row in source.execute(f"SELECT * FROM {table} WHERE {key} = ?", (number,)):
            db.execute(f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row)


def drop_unused(db: Connection, numbers: set[int]) -> None:
    """Delete those of these recordings that are left with no file.

    The fingerprint of one that has a decision is kept, so the decision still applies to its copies.
    """
    query = (
        "SELECT number, id, digest FROM recordings WHERE number = ? "
        "AND NOT EXISTS (SELECT 1 FROM files WHERE recording = number)"
    )
    unused = [row for number in numbers for row in db.execute(query, (number,))]
    decided = decided_ids(db) if unused else set()
    for number, name, digest in unused:
        if name in decided:
            with suppress(LibraryError):  # a damaged recording must still be removable
                keep_absent(db, name, StoredTracks(db, [digest])[0])
        db.execute("DELETE FROM recordings WHERE number = ?", (number,))


def decided_ids(db: Connection) -> set[str]:
    """Return the id of every recording that appears in a decision."""
    return {name for pair in db.execute("SELECT first, second FROM decisions") for name in pair}


def keep_absent(db: Connection, name: str, track: Track) -> None:
    """Keep the fingerprint of a sound that has a decision and is not among the recordings."""
    packed = pack(Track({}, track.duration, fingerprint=track.fingerprint))
    db.execute("REPLACE INTO absent VALUES (?, ?, ?, ?, ?)", (name, *_summary(track), packed))


def _summary(track: Track) -> tuple[float, float, bytes]:
    return track.duration, matching.audible_seconds(track), matching.signature(track)


def _absorb(db: Connection, kept: int, other: int) -> None:
    """Merge the recording `other` into `kept`, with its files and decisions.

    This is needed when a new analysis gives two recordings the same descriptors.
    """
    query = "SELECT id FROM recordings WHERE number = ?"
    new, old = (db.execute(query, (number,)).fetchone()[0] for number in (kept, other))
    for ours, theirs in (("first", "second"), ("second", "first")):
        db.execute(
            f"UPDATE OR IGNORE decisions SET first = min(?1, {theirs}), second = max(?1, {theirs}) "
            f"WHERE {ours} = ?2",
            (new, old),
        )
    db.execute("UPDATE OR IGNORE own_works SET track = ? WHERE track = ?", (new, old))
    db.execute("UPDATE files SET recording = ? WHERE recording = ?", (kept, other))
    db.execute("DELETE FROM recordings WHERE number = ?", (other,))


class StoredTracks(Sequence[Track]):
    """A lazy sequence of recordings, each read from the database when it is indexed.

    It has the recordings with these `digests`, or by default all of them in order of digest.
    Indexing raises `RecordingGoneError` if one has been removed, and `LibraryError` if its
    descriptors are damaged. The tracks come without their lyrics.
    """

    def __init__(self, db: Connection, digests: Sequence[int] | None = None) -> None:
        if digests is None:
            rows = db.execute("SELECT digest FROM recordings ORDER BY 1")
            digests = array("q", (digest for (digest,) in rows))  # which NumPy reads with no copy
        self.digests: Sequence[int] = digests
        self.db = db
        self._reading = threading.Lock()

    def __len__(self) -> int:
        return len(self.digests)

    @overload
    def __getitem__(self, index: int) -> Track: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Track]: ...
    def __getitem__(self, index: int | slice) -> Track | Sequence[Track]:
        if isinstance(index, slice):
            return StoredTracks(self.db, self.digests[index])
        digest = self.digests[index]
        with self._reading:
            rows = self.db.execute(
                "SELECT id, descriptors.packed, envelopes.packed, checksum FROM recordings "
                "LEFT JOIN descriptors ON descriptors.recording = number "
                "LEFT JOIN envelopes ON envelopes.recording = number WHERE digest = ?",
                (digest,),
            ).fetchall()
        if not rows:
            raise RecordingGoneError("a track has just been removed from the library")
        ((name, packed, fine, checksum),) = rows
        if digest_of(packed or b"") != digest:
            raise LibraryError(
                f"the library's descriptors of {name} are damaged: run `samesong check`"
            )
        return replace(unpack(packed), envelopes=checked_envelopes(fine, checksum))
