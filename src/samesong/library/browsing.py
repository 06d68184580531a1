"""Filtered pages of a library's tracks, decisions and latest groups, for the web page.

Listings that are costly to build are kept, with the library revision at which they were made.
"""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library.cache.containments import Containments
from samesong.library.decisions.records import Decision
from samesong.library.library import Library
from samesong.library.query.copy_marks import Marker
from samesong.library.query.group_files import marked_again
from samesong.library.query.group_results import Container, Group
from samesong.library.store import (
    change_detection,
    entries,
    filters,
    identity,
    own_works,
    recordings,
)
from samesong.library.store.database import opened, transaction
from samesong.library.store.entries import Entry, within_reach

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page(Generic[Item]):
    """One page of `items`, out of the `total` number that pass a filter."""

    items: Sequence[Item]
    total: int


class Listing(Generic[Item]):
    """Items that can be filtered by words and read a page at a time.

    `about` gives each item's entries, in whose ids, paths and tags the words are looked for.
    """

    def __init__(self, items: Sequence[Item], about: Iterable[Iterable[Entry]]) -> None:
        self._items = items
        self._texts, self._ids = [], []
        for some in map(list, about):
            self._texts.append(" ".join(map(_searchable, some)))
            self._ids.append("".join(f" {entry.recording}" for entry in some))

    def page(self, words: str, offset: int, limit: int) -> Page[Item]:
        rows: Sequence[int] = range(len(self._items))
        for word in filters.words_of(words):
            rows = [row for row in rows if filters.holds(word, self._texts[row], self._ids[row])]
        return Page([self._items[row] for row in rows[offset : offset + limit]], len(rows))


def _searchable(entry: Entry) -> str:
    own_id = entry.id if entry.id != entry.recording else None
    return filters.searchable(own_id, entry.path, entry.artist, entry.title)


class Browser:
    """Pages through one library. Any number of threads may share a browser.

    Its groups and its medleys (`containers`) are those that the latest `regroup` found.
    """

    def __init__(self, library: Library) -> None:
        self.library = library
        self._groups: Listing[Group] = Listing([], [])
        self.containers: Listing[Container] = Listing([], [])
        self._tracks: Listing[Entry] = Listing([], [])
        # The library's revisions when the groups and the listing of tracks were made.
        self._grouped = self._indexed = -1
        self._indexing = threading.Lock()

    def tracks(self, words: str, offset: int, limit: int) -> Page[Entry]:
        if not words.strip():
            return Page(self.library.tracks(offset=offset, limit=limit), self.library.count())
        with self._indexing:
            if (revision := self.library.revision) != self._indexed:
                everything = self.library.tracks()
                self._tracks, self._indexed = Listing(everything, zip(everything)), revision
        return self._tracks.page(words, offset, limit)

    def groups(self, words: str, offset: int, limit: int) -> Page[Group]:
        """Return a page of groups, with their duplicates marked afresh.

        The marks are not reused, because a file may have been deleted or changed since `regroup`.
        """
        page = self._groups.page(words, offset, limit)
        with opened(self.library.folder) as db:
            marker = Marker(Containments(db, db))
            return Page([marked_again(group, marker) for group in page.items], page.total)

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
        self._groups = Listing(found.groups, (group.tracks for group in found.groups))
        self.containers = Listing(
            found.containers, ((holder.track, *holder.contains) for holder in found.containers)
        )
        self._grouped = revision
        return len(found)

    def entry(self, name: str) -> Entry:
        """Return the entry with an id or path, preferring one whose file is intact."""
        return within_reach(self.library.find(name))

    def with_id(self, name: str) -> list[Entry]:
        """Return the entries that show this id. Unlike `Library.find`, it takes none for a path."""
        with opened(self.library.folder) as db:
            return entries.select(db, "own_id = ?", name) or entries.select(
                db, "id = ? AND own_id IS NULL", name
            )

    def file_under(self, files: Iterable[Entry], work: str | None) -> None:
        """Give these entries a work id, unless that is None."""
        if work := own_works.checked(work):
            with opened(self.library.folder) as db, transaction(db):
                own_works.give(db, {identity.target(entry.path): work for entry in files})

    def holding(self, track: Track) -> Entry | None:
        """Return an entry of the recording that has exactly this track's descriptors, if any."""
        with opened(self.library.folder) as db:
            found = entries.select(db, "id = ?", recordings.id_for(db, track))
        return within_reach(found) if found else None

    def verify(self, entry: Entry) -> None:
        """Raise `AudioError` unless an entry's path still holds the sound that was added."""
        if entry.missing:
            raise AudioError(entry.path, "the file is missing, or its drive is not mounted")
        with opened(self.library.folder) as db:
            known = change_detection.at(db, entry.path)
        holds = known or self.holding(self.library.describe(entry.path))
        if holds is None or holds.digest != entry.digest:
            raise AudioError(entry.path, "its sound has changed since it was added: add it again")
