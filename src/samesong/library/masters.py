"""Finding the stored recordings that are copies of a track: other encodings of its master.

Each recording's row has its audible seconds and its signature, so only the few that pass on both
need to be read and compared.
"""

from collections.abc import Callable, Iterable
from functools import cached_property
from sqlite3 import Connection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong import matching
from samesong.descriptors import Track
from samesong.descriptors.track import FINGERPRINT_BANDS
from samesong.library.recordings import StoredTracks, unpack

SLACK_SECONDS, SLACK_SHARE = 6.0, 0.1  # by which the lengths of two copies may differ, together
MIN_LIKENESS = 0.8  # the cosine of two copies' signatures: even poor ones have over 0.95

_COLUMNS = "duration, audible, signature"


class Sound(NamedTuple):
    """A recording's id and digest. One that is not in the library has no digest."""

    id: str
    digest: int | None


class Masters:
    """Some recordings, given as rows of a `Sound`'s fields and then `_COLUMNS`."""

    def __init__(self, rows: Iterable[Any], read: Callable[[Sound], Track]) -> None:
        rows = list(rows)
        self.sounds, self.read = [Sound(*row[:2]) for row in rows], read
        self._durations, self._audible = np.array([r[2:4] for r in rows], float).reshape(-1, 2).T
        self._signatures = _vectors(row[4] or b"" for row in rows)

    @classmethod
    def of_library(cls, db: Connection) -> "Masters":
        rows = db.execute(f"SELECT id, digest, {_COLUMNS} FROM recordings")
        return cls(rows, lambda sound: _read(db, sound))

    @classmethod
    def with_decisions(cls, db: Connection) -> "Masters":
        """Every sound that has a decision, whether or not it is in the library."""
        decided = "id IN (SELECT first FROM decisions UNION SELECT second FROM decisions)"
        rows = db.execute(
            f"SELECT id, digest, {_COLUMNS} FROM recordings WHERE {decided} "
            f"UNION ALL SELECT id, NULL, {_COLUMNS} FROM absent WHERE {decided}"
        )
        return cls(rows, lambda sound: _read(db, sound))

    @cached_property
    def _by_id(self) -> dict[str, Sound]:
        return {sound.id: sound for sound in self.sounds}

    def digest_of(self, name: str) -> int | None:
        return sound.digest if (sound := self._by_id.get(name)) else None

    def track_of(self, name: str) -> Track | None:
        return self.read(sound) if (sound := self._by_id.get(name)) else None

    def copies(self, track: Track) -> list[Sound]:
        """Those that have the track's master and about its length, itself included."""
        if not len(track.fingerprint):
            return []
        seconds, (own,) = matching.audible_seconds(track), _vectors([matching.signature(track)])
        # A recording from format 1 has only its duration to go by, until it has been read.
        unknown = np.isnan(self._audible) & (abs(self._durations - track.duration) <= SLACK_SECONDS)
        for row in np.flatnonzero(unknown).tolist():
            other = self.read(self.sounds[row])
            self._audible[row] = matching.audible_seconds(other)
            self._signatures[row] = _vectors([matching.signature(other)])[0]
        near = np.abs(self._audible - seconds) <= SLACK_SECONDS + SLACK_SHARE * seconds
        near[near] = _are_alike(self._signatures[near], own)
        found = []
        for row in np.flatnonzero(near).tolist():
            other = self.read(self.sounds[row])
            is_equal = np.array_equal(track.fingerprint, other.fingerprint)
            if is_equal or matching.same_master(track, other):
                found.append(self.sounds[row])
        return found


def _read(db: Connection, sound: Sound) -> Track:
    if sound.digest is not None:
        return StoredTracks(db, [sound.digest])[0]
    return unpack(db.execute("SELECT packed FROM absent WHERE id = ?", (sound.id,)).fetchone()[0])


def _vectors(signatures: Iterable[bytes]) -> NDArray[np.int8]:
    """`(signatures, bands)`. A recording with no signature gets zeros, which are like nothing."""
    joined = bytearray().join(own.ljust(FINGERPRINT_BANDS, b"\0") for own in signatures)
    return np.frombuffer(joined, np.int8).reshape(-1, FINGERPRINT_BANDS)


def _are_alike(vectors: NDArray[np.int8], own: NDArray[np.int8]) -> NDArray[np.bool_]:
    return np.asarray(vectors @ own.astype(np.int32) >= MIN_LIKENESS * 127**2)
