"""Adding files. Only new audio is analysed, and each track is saved as soon as it is done."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from sqlite3 import Connection
from typing import Any

from samesong import descriptors, progress
from samesong.compute import Compute
from samesong.errors import AudioError, Skipped
from samesong.library.ingest import own_ids
from samesong.library.ingest.file_entries import EntryWriter, content_of
from samesong.library.ingest.scanning import PassedOver, Scan
from samesong.library.store import recordings
from samesong.library.store.change_detection import Known, in_place, recognise, select
from samesong.library.store.database import transaction
from samesong.library.store.identity import File
from samesong.library.store.own_works import tidied


@dataclass(frozen=True)
class Added:
    """What happened to the files that were given to `Library.add` or `Library.groups`.

    Attributes
    ----------
    added
        The number of files that were new to the library, or were edited or analysed again.
    unchanged
        The number that it already had.
    moved
        How many of the unchanged files were found at a new path.
    skipped
        The files that could not be used, each with the reason.
    passed_over
        What was deliberately left out of the folders, without being tried.
    """

    added: int = 0
    unchanged: int = 0
    moved: int = 0
    skipped: tuple[Skipped, ...] = ()
    passed_over: PassedOver = field(default_factory=PassedOver, compare=False)

    def after(self, skipped: Iterable[Skipped]) -> "Added":
        """Return a copy with these skipped files listed before its own."""
        return replace(self, skipped=(*skipped, *self.skipped))

    def to_json(self) -> dict[str, Any]:
        skipped = [vars(file) for file in self.skipped]
        return vars(self) | {"skipped": skipped, "passed_over": self.passed_over.to_json()}


def add(db: Connection, scan: Scan, given: Mapping[bytes, str], compute: Compute) -> Added:
    """Bring the library up to date with the files of a scan.

    Files whose bytes it knows only have their entries updated, and the rest are analysed. `given`
    maps resolved paths to the user's own ids.
    """
    unchanged, new, recognised, unmeasured, unread = set(), [], {}, 0, []
    for file in scan.files:
        source = recognise(db, file)
        if source is None or source.outdated or source.unmeasured:
            new.append(file)
        if source is None:
            continue
        unmeasured += source.unmeasured
        unread += [file] * (source.content.work is None)
        same_id = given.get(file.target, source.own_id) == source.own_id
        if source.file.target == file.target and same_id and not source.outdated:
            unchanged.add(file)
        if source.file != file or not same_id:
            recognised[file] = source
    moved, failures = _relocate(db, recognised, given) if recognised else (set(), {})
    moved = {file for file in moved if not recognised[file].outdated}
    if unmeasured:
        logging.getLogger("samesong").info(
            "Measuring the quality of files that an earlier release added: %d.", unmeasured
        )
    if new := [file for file in new if file not in failures]:
        failures |= _analyse(db, new, given, compute)
    _read_works(db, set(unread) - set(new))
    _merge_names(db, scan.other_names)
    moved -= failures.keys()
    kept = len(moved | (unchanged - failures.keys()))
    skipped = (*scan.skipped, *(Skipped(os.fspath(f), why) for f, why in failures.items()))
    added = len(scan.files) - kept - len(failures)
    return Added(added, kept, len(moved), skipped, scan.passed_over)


def copy(source: Connection, db: Connection, files: Iterable[File]) -> None:
    """Copy the entries and recordings that `source` has for these files to a scratch library."""
    writer = EntryWriter(db)
    with transaction(db):
        for file in files:
            if (entry := recognise(source, file)) is None:
                continue
            recordings.copy(source, db, entry.recording)
            own_id = entry.own_id if entry.file.target == file.target else None
            writer.enter(file, entry.recording, entry.content, own_id)


def _relocate(
    db: Connection, sources: Mapping[File, Known], given: Mapping[bytes, str]
) -> tuple[set[File], dict[File, str]]:
    """Write entries for files whose bytes are known, each from its entry in `sources`.

    All are written in one transaction, since two files may have swapped names. Returns the files
    that were moved rather than copied, and the reason for each file that was skipped.
    """
    with transaction(db):
        # Another writer may just have removed a recording.
        sources = {f: source for f, source in sources.items() if recordings.find(db, source.digest)}
        inherited, refused = own_ids.pass_on(db, sources, given)
        sources = {file: source for file, source in sources.items() if file not in refused}
        writer, left = EntryWriter(db), set[int]()
        for file, source in sources.items():
            own_id = given.get(file.target, inherited.get(file))
            left |= writer.enter(file, source.recording, source.content, own_id)
        recordings.drop_unused(db, left)
        moved = {
            file
            for file, source in sources.items()
            if not (there := in_place(db, source.file)) or there.recording != source.recording
        }
    return moved, refused


def _analyse(
    db: Connection, files: Sequence[File], given: Mapping[bytes, str], compute: Compute
) -> dict[File, str]:
    """Analyse and store files, one transaction each. Return the reason for each that failed."""
    with transaction(db, revises=False):  # fail now if the library cannot be written
        db.execute("UPDATE settings SET value = value WHERE name = 'revision'")
    writer, failures = EntryWriter(db), {}
    for file, track in descriptors.describe_files(files, compute=compute):
        try:
            if isinstance(track, AudioError):
                raise track
            content = content_of(file, track)
            with transaction(db):
                writer.keep(file, track, content, given.get(file.target))
        except AudioError as error:
            failures[file] = error.reason
    return failures


def _read_works(db: Connection, files: Collection[File]) -> None:
    """Read the work from the tags of files that were added before works were kept."""
    if not files:
        return
    from samesong.audio.container import tags_of  # which loads PyAV

    works = []
    with progress.task("Reading tags", len(files)) as advance:
        for file in files:
            with suppress(AudioError):
                works.append((tidied(tags_of(os.fspath(file)).get("work", "")), file.target))
            advance(1)
    with transaction(db):
        db.executemany("UPDATE files SET work = ? WHERE target = ?", works)


def _merge_names(db: Connection, other_names: Mapping[File, Sequence[File]]) -> None:
    """Remove the redundant entries of files that the scan reached by several paths."""
    for file, names in other_names.items():
        entry = in_place(db, file)
        where = "path = ? OR target = ?"
        entries = {e for name in names for e in select(db, where, name.path, name.target)} - {entry}
        if entry and any(e.own_id in (None, entry.own_id) or not entry.own_id for e in entries):
            with transaction(db):
                EntryWriter(db).merge_names(file, entries)
