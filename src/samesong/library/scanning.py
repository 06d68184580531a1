"""What is on disk: the files that paths name, and enough about each to see that it has changed."""

import functools
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from samesong.audio.files import audio_files
from samesong.errors import InputError, Skipped

PathLike = str | bytes | os.PathLike[str]
PATH_TYPES = (str, bytes, os.PathLike)

SAMPLE_BYTES = 1 << 14  # read at the start, the middle and the end of a file
UNREADABLE = -1  # in place of their checksum


@dataclass(frozen=True, slots=True)
class File:
    """`path` is absolute and as the user named it; `target` has its links resolved."""

    path: bytes
    target: bytes
    size: int = 0
    modified: int = 0
    changed: int = 0

    def __fspath__(self) -> str:
        return os.fsdecode(self.path)

    @property
    def state(self) -> tuple[bytes, int, int, int]:
        """What stays the same while a file is untouched, by whichever path it is reached."""
        return self.target, self.size, self.modified, self.changed

    def sample(self) -> int:
        """A checksum that, with the size and time, recognises a moved file without decoding it."""
        checksum = 0
        try:
            with Path(self).open("rb", buffering=0) as file:
                for start in (0, self.size // 2, max(self.size - SAMPLE_BYTES, 0)):
                    file.seek(start)
                    checksum = zlib.crc32(file.read(SAMPLE_BYTES), checksum)
        except OSError:
            return UNREADABLE
        return checksum

    def volume(self) -> bytes:
        return os.fsencode(_mount_point(Path(os.fsdecode(self.target)).parent))


def absolute(path: PathLike) -> bytes:
    if not (name := os.fsdecode(path)) or "\0" in name:
        raise InputError(f"{name!r} is not a path")
    given = Path(name).absolute()
    if ".." in given.parts:  # after a link it leads to the parent of the link's target
        after = len(given.parts) - given.parts[::-1].index("..")
        given = Path(os.path.realpath(Path(*given.parts[:after])), *given.parts[after:])
    return os.fsencode(given)


def target(path: PathLike) -> bytes:
    return os.path.realpath(absolute(path))


def look_at(path: PathLike) -> File | None:
    """The file at a path, if there is one."""
    try:
        return _look_at(absolute(path), os.path.realpath)
    except OSError:
        return None


def scan(paths: Iterable[PathLike]) -> tuple[list[File], list[Skipped]]:
    """Every file named and all the audio in every folder named, each once, however it is linked."""
    roots = [*map(absolute, paths)]
    if roots and not any(map(os.path.lexists, roots)):
        raise InputError(f"{os.fsdecode(roots[0])}: no such file or folder")
    files: dict[bytes, File] = {}
    skipped: dict[str, Skipped] = {}
    resolve = functools.cache(os.path.realpath)

    def skip(error: OSError) -> None:
        name = os.fsdecode(error.filename)
        skipped[name] = Skipped(name, f"cannot be read: {error.strerror}")

    def named() -> Iterator[bytes]:
        for path in roots:
            if os.path.isdir(path):  # noqa: PTH112 (`Path` would raise inside a closed folder)
                yield from map(os.fsencode, audio_files(Path(os.fsdecode(path)), on_error=skip))
            else:
                yield path

    for path in named():
        try:
            file = _look_at(path, resolve)
        except OSError as error:
            skip(error)
        else:
            if file.target not in files or file.path == file.target:
                files[file.target] = file
    return list(files.values()), list(skipped.values())


def is_gone(path: bytes, volume: bytes) -> bool:
    """Whether a file has left its place, and is not just on a drive that is unplugged."""
    try:
        Path(os.fsdecode(path)).stat()
    except (FileNotFoundError, NotADirectoryError):
        return os.path.ismount(volume)
    except OSError:
        pass
    return False


def _look_at(path: bytes, resolve: Callable[[bytes], bytes]) -> File:
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        real, status = os.path.realpath(path), os.stat(path)  # noqa: PTH116
    else:
        folder, name = os.path.split(path)
        real = os.path.join(resolve(folder), name)  # noqa: PTH118
    return File(path, real, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def _mount_point(folder: Path) -> Path:
    return next(filter(os.path.ismount, (folder, *folder.parents)), Path(folder.anchor))
