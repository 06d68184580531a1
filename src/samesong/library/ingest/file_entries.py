"""Writing file entries, so that each file keeps one entry when it is moved, edited or linked."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from sqlite3 import Connection

from samesong import matching
from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library.ingest import own_ids
from samesong.library.store import change_detection, own_works, recordings
from samesong.library.store.change_detection import Content, Known
from samesong.library.store.identity import UNREADABLE, File, is_gone, is_one_file, look_at

PADDING_SECONDS = 0.1  # how much a tag editor that rewrites the container may change a duration


def content_of(file: File, track: Track) -> Content:
    """Gather a file's tags, checksums, damage and quality for its entry.

    This reads the whole file, which can be slow. Raises `AudioError` if the file has changed since
    it was scanned.
    """
    quality = track.quality.pack() if track.quality else None
    tags = track.tags.get("artist"), track.tags.get("title")
    work = own_works.tidied(track.tags.get("work", ""))
    content = Content(*tags, file.sample(), file.checksum(), track.warning, quality, work)
    if (now := look_at(file.path)) and now.stamp != file.stamp:
        raise AudioError(os.fspath(file), "it changed while it was being read: add it again")
    return content


@dataclass
class _Places:
    """A recording's entries, split by whether their files are gone or present on disk.

    Each path or file comes with the user's own id for it, or None.
    """

    gone: dict[bytes, str | None]
    present: dict[tuple[int, int, int], list[tuple[File, str | None]]]  # by stamp


class EntryWriter:
    """Writes the entries of one batch of files. Call its methods inside a transaction.

    Each recording's paths are checked on disk only once, however many copies of it the batch has.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._places: dict[int, _Places] = {}

    def keep(self, file: File, track: Track, content: Content, own_id: str | None = None) -> None:
        """Store a newly analysed track, and write its file's entry.

        Raises `AudioError` if one of the user's own ids would end up naming a different sound.
        """
        db = self._db
        before = change_detection.known(db, file)
        renews = None
        if before and _same_sound(db, before, file, content, track):
            renews = before.recording
        elif before:
            own_ids.make_way(db, file, before, track, own_id)
        number = recordings.store(db, track, renews=renews)
        recordings.drop_unused(db, self.enter(file, number, content, own_id))

    def enter(self, file: File, recording: int, content: Content, own_id: str | None) -> set[int]:
        """Write a file's entry, replacing any that it had and inheriting the user's id from them.

        Returns the numbers of the replaced entries' recordings, which may now have no file.
        """
        db = self._db
        query = "DELETE FROM files WHERE path = ? OR target = ? RETURNING recording, own_id"
        replaced = db.execute(query, (file.path, file.target)).fetchall()
        own_id = own_id or next((theirs for _, theirs in replaced if theirs), None)
        left = {number for number, _ in replaced}
        for number, theirs in replaced:
            if number == recording and theirs and own_id and own_id != theirs:
                own_works.rename(db, theirs, own_id)
        moved = recording not in left
        for path, number, theirs in self._other_entries(file, recording):
            if _fits(own_id, theirs) and self._delete(path, number):
                left.add(number)
                own_id, moved = own_id or theirs, False
        if moved:
            own_id = self._take_over(recording, own_id) or own_id
        row = {
            **{"path": file.path, "target": file.target, "volume": file.volume()},
            **{"recording": recording, "own_id": own_id, "inode": file.inode},
            **{"size": file.size, "modified": file.modified, "changed": file.changed},
            **content._asdict(),
        }
        db.execute(f"INSERT INTO files ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
        return left

    def merge_names(self, file: File, other_names: Iterable[Known]) -> None:
        """Delete the entries of a file's other paths, such as a copy that has become a link.

        An entry stays if deleting it would lose one of the user's own ids.
        """
        if (entry := change_detection.in_place(self._db, file)) is None:
            return
        own_id, left = entry.own_id, set()
        for other in other_names:
            same_sound = other.recording == entry.recording
            if other.own_id in (None, own_id) or (own_id is None and same_sound):
                self._delete(other.file.path, other.recording)
                left.add(other.recording)
                own_id = own_id or other.own_id
        self._db.execute("UPDATE files SET own_id = ? WHERE path = ?", (own_id, entry.file.path))
        recordings.drop_unused(self._db, left)

    def _other_entries(self, file: File, recording: int) -> list[tuple[bytes, int, str | None]]:
        """The path, recording and user's id of each entry that reaches this very file."""
        by_inode = change_detection.under_other_names(self._db, file)
        found = [(entry.file.path, entry.recording, entry.own_id) for entry in by_inode]
        alike = self._places_of(recording).present.get(file.stamp, ())
        return found + [(f.path, recording, own) for f, own in alike if is_one_file(f, file)]

    def _take_over(self, recording: int, own_id: str | None) -> str | None:
        """Treat a new path as a move if one of the recording's old files is gone.

        This deletes that old entry, and returns the user's id from it for the new entry to inherit.
        """
        gone = self._places_of(recording).gone
        for path, theirs in gone.items():
            if _fits(own_id, theirs) and self._delete(path, recording):
                return gone.pop(path)
        return None

    def _places_of(self, recording: int) -> _Places:
        if recording not in self._places:
            places = self._places[recording] = _Places({}, {})
            query = "SELECT path, volume, own_id FROM files WHERE recording = ? ORDER BY path"
            for path, volume, own_id in self._db.execute(query, (recording,)).fetchall():
                if now := look_at(path):
                    places.present.setdefault(now.stamp, []).append((now, own_id))
                elif is_gone(path, volume):
                    places.gone[path] = own_id
        return self._places[recording]

    def _delete(self, path: bytes, recording: int) -> bool:
        query = "DELETE FROM files WHERE path = ? AND recording = ?"
        return self._db.execute(query, (path, recording)).rowcount > 0


def _fits(own_id: str | None, theirs: str | None) -> bool:
    """Whether two entries can be merged without losing one of the user's own ids."""
    return own_id is None or theirs in (None, own_id)


def _same_sound(db: Connection, before: Known, file: File, content: Content, track: Track) -> bool:
    """Whether a file still holds the recording of its entry `before`.

    Its descriptors may differ a little all the same: after a new release or decoder, or after a tag
    editor has rewritten the file.
    """
    digest = recordings.digest_for(track)
    if digest == before.digest:
        return True
    copies = list(
        change_detection.select(
            db, "recording = ? AND path != ?", before.recording, before.file.path
        )
    )
    untouched = before.file.stamp == file.stamp or before.content.checksum == content.checksum
    all_alike = before.outdated or all(_has_bytes(copy, file, content) for copy in copies)
    if untouched and all_alike and content.checksum != UNREADABLE:
        # The bytes are the same, so the analysis or the decoder changed, for its copies as well.
        return True
    if not before.outdated and (copies or recordings.find(db, digest)):
        return False
    old = recordings.StoredTracks(db, [before.digest])[0]
    if abs(old.duration - track.duration) > PADDING_SECONDS:
        return False
    overlap = matching.shared_sound(track, old)
    return overlap is not None and overlap.same_recording


def _has_bytes(entry: Known, file: File, content: Content) -> bool:
    """Whether an entry has this file's bytes. A format 1 entry has no checksum, so it is read."""
    if (entry.file.size, entry.content.sample) != (file.size, content.sample):
        return False
    return content.checksum == (
        entry.file.checksum() if entry.unmeasured else entry.content.checksum
    )
