"""The integrity check, which reads the whole library and verifies its checksums."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from samesong import descriptors, progress
from samesong.library.cache.neighbour_lists import checksum_of
from samesong.library.store import entries, index_files, recordings
from samesong.library.store.entries import Entry


@dataclass(frozen=True)
class Report:
    """The result of `Library.check`.

    Attributes
    ----------
    tracks, recordings
        The numbers of files and of distinct recordings. Both are 0 if SQLite's own integrity check
        fails, since nothing more is read then.
    missing
        The entries whose audio files cannot be found.
    outdated
        The number of recordings that an older release analysed. Adding their files renews them.
    problems
        A message for each fault in the library itself. Only these make `ok` false.
    damaged
        The entries whose audio files were found to be damaged when they were added.
    """

    tracks: int
    recordings: int
    missing: tuple[Entry, ...]
    outdated: int
    problems: tuple[str, ...]
    damaged: tuple[Entry, ...] = ()

    @property
    def ok(self) -> bool:
        return not self.problems

    def to_json(self) -> dict[str, Any]:
        files = {name: [e.to_json() for e in vars(self)[name]] for name in ("missing", "damaged")}
        return {"ok": self.ok} | vars(self) | files


def check(db: Connection, folder: Path) -> Report:
    problems = [row[0] for row in db.execute("PRAGMA integrity_check") if row[0] != "ok"]
    if problems:
        return Report(0, 0, (), 0, tuple(problems))
    unmeasured = "SELECT recording FROM files WHERE checksum IS NULL"
    query = (
        f"SELECT count(*), count(*) FILTER (WHERE version < ? OR number IN ({unmeasured})) "
        "FROM recordings"
    )
    count, outdated = db.execute(query, (descriptors.VERSION,)).fetchone()
    problems = [*_loose_rows(db), *_damaged_descriptors(db, count), *_damaged_lists(db)]
    problems += _damaged_shards(folder)
    files = entries.select(db)
    missing = tuple(entry for entry in files if entry.missing)
    damaged = tuple(entry for entry in files if entry.damage)
    return Report(len(files), count, missing, outdated, tuple(problems), damaged)


def _loose_rows(db: Connection) -> Iterator[str]:
    """Report rows with a broken foreign key, and recordings that have no file."""
    for table, row, parent, _ in db.execute("PRAGMA foreign_key_check"):
        yield f"row {row} of the {table} refers to none of the {parent}"
    query = "SELECT id FROM recordings WHERE number NOT IN (SELECT recording FROM files)"
    for (name,) in db.execute(query):
        yield f"recording {name} has no file"


def _damaged_descriptors(db: Connection, count: int) -> Iterator[str]:
    query = (
        "SELECT id, digest, descriptors.packed, envelopes.packed, checksum FROM recordings "
        "LEFT JOIN descriptors ON descriptors.recording = number "
        "LEFT JOIN envelopes ON envelopes.recording = number"
    )
    with progress.task("Checking", count) as advance:
        for name, digest, packed, fine, checksum in db.execute(query):
            spoilt = fine is not None and not recordings.checked_envelopes(fine, checksum)
            if spoilt or packed is None or recordings.digest_of(packed) != digest:
                for entry in entries.select(db, "id = ?", name):
                    yield f"{entry.path}: its descriptors are damaged: remove it and add it again"
            advance(1)


def _damaged_shards(folder: Path) -> Iterator[str]:
    """Shards that are missing, or from another release, are no fault: a search makes them."""
    if index_files.listed(folder):
        from samesong.library.cache.stored_index import damaged_files

        for file in damaged_files(folder):
            yield f"{file}: this part of the index is damaged: delete it, and it is made again"


def _damaged_lists(db: Connection) -> Iterator[str]:
    rows = db.execute("SELECT checksum, digest, turn, reached, packed FROM neighbours")
    if count := sum(checksum != checksum_of(*values) for checksum, *values in rows):
        yield f"{count:,} lists of scores are damaged: `groups` makes them again when it needs them"
