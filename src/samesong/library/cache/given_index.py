"""A candidate index that the user has given, kept in step with the library's recordings."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates.index import CandidateIndex, Keyed


class GivenIndex:
    """Many threads share one, each perhaps with its own snapshot of the library.

    It is filled from the recordings' descriptors, and its keys are their digests.
    """

    def __init__(self, index: CandidateIndex) -> None:
        self.name = type(index).__qualname__
        self._index = index
        self._keys: set[int] = set()
        self._users = 0
        self._lock = threading.Lock()

    @contextmanager
    def holding(self, tracks: StoredTracks) -> Iterator[Keyed]:
        """The index, which has all of these tracks for as long as the context lasts."""
        with self._lock:
            self._update(tracks)
            self._users += 1
        try:
            yield Keyed(self._index, tracks, tracks.digests)
        finally:
            with self._lock:
                self._users -= 1

    def _update(self, tracks: StoredTracks) -> None:
        wanted = set(tracks.digests)
        # Nothing is removed while another thread queries, since its snapshot may be older.
        if not self._users and (unwanted := self._keys - wanted):
            for key in unwanted.difference(StoredTracks(tracks.db).digests):
                self._keys.remove(key)
                self._index.remove(key)
        for key in sorted(wanted - self._keys):
            self._index.add(key, StoredTracks(tracks.db, [key])[0])
            self._keys.add(key)
