"""The user's word on whether two recordings are versions of one song."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from sqlite3 import Connection
from typing import Any

from samesong.descriptors import Track
from samesong.errors import InputError
from samesong.library import entries, recordings
from samesong.library.entries import Entry
from samesong.library.scanning import PathLike

Subject = PathLike | Track  # an id or a path in the library, or a sound that need not be in it


@dataclass(frozen=True)
class Decision:
    """`same` is true of a confirmed pair, and false of a rejected one."""

    first: Entry
    second: Entry
    same: bool

    def to_json(self) -> dict[str, Any]:
        tracks = [self.first.to_json(), self.second.to_json()]
        return {"decision": "confirmed" if self.same else "rejected", "tracks": tracks}


def record(db: Connection, first: Subject, second: Subject, same: bool | None) -> bool:
    """Store a decision, or with `None` take it back. Returns whether the pair had one before."""
    ours, theirs = _ids(db, first), _ids(db, second)
    if ours & theirs:
        a, b = ("a track" if isinstance(name, Track) else str(name) for name in (first, second))
        raise InputError(f"{a} and {b} are one recording: there is nothing to decide")
    pairs = [sorted(pair) for pair in product(ours, theirs)]
    before = db.executemany("DELETE FROM decisions WHERE first = ? AND second = ?", pairs).rowcount
    if same is not None:
        db.executemany("INSERT INTO decisions VALUES (?, ?, ?)", [(*pair, same) for pair in pairs])
    return before > 0


def lookup(db: Connection, first: Subject, second: Subject) -> bool | None:
    """The decision on a pair, if there is one."""
    query = "SELECT same FROM decisions WHERE first = ? AND second = ?"
    row = db.execute(query, sorted(min(_ids(db, name)) for name in (first, second))).fetchone()
    return bool(row[0]) if row else None


def between(db: Connection, tracks: Connection) -> Mapping[tuple[int, int], bool]:
    """A library's decisions on the recordings that `tracks` holds, by their digests."""
    found = {}
    for *pair, same in db.execute("SELECT first, second, same FROM decisions").fetchall():
        rows = tracks.execute("SELECT digest FROM recordings WHERE id IN (?, ?)", pair).fetchall()
        if len(rows) == 2:
            found[rows[0][0], rows[1][0]] = bool(same)
    return found


def about(db: Connection, track: Track) -> Mapping[int, bool]:
    """The decisions on one recording, by the digest of the other."""
    rows = db.execute(
        "SELECT digest, same FROM decisions "
        "JOIN recordings ON id = iif(:this = first, second, first) WHERE :this IN (first, second)",
        {"this": recordings.id_for(db, track)},
    )
    return {digest: bool(same) for digest, same in rows}


def listed(db: Connection) -> list[Decision]:
    pairs = between(db, db)
    files = entries.by_digest(db, (digest for pair in pairs for digest in pair))
    made = [Decision(files[a][0], files[b][0], same) for (a, b), same in pairs.items()]
    return sorted(made, key=lambda decision: (decision.first.path, decision.second.path))


def _ids(db: Connection, subject: Subject) -> set[str]:
    if isinstance(subject, Track):
        return {recordings.id_for(db, subject)}
    return {entry.recording for entry in entries.named(db, subject)}
