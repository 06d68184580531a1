"""What the latest `groups` found out about the library's works, kept for searches to use."""

import hashlib
import io
import zlib
from collections.abc import Sequence
from dataclasses import astuple
from sqlite3 import Connection

import numpy as np

from samesong.library.cache.matcher import Matcher
from samesong.library.store.database import transaction
from samesong.library.store.recordings import StoredTracks
from samesong.matching.scoring.null_model import NullModel
from samesong.matching.scoring.odds import Odds
from samesong.matching.works.diffusion import Graph
from samesong.matching.works.inference import Works

# Works are kept and used only if they and the library have this share of their recordings in
# common. The others count as having no version.
LEAST_SHARE = 0.8

_ARRAYS = ("labels", "memberships", "hubness", "usual", "stand_ins")


def save(db: Connection, key: str, lyrics: bool, digests: Sequence[int], works: Works) -> None:
    """Keep the works of the recordings with these digests, which were grouped with or without
    `lyrics`, by the matcher that has this `key`."""
    if len(digests) < LEAST_SHARE * db.execute("SELECT count(*) FROM recordings").fetchone()[0]:
        return
    arrays = {name: getattr(works, name) for name in _ARRAYS} | vars(works.graph)
    numbers = [works.level, works.odds.density, *astuple(works.odds.null)]
    np.savez(buffer := io.BytesIO(), digests=digests, numbers=numbers, **arrays)
    packed, decided = buffer.getvalue(), _decisions(db)
    row = key, lyrics, decided, zlib.crc32(packed)
    query = "SELECT 1 FROM works WHERE (scoring, lyrics, decisions, checksum) = (?, ?, ?, ?)"
    if not db.execute(query, row).fetchone():
        with transaction(db, revises=False):
            db.execute("DELETE FROM works WHERE scoring NOT IN (SELECT scoring FROM scopes)")
            db.execute("REPLACE INTO works VALUES (?, ?, ?, ?, ?)", (*row, packed))


def load(tracks: StoredTracks, matcher: Matcher, lyrics: bool) -> Works | None:
    """The works of all the recordings of a snapshot.

    None if they are missing, damaged or too old, or if the user has made a decision since. Those
    found with lyrics serve only a query that has `lyrics`.
    """
    query = (
        "SELECT rowid, checksum FROM works WHERE scoring = ? AND lyrics <= ? AND decisions = ? "
        "ORDER BY rowid DESC"
    )
    row = tracks.db.execute(query, (matcher.key, lyrics, _decisions(tracks.db))).fetchone()
    return (
        matcher.memory.recall(tracks.db, "works", lambda: _read(tracks, *row), row) if row else None
    )


def _read(tracks: StoredTracks, number: int, checksum: int) -> Works | None:
    (packed,) = tracks.db.execute("SELECT packed FROM works WHERE rowid = ?", (number,)).fetchone()
    if zlib.crc32(packed) != checksum:
        return None
    digests = np.asarray(tracks.digests, np.int64)
    arrays = dict(np.load(io.BytesIO(packed), allow_pickle=False))
    _, then, now = np.intersect1d(arrays["digests"], digests, True, return_indices=True)
    if len(now) < LEAST_SHARE * max(len(digests), len(arrays["digests"])):
        return None
    level, density, *tail = arrays["numbers"].tolist()
    works = Works(
        **{name: arrays[name] for name in _ARRAYS},
        level=level,
        odds=Odds(NullModel(*tail), density),
        graph=Graph(arrays["neighbours"], arrays["affinities"]),
    )
    if len(now) == len(digests) == len(works.labels):
        return works
    rows = np.full(len(works.labels), -1)
    rows[then] = now
    return works.moved(rows, len(digests))


def _decisions(db: Connection) -> bytes:
    """A hash of all the user's decisions."""
    rows = db.execute("SELECT first, second, same FROM decisions ORDER BY 1, 2").fetchall()
    return hashlib.sha256(repr(rows).encode()).digest()
