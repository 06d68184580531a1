"""File entries, the library's records of its files: finding, listing and removing them."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from sqlite3 import Connection
from typing import Any, NamedTuple
from urllib.parse import quote

from samesong.audio.quality import Quality
from samesong.errors import InputError
from samesong.library.store import change_detection, filters, own_works, recordings
from samesong.library.store.identity import File, PathLike, absolute, look_at, target

_FROM = "FROM files JOIN recordings ON recording = number"
_COLUMNS = (
    "coalesce(own_id, id), path, duration, artist, title, size, id, digest, damage, "
    f"{own_works.WORK}, modified, changed, sample, checksum, quality"
)
_UPLOADED = os.fsdecode(absolute("/samesong-uploads")) + os.sep
_CONTAINS = "contains(id, own_id, path, artist, title)"


class AsAdded(NamedTuple):
    """A file's times, checksums and packed quality when it was last added: see `Content`."""

    modified: int = 0
    changed: int = 0
    sample: int = 0
    checksum: int | None = None
    quality: bytes | None = None

    def unpacked_quality(self) -> Quality | None:
        return Quality.unpack(self.quality) if self.quality else None


@dataclass(frozen=True)
class Entry:
    """A file in the library.

    Attributes
    ----------
    id
        The user's own id for the file, or else the same as `recording`.
    path
        The absolute path under which it was added.
    duration
        Its length in seconds.
    artist, title
        Its tags, if it has them.
    size
        Its size in bytes.
    recording
        The library's id for its sound. Files with the same descriptors share one.
    digest
        A hash of those descriptors. Unlike `recording`, it can change with a new analysis.
    damage
        How the file is damaged, if it is known to be.
    work
        The id of its work: the one that the user gave, or else the one in its tags.
    as_added
        Its times, checksums and quality when it was last added, for change detection.
    """

    id: str
    path: str
    duration: float
    artist: str | None
    title: str | None
    size: int
    recording: str
    digest: int
    damage: str | None = None
    work: str | None = None
    as_added: AsAdded = field(default=AsAdded(), repr=False, compare=False)

    @property
    def missing(self) -> bool:
        """Whether nothing is found at its path now. A missing file can still match a query."""
        return not os.path.exists(self.path)  # noqa: PTH110

    @property
    def intact(self) -> bool:
        """Whether the file is there, with the very bytes that it had when it was last added."""
        return (now := look_at(self.path)) is not None and self.describes(now)

    @property
    def changed(self) -> bool:
        """Whether the file is there, but is not as it was when it was last added."""
        return (now := look_at(self.path)) is not None and not self.describes(now)

    @property
    def name(self) -> str:
        """`Artist - Title`. The file's name stands in for a missing title."""
        return " - ".join(filter(None, [self.artist, self.title or Path(self.path).stem]))

    def describes(self, file: File) -> bool:
        """Whether a file has the bytes that this entry was made from.

        The file is read only if it has the stored size but different times.
        """
        then = self.as_added
        if file.stamp == (self.size, then.modified, then.changed):
            return True
        if file.size != self.size or file.sample() != then.sample:
            return False
        if then.checksum is None:
            return file.modified == then.modified
        return file.checksum() == then.checksum

    def to_json(self) -> dict[str, Any]:
        names = ("id", "path", "duration", "artist", "title", "recording", "missing", "damage")
        return {name: getattr(self, name) for name in (*names, "work")}


def select(db: Connection, where: str = "1", *values: object, page: str = "") -> list[Entry]:
    """Return the entries that meet an SQL condition, by path. `page` is a LIMIT clause."""
    rows = db.execute(f"SELECT {_COLUMNS} {_FROM} WHERE {where} ORDER BY path {page}", values)
    return [_entry(row) for row in rows]


def _entry(row: tuple[Any, ...]) -> Entry:
    values: tuple[Any, ...] = (row[0], os.fsdecode(row[1]), *row[2:10], AsAdded._make(row[10:]))
    return Entry(*values)


def listed(db: Connection, words: str, offset: int, limit: int | None) -> list[Entry]:
    page = f"LIMIT {-1 if limit is None else int(limit)}"
    if words:
        return select(db, _filter(db, words), page=f"{page} OFFSET {int(offset)}")
    # Finding the page's first path needs only the index of paths, so skipped rows are never joined.
    first = "SELECT path FROM files ORDER BY path LIMIT 1 OFFSET ?"
    return select(db, f"path >= ({first})", int(offset), page=page)


def count(db: Connection, words: str) -> int:
    query = f"SELECT count(*) {_FROM if words else 'FROM files'} WHERE {_filter(db, words)}"
    return int(db.execute(query).fetchone()[0])


def by_digest(db: Connection, digests: Iterable[int]) -> dict[int, list[Entry]]:
    """The files of each of these recordings."""
    found: dict[int, list[Entry]] = {}
    for entry in select(db, "digest IN (SELECT value FROM json_each(?))", json.dumps([*digests])):
        found.setdefault(entry.digest, []).append(entry)
    return found


def of_files(db: Connection, files: Iterable[File], where: str = "1") -> list[Entry]:
    return [e for file in files for e in select(db, f"target = ? AND {where}", file.target)]


def named(db: Connection, name: PathLike, *, folders: bool = False) -> list[Entry]:
    """Return the entries that an id or a path refers to, whether or not the files still exist.

    With `folders`, a path also selects every entry under it. Raises `InputError` if there is none.
    """
    text = os.fsdecode(name)
    found = []
    if isinstance(name, str) and name.isprintable():
        found = select(db, "own_id = ?", name) or select(db, "id = ?", name)
    if not found:
        for column, value in (("path", absolute(name)), ("target", target(name))):
            found += select(db, f"{column} = ?", value)
            if folders:
                inside = value.rstrip(os.sep.encode()) + os.sep.encode()
                beyond = inside[:-1] + bytes([inside[-1] + 1])
                found += select(db, f"{column} >= ? AND {column} < ?", inside, beyond)
    if not found and (file := look_at(name)):
        for other in change_detection.under_other_names(db, file):
            found += select(db, "path = ?", other.file.path)
    if not found:
        raise InputError(f"{text}: no such path or id in the library")
    return list(dict.fromkeys(found))


def remove(db: Connection, entries: Sequence[Entry]) -> None:
    query = "DELETE FROM files WHERE path = ? RETURNING recording"
    left = {row[0] for entry in entries for row in db.execute(query, (os.fsencode(entry.path),))}
    recordings.drop_unused(db, left)
    own_works.forget_unused(db, {name for e in entries for name in (e.id, e.recording)})


def _filter(db: Connection, words: str) -> str:
    """Return an SQL condition that an entry's id, path or tags contain every word.

    The condition calls a function that this registers on the connection.
    """
    wanted = filters.words_of(words)

    def contains(
        name: str, own_id: str | None, path: bytes, artist: str | None, title: str | None
    ) -> bool:
        text = filters.searchable(own_id, path, artist, title)
        return all(filters.holds(word, text, f" {name}") for word in wanted)

    db.create_function("contains", 5, contains)
    return _CONTAINS if wanted else "1"


def uploaded_path(own_id: str) -> str:
    """The path of a track whose audio was sent to a server, which keeps only its descriptors."""
    return f"{_UPLOADED}{quote(own_id, safe='')}.track"


def is_uploaded(entry: Entry) -> bool:
    """Such a track never had a file here, so its file cannot have gone."""
    return entry.path.startswith(_UPLOADED)


def within_reach(copies: Sequence[Entry]) -> Entry:
    """Of entries with the same sound, return the first whose file is intact, or else the first."""
    return next((entry for entry in copies if entry.intact), copies[0])
