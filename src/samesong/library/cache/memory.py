"""What a `Library` keeps in memory between calls, so that a search need not read it all again."""

from collections.abc import Callable, Hashable, Sequence
from functools import cached_property
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any, TypeVar, cast

from samesong.compute import Compute
from samesong.library.store import database, index_files
from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates import budget

if TYPE_CHECKING:
    from samesong.library.cache.stored_index import StoredIndex

Value = TypeVar("Value")

PRUNED_SHARE = (
    0.01  # of the recordings, from which a removal frees their space in the index at once
)


class Memory:
    """Many threads may share one."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._latest: dict[str, tuple[Hashable, Any]] = {}

    @cached_property
    def index(self) -> "StoredIndex":
        """Only a large library needs this, and with it FAISS."""
        from samesong.library.cache.stored_index import StoredIndex

        return StoredIndex(self.folder)

    def recall(self, db: Connection, name: str, make: Callable[[], Value], *key: Hashable) -> Value:
        """What `make` gave last time, unless the library or the `key` has changed since.

        `db` must be a snapshot.
        """
        # Another library may have taken this one's place, and have reached the same revision.
        newest = db.execute("SELECT max(number), digest FROM recordings").fetchone()
        state, known = (database.revision(db), newest, key), self._latest.get(name)
        if not known or known[0] != state:
            known = self._latest[name] = state, make()
        return cast(Value, known[1])

    def tracks(self, db: Connection) -> StoredTracks:
        """All the recordings of a snapshot."""
        digests: Sequence[int] = self.recall(db, "digests", lambda: StoredTracks(db).digests)
        return StoredTracks(db, digests)

    def after_adding(self, db: Connection, compute: Compute) -> None:
        """Give the new recordings their entries in the index, if the library needs one."""
        if budget.needs_index(len(tracks := StoredTracks(db))):
            self.index.update(tracks, compute)

    def after_removing(self, db: Connection, count: int) -> None:
        """Drop what the index no longer needs. A few entries can wait for the next addition."""
        (left,) = db.execute("SELECT count(*) FROM recordings").fetchone()
        if not budget.needs_index(left):
            index_files.tidy(self.folder, None)
        elif count >= PRUNED_SHARE * left:
            self.index.prune(StoredTracks(db))
