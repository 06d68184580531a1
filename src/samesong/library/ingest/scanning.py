"""Scanning paths and folders for audio files, so that each file is found once."""

import functools
import os
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from samesong.audio.files import audio_files
from samesong.errors import InputError, Skipped
from samesong.library.store.identity import File, PathLike, absolute, file_at


@dataclass(frozen=True)
class PassedOver:
    """What a scan left out on purpose.

    Attributes
    ----------
    folders
        The recycle bins, snapshots and hidden folders that were not entered.
    suffixes
        The number of files with each suffix that is not decoded. The pictures and notes that
        usually lie beside music are not counted.
    """

    folders: tuple[str, ...] = ()
    suffixes: Mapping[str, int] = field(default_factory=dict)

    @classmethod
    def of(cls, folders: Iterable[Path], suffixes: Iterable[str]) -> "PassedOver":
        """From each folder, and the suffix of each file, as a walk meets them."""
        names = dict.fromkeys(map(os.fspath, folders))
        return cls(tuple(names), dict(Counter(suffixes).most_common()))

    def to_json(self) -> dict[str, Any]:
        return {"folders": list(self.folders), "suffixes": dict(self.suffixes)}


@dataclass(frozen=True)
class Scan:
    """The result of a scan.

    `files` has one path for each file. `other_names` has any further paths that reached the same
    file, and `skipped` those that could not be read.
    """

    files: Sequence[File]
    other_names: Mapping[File, Sequence[File]] = field(default_factory=dict)
    skipped: tuple[Skipped, ...] = ()
    passed_over: PassedOver = field(default_factory=PassedOver)


def scan(paths: Iterable[PathLike], own_ids: Mapping[bytes, str] | None = None) -> Scan:
    """Find the named files and all the audio in the named folders, each once however it is linked.

    `own_ids` maps resolved paths to the user's ids. Hard links with different ids are all kept, so
    that no id is lost. Raises `InputError` if none of the paths exists.
    """
    roots = [*map(absolute, paths)]
    if roots and not any(map(os.path.lexists, roots)):
        raise InputError(f"{os.fsdecode(roots[0])}: no such file or folder")
    names: dict[Hashable, dict[bytes, File]] = {}  # of each file, by path
    skipped: dict[str, Skipped] = {}
    hidden: list[Path] = []
    suffixes: list[str] = []
    resolve = functools.cache(os.path.realpath)

    def skip(error: OSError) -> None:
        name = os.fsdecode(error.filename)
        skipped[name] = Skipped(name, f"cannot be read: {error.strerror}")

    def named() -> Iterator[bytes]:
        for path in roots:
            if os.path.isdir(path):  # noqa: PTH112 (`Path` would raise in an unreadable folder)
                found = audio_files(
                    Path(os.fsdecode(path)),
                    on_error=skip,
                    on_hidden_folder=hidden.append,
                    on_other_suffix=suffixes.append,
                )
                yield from map(os.fsencode, found)
            else:
                yield path

    for path in named():
        try:
            file = file_at(path, resolve)
        except OSError as error:
            skip(error)
        else:
            names.setdefault(file.identity, {})[path] = file
    files, other_names = [], {}
    for known_as in names.values():
        chosen = _chosen(list(known_as.values()), own_ids or {})
        files += chosen
        if len(known_as) > len(chosen):
            other_names[chosen[0]] = [name for name in known_as.values() if name not in chosen]
    passed_over = PassedOver.of((f for f in hidden if os.fsencode(f) not in roots), suffixes)
    return Scan(files, other_names, tuple(skipped.values()), passed_over)


def _chosen(names: list[File], own_ids: Mapping[bytes, str]) -> list[File]:
    """Choose among one file's paths: one for each id that it is given, or else a single one.

    Paths without symbolic links are preferred.
    """
    if len(names) == 1:
        return names
    by_id: dict[str | None, File] = {}
    for name in sorted(names, key=lambda name: name.path != name.target):
        by_id.setdefault(own_ids.get(name.target), name)
    return [name for own_id, name in by_id.items() if own_id or len(by_id) == 1]
