"""Tracks labelled with their works."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from samesong.errors import InputError
from samesong.evaluation.files import spelling


@dataclass(frozen=True)
class Entry:
    """A track as its dataset names it, with its audio or its files of features, if they are there.

    `side` says which of Covers80's two lists holds it.
    """

    name: str
    work: str
    files: tuple[Path, ...] = ()
    side: int = 0

    @property
    def path(self) -> str:
        return str(self.files[0]) if self.files else self.name

    @property
    def identity(self) -> Path | str:
        """Equal for two mentions of one track."""
        return self.files[0].resolve() if self.files else spelling(self.name)


@dataclass(frozen=True)
class Dataset:
    """Entries in the order that the rows of anyone's matrix must follow."""

    source: str
    format: str
    entries: tuple[Entry, ...]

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
