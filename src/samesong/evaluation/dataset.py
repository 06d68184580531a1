"""Tracks labelled with their works."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.errors import InputError
from samesong.evaluation.files import spelling
from samesong.lists import Line


@dataclass(frozen=True)
class Entry:
    """A track as its dataset names it, with its audio or its files of features, if they are there.

    `line` is where a list names it, and `side` says which of Covers80's two lists that is.
    """

    name: str
    work: str
    files: tuple[Path, ...] = ()
    line: Line | None = None
    side: int = 0

    @property
    def path(self) -> str:
        return str(self.files[0]) if self.files else self.name

    @property
    def identity(self) -> Path | str:
        """Equal for two mentions of one track."""
        return self.files[0].resolve() if self.files else spelling(self.name)

    def to_json(self) -> dict[str, str]:
        return {"path": self.path, "work": self.work}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Entries in the order that the rows of anyone's matrix must follow."""

    source: str
    format: str
    entries: tuple[Entry, ...]
    embeddings: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # any that come with it

    def sides(self, protocol: str) -> NDArray[np.bool_]:
        """Which entries are queries and which are references, `(2, entries)`."""
        if protocol == "all-vs-all":
            return np.ones((2, len(self.entries)), bool)
        if protocol != "80-vs-80":
            raise InputError(f"protocol must be all-vs-all or 80-vs-80, not {protocol!r}")
        if not self.entries[0].side:
            raise InputError(f"{self.source}: 80-vs-80 needs Covers80's list1.list and list2.list")
        return np.array([[entry.side == side for entry in self.entries] for side in (1, 2)])

    @classmethod
    def of(cls, source: Path | str, format: str, entries: Iterable[Entry]) -> "Dataset":
        """Keep the first mention of each track: a second would be found as its cover."""
        first: dict[Path | str, Entry] = {}
        for entry in entries:
            first.setdefault(entry.identity, entry)
        if not first:
            raise InputError(f"{source}: no tracks found")
        return cls(str(source), format, tuple(first.values()))

    @classmethod
    def of_labels(cls, source: str, works: Iterable[object]) -> "Dataset":
        """Tracks with no files, named by their row number."""
        return cls.of(source, "labels", (Entry(str(n), str(work)) for n, work in enumerate(works)))
