"""Bringing the library up to date with files: only new sound is analysed, and each track is kept
as soon as it is done."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any

from samesong import descriptors
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.errors import AudioError, Skipped
from samesong.library import recordings
from samesong.library.database import transaction
from samesong.library.recognition import Known, known, recognise
from samesong.library.scanning import File, is_gone

PADDING_SECONDS = 0.1  # how much a tag editor that rewrites the container may change a duration


@dataclass(frozen=True)
class Added:
    """Counts of files. `added` were new or edited. Of the `unchanged`, some may have `moved`."""

    added: int = 0
    unchanged: int = 0
    moved: int = 0
    skipped: tuple[Skipped, ...] = ()

    def after(self, skipped: Iterable[Skipped]) -> "Added":
        return replace(self, skipped=(*skipped, *self.skipped))

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"skipped": [vars(file) for file in self.skipped]}


def add(
    db: Connection, files: Sequence[File], own_ids: Mapping[bytes, str], compute: Compute
) -> Added:
    """`own_ids` are by each file's target."""
    unchanged, new, recognised = 0, [], {}
    for file in files:
        source = recognise(db, file)
        if source is None or source.outdated:
            new.append(file)
        if source is None:
            continue
        same_id = own_ids.get(file.target, source.own_id) == source.own_id
        unchanged += source.file.target == file.target and same_id and not source.outdated
        if source.file != file or not same_id:
            recognised[file] = source
    moved = len(_relocate(db, recognised, own_ids).difference(new)) if recognised else 0
    skipped = _analyse(db, new, own_ids, compute) if new else ()
    return Added(len(files) - unchanged - moved - len(skipped), unchanged + moved, moved, skipped)


def keep(db: Connection, file: File, track: Track, own_id: str | None = None) -> int:
    """Store a file's track, inside a transaction, and return the number of its recording."""
    before = known(db, file)
    renews = before.recording if before and _same_sound(db, before, file, track) else None
    number = recordings.store(db, track, renews=renews)
    if before and before.recording != number and own_id and before.own_id not in (None, own_id):
        raise AudioError(
            os.fspath(file), f"this path holds other sound as {before.own_id}: remove that first"
        )
    tags = track.tags.get("artist"), track.tags.get("title")
    recordings.drop_unused(db, _place(db, file, number, own_id, *tags, file.sample()))
    return number


def copy(source: Connection, db: Connection, files: Iterable[File]) -> None:
    """Give a scratch library what another already knows about these files."""
    with transaction(db):
        for file in files:
            if (entry := recognise(source, file)) is None:
                continue
            for table, key in (("recordings", "number"), ("descriptors", "recording")):
                query = f"SELECT * FROM {table} WHERE {key} = ?"
                row = source.execute(query, (entry.recording,)).fetchone()
                db.execute(
                    f"INSERT OR IGNORE INTO {table} VALUES ({','.join('?' * len(row))})", row
                )
            own_id = entry.own_id if entry.file.target == file.target else None
            _place(db, file, entry.recording, own_id, entry.artist, entry.title, entry.sample)


def _relocate(
    db: Connection, sources: Mapping[File, Known], own_ids: Mapping[bytes, str]
) -> set[File]:
    """Enter moved and copied files, and return the moved. All at once, as two may swap names."""
    replaced = {
        file.target for file, source in sources.items() if source.file.target != file.target
    }
    with transaction(db):
        left: set[int] = set()
        for file, source in sources.items():
            if recordings.find(db, source.digest) is None:  # another writer has just removed it
                continue
            follows = source.own_id if source.file.target in replaced else None
            own_id = own_ids.get(file.target, follows)
            left |= _place(
                db, file, source.recording, own_id, source.artist, source.title, source.sample
            )
        recordings.drop_unused(db, left)
        return {
            file
            for file, source in sources.items()
            if source.file.target in replaced or not known(db, source.file)
        }


def _analyse(
    db: Connection, files: Sequence[File], own_ids: Mapping[bytes, str], compute: Compute
) -> tuple[Skipped, ...]:
    with transaction(db, revises=False):  # fail now if the library cannot be written
        db.execute("UPDATE settings SET value = value WHERE name = 'revision'")
    skipped = []
    for file, track in descriptors.describe_files(files, compute=compute):
        try:
            if isinstance(track, AudioError):
                raise track
            with transaction(db):
                keep(db, file, track, own_ids.get(file.target))
        except AudioError as error:
            skipped.append(Skipped(os.fspath(file), error.reason))
    return tuple(skipped)


def _place(
    db: Connection,
    file: File,
    recording: int,
    own_id: str | None,
    artist: str | None,
    title: str | None,
    sample: int,
) -> set[int]:
    """Write a file's entry, and return the recordings of the entries that it replaced."""
    query = "DELETE FROM files WHERE path = ? OR target = ? RETURNING recording, own_id"
    replaced = dict(db.execute(query, (file.path, file.target)).fetchall())
    if recording not in replaced:
        inherited = _take_over(db, recording, own_id)
        own_id = own_id or inherited
    own_id = own_id or next(iter(replaced.values()), None)
    db.execute(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(file.path, file.target, file.volume(), recording, own_id, artist, title),
            *(file.size, file.modified, file.changed, sample),
        ),
    )
    return set(replaced)


def _take_over(db: Connection, recording: int, own_id: str | None) -> str | None:
    """A sound in a new place that has left an old one was moved: drop that entry, for its id."""
    query = "SELECT path, volume, own_id FROM files WHERE recording = ? ORDER BY path"
    for path, volume, theirs in db.execute(query, (recording,)).fetchall():
        if (own_id is None or theirs in (None, own_id)) and is_gone(path, volume):
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            return str(theirs) if theirs else None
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
