"""Bringing the library up to date with files: only new sound is analysed, and each track is kept
as soon as it is done."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import Any

from samesong import descriptors
from samesong.compute import Compute
from samesong.errors import AudioError, Skipped
from samesong.library import recordings
from samesong.library.database import transaction
from samesong.library.placing import Placer
from samesong.library.recognition import Known, known, recognise
from samesong.library.scanning import File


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


def copy(source: Connection, db: Connection, files: Iterable[File]) -> None:
    """Give a scratch library what another already knows about these files."""
    placer = Placer(db)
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
            placer.enter(file, entry, own_id)


def _relocate(
    db: Connection, sources: Mapping[File, Known], own_ids: Mapping[bytes, str]
) -> set[File]:
    """Enter moved and copied files, and return the moved. All at once, as two may swap names."""
    replaced = {
        file.target for file, source in sources.items() if source.file.target != file.target
    }
    with transaction(db):
        placer, left = Placer(db), set[int]()
        for file, source in sources.items():
            if recordings.find(db, source.digest) is None:  # another writer has just removed it
                continue
            follows = source.own_id if source.file.target in replaced else None
            left |= placer.enter(file, source, own_ids.get(file.target, follows))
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
    placer, skipped = Placer(db), []
    for file, track in descriptors.describe_files(files, compute=compute):
        try:
            if isinstance(track, AudioError):
                raise track
            with transaction(db):
                placer.keep(file, track, own_ids.get(file.target))
        except AudioError as error:
            skipped.append(Skipped(os.fspath(file), error.reason))
    return tuple(skipped)
