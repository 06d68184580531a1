"""Writing a file's entry, so that ids follow their sound through edits and moves."""

import os
from sqlite3 import Connection

from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library import recordings
from samesong.library.recognition import Known, known
from samesong.library.scanning import File, is_gone

PADDING_SECONDS = 0.1  # how much a tag editor that rewrites the container may change a duration


class Placer:
    """For one batch of files. Call its methods inside a transaction.

    It looks once for the places that a recording has left, however many copies the batch has.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._left: dict[int, dict[bytes, str | None]] = {}  # by recording, each path's own id

    def keep(self, file: File, track: Track, own_id: str | None = None) -> None:
        """Store a file's track."""
        db = self._db
        before = known(db, file)
        renews = before.recording if before and _same_sound(db, before, file, track) else None
        number = recordings.store(db, track, renews=renews)
        if before and before.recording != number and own_id and before.own_id not in (None, own_id):
            reason = f"this path holds other sound as {before.own_id}: remove that first"
            raise AudioError(os.fspath(file), reason)
        tags = track.tags.get("artist"), track.tags.get("title")
        recordings.drop_unused(db, self._write(file, number, own_id, tags, file.sample()))

    def enter(self, file: File, source: Known, own_id: str | None) -> set[int]:
        """Enter a file as a copy of another. Returns the recordings of the entries it replaced."""
        tags = source.artist, source.title
        return self._write(file, source.recording, own_id, tags, source.sample)

    def _write(
        self,
        file: File,
        recording: int,
        own_id: str | None,
        tags: tuple[str | None, str | None],
        sample: int,
    ) -> set[int]:
        query = "DELETE FROM files WHERE path = ? OR target = ? RETURNING recording, own_id"
        replaced = dict(self._db.execute(query, (file.path, file.target)).fetchall())
        if recording not in replaced:
            inherited = self._take_over(recording, own_id)
            own_id = own_id or inherited
        own_id = own_id or next(iter(replaced.values()), None)
        self._db.execute(
            "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(file.path, file.target, file.volume(), recording, own_id, *tags),
                *(file.size, file.modified, file.changed, sample),
            ),
        )
        return set(replaced)

    def _take_over(self, recording: int, own_id: str | None) -> str | None:
        """A sound in a new place that has left an old one was moved: drop that, for its id."""
        if recording not in self._left:
            query = "SELECT path, volume, own_id FROM files WHERE recording = ? ORDER BY path"
            rows = self._db.execute(query, (recording,)).fetchall()
            self._left[recording] = {path: name for path, on, name in rows if is_gone(path, on)}
        left = self._left[recording]
        query = "DELETE FROM files WHERE path = ? AND recording = ?"
        for path, theirs in left.items():
            fits = own_id is None or theirs in (None, own_id)
            if fits and self._db.execute(query, (path, recording)).rowcount:
                return left.pop(path)
        return None


def _same_sound(db: Connection, before: Known, file: File, track: Track) -> bool:
    """Whether a file still holds its recording, though the analysis may differ a little."""
    if (before.file.size, before.file.modified) == (file.size, file.modified) and before.outdated:
        return before.sample == file.sample()
    digest = recordings.digest_for(track)
    if digest == before.digest:
        return True
    query = "SELECT count(*) > 1 FROM files WHERE recording = ?"
    (copies,) = db.execute(query, (before.recording,)).fetchone()
    if not before.outdated and (copies or recordings.find(db, digest)):
        return False
    old = recordings.StoredTracks(db, [before.digest])[0]
    if abs(old.duration - track.duration) > PADDING_SECONDS:
        return False
    from samesong.matching.recording import shared_sound

    overlap = shared_sound(track, old)
    return overlap is not None and overlap.same_recording
