"""The user's word on whether two recordings are versions of one song."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from sqlite3 import Connection
from typing import Any

from samesong.errors import InputError
from samesong.library import entries
from samesong.library.entries import Entry
from samesong.library.scanning import PathLike


@dataclass(frozen=True)
class Decision:
    """`same` is true of a confirmed pair, and false of a rejected one."""

    first: Entry
    second: Entry
    same: bool

    def to_json(self) -> dict[str, Any]:
        tracks = [self.first.to_json(), self.second.to_json()]
        return {"decision": "confirmed" if self.same else "rejected", "tracks": tracks}


def record(db: Connection, first: PathLike, second: PathLike, same: bool | None) -> bool:
    """Store a decision, or with `None` take it back. Returns whether the pair had one before."""
    ours, theirs = ({e.recording for e in entries.named(db, name)} for name in (first, second))
    if ours & theirs:
        raise InputError(f"{first!s} and {second!s} are one recording: there is nothing to decide")
    pairs = [sorted(pair) for pair in product(ours, theirs)]
    before = db.executemany("DELETE FROM decisions WHERE first = ? AND second = ?", pairs).rowcount
    if same is not None:
        db.executemany("INSERT INTO decisions VALUES (?, ?, ?)", [(*pair, same) for pair in pairs])
    return before > 0


def between(db: Connection, tracks: Connection) -> Mapping[tuple[int, int], bool]:
    """A library's decisions on the recordings that `tracks` holds, by their digests."""
    found = {}
    for *pair, same in db.execute("SELECT first, second, same FROM decisions").fetchall():
        rows = tracks.execute("SELECT digest FROM recordings WHERE id IN (?, ?)", pair).fetchall()
        if len(rows) == 2:
            found[rows[0][0], rows[1][0]] = bool(same)
    return found


def about(db: Connection, number: int | None) -> Mapping[int, bool]:
    """The decisions on one recording, by the digest of the other."""
    rows = db.execute(
        "SELECT other.digest, same FROM recordings AS this "
        "JOIN decisions ON this.id IN (first, second) "
        "JOIN recordings AS other ON other.id = iif(this.id = first, second, first) "
        "WHERE this.number = ?",
        (number,),
    )
    return {digest: bool(same) for digest, same in rows}


def listed(db: Connection) -> list[Decision]:
    pairs = between(db, db)
    files = entries.by_digest(db, (digest for pair in pairs for digest in pair))
    return [Decision(files[a][0], files[b][0], same) for (a, b), same in pairs.items()]
