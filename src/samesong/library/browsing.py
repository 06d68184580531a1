"""A library as someone leafs through it: filtered pages of its tracks, decisions and latest groups.

What is costly to work out is kept until the library's revision moves on.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library import entries, recognition, recordings
from samesong.library.database import opened
from samesong.library.decisions import Decision
from samesong.library.entries import Entry
from samesong.library.groups import Container, Group
from samesong.library.library import Library

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    """Some of the `total` items that a filter lets through."""

    items: Sequence[Item]
    total: int


class Listing(Generic[Item]):
    """Items that are found by the words in the ids, paths and tags of their entries."""

    def __init__(self, items: Sequence[Item], about: Iterable[Iterable[Entry]]) -> None:
        self._items = items
        self._texts = [
            " ".join([entries.searchable(e.id, e.path, e.artist, e.title) for e in some])
            for some in about
        ]

    def page(self, words: str, offset: int, limit: int) -> Page[Item]:
        rows: Sequence[int] = range(len(self._items))
        for word in words.casefold().split():
            rows = [row for row in rows if word in self._texts[row]]
        return Page([self._items[row] for row in rows[offset : offset + limit]], len(rows))


class Browser:
    """Any number of threads may use one. `groups` are those of the latest `regroup`."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self.groups: Listing[Group] = Listing([], [])
        self.containers: Listing[Container] = Listing([], [])
        self._tracks: Listing[Entry] = Listing([], [])
        self._grouped = self._indexed = -1  # the revisions at which those were made
        self._indexing = threading.Lock()

    def tracks(self, words: str, offset: int, limit: int) -> Page[Entry]:
        if not words.strip():
            return Page(self.library.tracks(offset=offset, limit=limit), self.library.count())
        with self._indexing:
            if (revision := self.library.revision) != self._indexed:
                everything = self.library.tracks()
                self._tracks, self._indexed = Listing(everything, zip(everything)), revision
        return self._tracks.page(words, offset, limit)

    def decisions(self, words: str, offset: int, limit: int) -> Page[Decision]:
        made = self.library.decisions()
        return Listing(made, ((one.first, one.second) for one in made)).page(words, offset, limit)

    @property
    def stale(self) -> bool:
        """Whether a track or a decision has changed since `regroup`."""
        return self._grouped != self.library.revision

    def regroup(self) -> int:
        """Group the whole library, and return the number of groups."""
        revision = self.library.revision
        found = self.library.groups()
        self.groups = Listing(found.groups, (group.tracks for group in found.groups))
        self.containers = Listing(
            found.containers, ((holder.track, *holder.contains) for holder in found.containers)
        )
        self._grouped = revision
        return len(found)

    def entry(self, name: str) -> Entry:
        """The file with an id or path: of identical copies, one that is within reach."""
        return min(self.library.find(name), key=lambda entry: entry.missing)

    def holding(self, track: Track) -> Entry | None:
        """A file of the library that has this very sound."""
        with opened(self.library.folder) as db:
            return next(iter(entries.select(db, "id = ?", recordings.id_for(db, track))), None)

    def verify(self, entry: Entry) -> None:
        """Raise `AudioError` unless an entry's path still holds the sound that was added."""
        if entry.missing:
            raise AudioError(entry.path, "the file is missing, or its drive is not mounted")
        with opened(self.library.folder) as db:
            known = recognition.at(db, entry.path)
        holds = known or self.holding(self.library.describe(entry.path))
        if holds is None or holds.digest != entry.digest:
            raise AudioError(entry.path, "its sound has changed since it was added: add it again")
