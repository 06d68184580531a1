"""Scanning paths and folders for audio files, so that each file is found once."""

import functools
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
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


def walk(
    roots: Sequence[PathLike], on_error: Callable[[OSError], None]
) -> tuple[list[PathLike], PassedOver]:
    """Each root that is no folder, the audio under each that is one, and what was passed over."""
    found: list[PathLike] = []
    hidden: list[Path] = []
    suffixes: list[str] = []
    for root in roots:
        if os.path.isdir(root):  # noqa: PTH112 (`Path` would raise in an unreadable folder)
            found += audio_files(
                Path(os.fsdecode(root)),
                on_error=on_error,
                on_hidden_folder=hidden.append,
                on_other_suffix=suffixes.append,
            )
        else:
            found.append(root)
    named = set(map(os.fsdecode, roots))
    folders = (folder for folder in dict.fromkeys(map(os.fspath, hidden)) if folder not in named)
    return found, PassedOver(tuple(folders), dict(Counter(suffixes).most_common()))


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
    resolve = functools.cache(os.path.realpath)

    def skip(error: OSError) -> None:
        name = os.fsdecode(error.filename)
        skipped[name] = Skipped(name, f"cannot be read: {error.strerror}")

    found, passed_over = walk(roots, skip)
    for path in map(os.fsencode, found):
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
