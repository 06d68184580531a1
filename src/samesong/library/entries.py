"""An entry is a file that the library knows: finding entries, and removing them."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import Any

from samesong.errors import InputError
from samesong.library import recordings
from samesong.library.scanning import File, PathLike, absolute, target

_FROM = "FROM files JOIN recordings ON recording = number"
_COLUMNS = "coalesce(own_id, id), path, duration, artist, title, size, id, digest"
_CONTAINS = "contains(coalesce(own_id, id), path, artist, title)"


@dataclass(frozen=True)
class Entry:
    """A file in the library. Identical copies share a `recording`, which is the library's id.

    `id` is the user's own id for the file, or else that one. `size` is in bytes.
    """

    id: str
    path: str
    duration: float
    artist: str | None
    title: str | None
    size: int
    recording: str
    digest: int

    @property
    def missing(self) -> bool:
        """Whether the file is out of reach now. It is searched all the same."""
        return not os.path.exists(self.path)  # noqa: PTH110

    @property
    def intact(self) -> bool:
        """Whether the file is there, and of the size that it had when it was last added."""
        return not self.missing and Path(self.path).stat().st_size == self.size

    @property
    def name(self) -> str:
        """`Artist - Title`, with the file's name for a title that it lacks."""
        return " - ".join(filter(None, [self.artist, self.title or Path(self.path).stem]))

    def to_json(self) -> dict[str, Any]:
        names = ("id", "path", "duration", "artist", "title", "recording")
        return {name: getattr(self, name) for name in names}


def select(db: Connection, where: str = "1", *values: object, page: str = "") -> list[Entry]:
    rows = db.execute(f"SELECT {_COLUMNS} {_FROM} WHERE {where} ORDER BY path {page}", values)
    return [Entry(name, os.fsdecode(path), *rest) for name, path, *rest in rows]


def listed(db: Connection, words: str, offset: int, limit: int | None) -> list[Entry]:
    page = f"LIMIT {-1 if limit is None else int(limit)}"
    if words:
        return select(db, _filter(db, words), page=f"{page} OFFSET {int(offset)}")
    first = "SELECT path FROM files ORDER BY path LIMIT 1 OFFSET ?"  # skips in the index alone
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
    """The entries that an id or a path stands for, whether or not the file is still there."""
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
    if not found:
        raise InputError(f"{text}: no such path or id in the library")
    return list(dict.fromkeys(found))


def remove(db: Connection, entries: Iterable[Entry]) -> None:
    query = "DELETE FROM files WHERE path = ? RETURNING recording"
    left = {row[0] for entry in entries for row in db.execute(query, (os.fsencode(entry.path),))}
    recordings.drop_unused(db, left)


def searchable(name: str, path: PathLike, artist: str | None, title: str | None) -> str:
    """The text in which a filter looks for its words."""
    return f"{name} {os.fsdecode(path)} {artist or ''} {title or ''}".casefold()


def _filter(db: Connection, words: str) -> str:
    """The condition that an entry's id, path or tags hold every word, in any letter case."""
    wanted = words.casefold().split()

    def contains(name: str, path: bytes, artist: str | None, title: str | None) -> bool:
        text = searchable(name, path, artist, title)
        return all(word in text for word in wanted)

    db.create_function("contains", 4, contains)
    return _CONTAINS if wanted else "1"
