"""Whether the library already knows a file's bytes, told without decoding them."""

import filecmp
from collections.abc import Iterator
from dataclasses import dataclass
from sqlite3 import Connection

from samesong import descriptors
from samesong.library.scanning import UNREADABLE, File, PathLike, look_at


@dataclass(frozen=True, slots=True)
class Known:
    """What the library holds about a file."""

    file: File
    recording: int
    own_id: str | None
    artist: str | None
    title: str | None
    sample: int
    version: int
    digest: int

    @property
    def outdated(self) -> bool:
        return self.version < descriptors.VERSION


def known(db: Connection, file: File) -> Known | None:
    """The entry in this file's place."""
    found = next(_select(db, "target = ?", file.target), None)
    return found or next(_select(db, "path = ?", file.path), None)


def recognise(db: Connection, file: File) -> Known | None:
    """An entry that was made from these very bytes, at this path or another."""
    here = known(db, file)
    if here and here.file.state == file.state:
        return here
    stamp = "size = ? AND modified = ?"
    if not any(_select(db, stamp, file.size, file.modified)):
        return None
    if (sample := file.sample()) == UNREADABLE:
        return None
    marks = file.size, file.modified, sample
    if here and (here.file.size, here.file.modified, here.sample) == marks:
        return here
    alike = _select(db, f"{stamp} AND sample = ?", *marks)
    return next((entry for entry in alike if not _differs(entry.file, file)), None)


def at(db: Connection, path: PathLike) -> Known | None:
    """The same for whatever file is at a path now."""
    return recognise(db, file) if (file := look_at(path)) else None


def _differs(original: File, copy: File) -> bool:
    """People delete what is called identical, so an original that is still there is read whole."""
    now = look_at(original.path)
    if now is None or (now.size, now.modified) != (original.size, original.modified):
        return False
    try:
        return not filecmp.cmp(original, copy, shallow=False)
    except OSError:
        return True


def _select(db: Connection, where: str, *values: object) -> Iterator[Known]:
    rows = db.execute(
        "SELECT path, target, size, modified, changed, "
        "recording, own_id, artist, title, sample, version, digest "
        f"FROM files JOIN recordings ON recording = number WHERE {where}",
        values,
    )
    return (Known(File(*row[:5]), *row[5:]) for row in rows)
