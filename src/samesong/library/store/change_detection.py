"""Change detection: whether the library already knows a file's bytes, without decoding them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from sqlite3 import Connection
from typing import NamedTuple

from samesong import descriptors
from samesong.library.store.identity import UNREADABLE, File, PathLike, is_one_file, look_at


class Content(NamedTuple):
    """What was read from a file's bytes, as the columns of `files` hold it.

    `sample` and `checksum` come from the `File` methods of those names, and `quality` is a packed
    `Quality`. If the file was added in format 1, `checksum`, `damage` and `quality` are None.
    `work` is empty if the tags name none, and None if an earlier release read them.
    """

    artist: str | None
    title: str | None
    sample: int
    checksum: int | None
    damage: str | None
    quality: bytes | None
    work: str | None


@dataclass(frozen=True, slots=True)
class Known:
    """A file's stored entry, with its recording's number, analysis version and digest."""

    file: File
    content: Content
    recording: int
    own_id: str | None
    version: int
    digest: int

    @property
    def outdated(self) -> bool:
        """Whether its descriptors come from an older analysis."""
        return self.version < descriptors.VERSION

    @property
    def unmeasured(self) -> bool:
        """Whether it was added before files' quality, damage and envelopes were measured."""
        return self.content.checksum is None


def in_place(db: Connection, file: File) -> Known | None:
    """The entry that has this file's path or target."""
    found = next(select(db, "target = ?", file.target), None)
    return found or next(select(db, "path = ?", file.path), None)


def under_other_names(db: Connection, file: File) -> Iterator[Known]:
    """Yield the entries under other paths that reach this same file, such as hard links.

    They are found by inode, so an entry that was added with a different inode is missed.
    """
    if file.inode:
        for entry in select(db, "inode = ? AND target != ?", file.inode, file.target):
            if (now := look_at(entry.file.path)) and is_one_file(now, file):
                yield entry


def known(db: Connection, file: File) -> Known | None:
    """This file's entry, by any of its names."""
    return in_place(db, file) or next(under_other_names(db, file), None)


def recognise(db: Connection, file: File) -> Known | None:
    """Find an entry that was made from exactly this file's bytes, at this path or another.

    The cheapest tests come first: the size and times, then a checksum of three parts of the file,
    and only then a checksum of all of it.
    """
    here = known(db, file)
    if here and here.file.stamp == file.stamp:
        return here
    if not db.execute("SELECT 1 FROM files WHERE size = ?", (file.size,)).fetchone():
        return None
    if (sample := file.sample()) == UNREADABLE:
        return None
    checksum = cache(file.checksum)

    def has_these_bytes(entry: Known) -> bool:
        if (entry.file.size, entry.content.sample) != (file.size, sample):
            return False
        # A format 1 entry has no checksum. The time will do, as its file is about to be decoded.
        if entry.unmeasured:
            return entry.file.modified == file.modified
        untouched = file.inode and (entry.file.inode, entry.file.stamp) == (file.inode, file.stamp)
        return bool(untouched) or entry.content.checksum == checksum()

    alike = select(db, "size = ? AND sample = ?", file.size, sample)
    return next(filter(has_these_bytes, chain([here] if here else [], alike)), None)


def at(db: Connection, path: PathLike) -> Known | None:
    """Apply `recognise` to the file that is at a path now. None if there is no such file."""
    return recognise(db, file) if (file := look_at(path)) else None


def select(db: Connection, where: str, *values: object) -> Iterator[Known]:
    rows = db.execute(
        "SELECT path, target, size, modified, changed, coalesce(inode, 0), "
        f"recording, own_id, version, digest, {', '.join(Content._fields)} "
        f"FROM files JOIN recordings ON recording = number WHERE {where}",
        values,
    )
    return (Known(File(*row[:6]), Content(*row[10:]), *row[6:10]) for row in rows)
