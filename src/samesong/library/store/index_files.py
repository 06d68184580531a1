"""The files of the candidate index: shards, in a folder beside the SQLite file.

They are only a cache, and need no lock. A file gets its name once it is complete, and never changes
after that. Its entries are keyed by digest, so they cannot go out of date. Whatever other processes
write or delete meanwhile, the worst result is that an entry is there twice, or is made again.
"""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

FOLDER = "index"
SUFFIX, DRAFT_SUFFIX = ".shard", ".draft"
ABANDONED_SECONDS = 600  # for which a draft has not been written to, if its writer was killed


def listed(library: Path, version: str = "") -> dict[Path, tuple[int, int]]:
    """The shards of one `version`, or else of all, each with its size and modification time."""
    while True:
        with suppress(FileNotFoundError):  # it was merged into one that is not in this list yet
            files = sorted((library / FOLDER).glob(f"{version}*{SUFFIX}"))
            return {file: stamp(file) for file in files}


@contextmanager
def created(library: Path, version: str) -> Iterator[tuple[Path, IO[bytes]]]:
    """A new shard's path, and a file to write it to, which appears there when the context ends."""
    path = library / FOLDER / f"{version}-{uuid.uuid4().hex}{SUFFIX}"
    draft = path.with_suffix(DRAFT_SUFFIX)
    path.parent.mkdir(exist_ok=True)
    try:
        with draft.open("wb") as file:
            yield path, file
        draft.replace(path)
    finally:
        delete(draft)


def tidy(library: Path, version: str | None) -> None:
    """Delete abandoned drafts, and every shard that is not of this `version`."""
    for file in listed(library):
        if version is None or not file.name.startswith(version):
            delete(file)
    for draft in (library / FOLDER).glob(f"*{DRAFT_SUFFIX}"):
        with suppress(OSError):
            if draft.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                draft.unlink()


def delete(file: Path) -> None:
    """Windows refuses while a process has the file mapped. It is then deleted another time."""
    with suppress(OSError):
        file.unlink()


def stamp(file: Path) -> tuple[int, int]:
    status = file.lstat()
    return status.st_size, status.st_mtime_ns
