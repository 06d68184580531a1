"""`Library`, the interface that Python callers, the command line and the web page all use."""

import hashlib
import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from sqlite3 import Connection
from typing import TYPE_CHECKING, Self, TypeVar

from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.errors import InputError
from samesong.library import checking
from samesong.library.cache.memory import Memory
from samesong.library.decisions import records
from samesong.library.decisions.records import Subject
from samesong.library.ingest import adding, scanning, transcription
from samesong.library.ingest.file_entries import EntryWriter, content_of
from samesong.library.query import describing, disagreements
from samesong.library.query.disagreements import Disagreement
from samesong.library.query.group_files import unmeasured_copies
from samesong.library.query.group_results import Groups
from samesong.library.query.played import Played
from samesong.library.query.searched import Searched
from samesong.library.store import database, entries, identity, lyric_index, own_works
from samesong.library.store.database import opened, snapshot, transaction
from samesong.library.store.entries import Entry
from samesong.library.store.identity import PathLike
from samesong.library.store.recordings import RecordingGoneError, digest_for
from samesong.lyrics import Lyrics
from samesong.matching import Match
from samesong.matching.tracks.validation import check_comparable

# Whatever scores tracks is imported by the method that needs it. It loads Numba, which would make
# listing or rescanning a library several times slower.
if TYPE_CHECKING:
    from samesong.audio import Source
    from samesong.library.cache.given_index import GivenIndex
    from samesong.library.cache.matcher import Matcher
    from samesong.matching.candidates.index import CandidateIndex
    from samesong.matching.scoring.model import ScoreModel

Paths = PathLike | Iterable[PathLike]
Value = TypeVar("Value")


class Library:
    """A collection of analysed recordings, stored in a folder, that can be searched and grouped.

    The library is created when something is first added, and reads as empty until then. Any number
    of threads and processes may use it at once. Each call has saved its work by the time it
    returns, and holds nothing open after that.

    In a large library, `search`, `locate` and `groups` score only the candidates that an index
    retrieves, unless they are told to be `exhaustive`. That index is kept in files beside the
    library's own, and stays open between calls.

    Parameters
    ----------
    folder
        Where the library is kept. The default is the environment variable `SAMESONG_LIBRARY`, or
        else the user's data folder.
    lyrics
        Whether to transcribe and compare lyrics too: True, False, or a Whisper model's name or
        folder. Once `add` or `groups` has run with lyrics, the library remembers the model. The
        default, None, then uses lyrics as well, and only False turns them off.
    compute
        The threads, device or cluster to work on.
    model
        A score model to use in place of the default.
    index
        An empty candidate index to use in place of the default.

    Raises
    ------
    LibraryError
        If the folder's library is damaged, cannot be opened or has a newer format. Any method that
        reads or writes the library can raise this too, for example on a full disk.
    """

    def __init__(
        self,
        folder: PathLike | None = None,
        *,
        lyrics: Lyrics | None = None,
        compute: Compute | None = None,
        model: "ScoreModel | None" = None,
        index: "CandidateIndex | None" = None,
    ) -> None:
        named = os.path.expanduser(_default_folder() if folder is None else folder)  # noqa: PTH111
        self.folder = Path(os.fsdecode(identity.absolute(named)))
        self.compute = compute or Compute()
        self.lyrics = lyrics
        self._model, self._given_index, self._memory = model, index, Memory(self.folder)
        with opened(self.folder):
            pass  # refuses a library that is too new or is no library

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass

    def __repr__(self) -> str:
        return f"Library({str(self.folder)!r})"

    @property
    def exists(self) -> bool:
        """Whether the library's file has been created yet."""
        return database.exists(self.folder)

    @property
    def revision(self) -> int:
        """A number that rises whenever a track or a decision changes."""
        with opened(self.folder) as db:
            return database.revision(db)

    @property
    def model(self) -> "ScoreModel":
        """The score model that this library scores with."""
        from samesong.matching.scoring.model import default_model

        return self._model or default_model()

    def add(
        self,
        *paths: Paths,
        ids: Mapping[PathLike, str] | None = None,
        works: Mapping[PathLike, str | None] | None = None,
    ) -> adding.Added:
        """Analyse audio files and store their descriptors.

        Files that the library already knows, even under another path, are not analysed again. Each
        track is saved as soon as it is done, so an interrupted call can be resumed.

        If the library uses lyrics, these files are transcribed too. If this `Library` was given
        `lyrics`, so is every other track that lacks them.

        Parameters
        ----------
        *paths
            Files and folders, or iterables of them. Folders are searched recursively.
        ids
            Your own id for each of some files, by path. These files are added too.
        works
            The same for the id of each file's work, which overrules its tags. None takes one away.

        Returns
        -------
        Added
            The counts of new, unchanged and moved files. A file that cannot be used is listed in
            `skipped`, and raises no error.

        Raises
        ------
        InputError
            If none of the paths exists, or an id is blank or not printable.
        UnavailableError
            If lyrics are needed and the Whisper model cannot be loaded.
        """
        own_ids, filed = _by_target(ids, _checked), _by_target(works, own_works.checked)
        scan = scanning.scan(_flat([*paths, ids or (), works or ()]), own_ids)
        with opened(self.folder, create=bool(scan.files)) as db:
            transcription.remember(db, self.lyrics, self.compute)
            added = adding.add(db, scan, own_ids, self.compute)
            if own_ids and added.added:  # an id may have been replaced, and could be given again
                with transaction(db, revises=False):
                    own_works.forget_unused(db)
            failed = {identity.target(file.path) for file in added.skipped}
            if filed := {target: work for target, work in filed.items() if target not in failed}:
                with transaction(db):
                    own_works.give(db, filed)
            if added.added:
                self._update_index(db)
            among = None if self.lyrics else scan.files
            return added.after(transcription.transcribe(db, among, self.lyrics, self.compute))

    def add_tracks(
        self,
        tracks: Iterable[tuple[PathLike, Track]],
        *,
        ids: Mapping[PathLike, str] | None = None,
        works: Mapping[PathLike, str | None] | None = None,
    ) -> None:
        """Add tracks that are already analysed, given as (path, track) pairs.

        The paths need not exist. Either all of the tracks are added or none is. `ids` and `works`
        are as for `add`.

        Raises
        ------
        InputError
            If a track has none of the descriptors that are compared.
        AudioError
            If a path already has one of your own ids, and the track is a different sound.
        """
        own_ids, filed = _by_target(ids, _checked), _by_target(works, own_works.checked)
        with opened(self.folder, create=True) as db:
            with transaction(db):
                writer = EntryWriter(db)
                for path, track in tracks:
                    check_comparable(track, os.fsdecode(path))
                    absent = identity.File(identity.absolute(path), identity.target(path))
                    file = identity.look_at(path) or absent
                    writer.keep(file, track, content_of(file, track), own_ids.get(file.target))
                    if track.words is not None:
                        lyric_index.store(db, digest_for(track), track.words)
                own_works.give(db, filed)
            self._update_index(db)

    def remove(self, *names: Paths, missing: bool = False) -> list[Entry]:
        """Remove files from the library. The audio on disk is not touched.

        Parameters
        ----------
        *names
            Ids, files or folders, or iterables of them.
        missing
            Remove only those of the named files that can no longer be found on disk. With no names,
            the whole library is checked for such files.

        Returns
        -------
        list of Entry
            The entries that were removed.

        Raises
        ------
        InputError
            If a name matches nothing in the library. Nothing is removed then.
        """
        wanted = _flat(names)
        with opened(self.folder) as db:
            found = [entry for name in wanted for entry in entries.named(db, name, folders=True)]
            # Look for the files before taking the write lock, since a drive may be slow to answer.
            if missing:
                found = found if names else entries.select(db)
                found = [e for e in found if e.missing and not entries.is_uploaded(e)]
            with transaction(db):
                entries.remove(db, found)
            self._memory.after_removing(db, len(found))
        return list(dict.fromkeys(found))

    def tracks(self, words: str = "", *, offset: int = 0, limit: int | None = None) -> list[Entry]:
        """List the library's files in order of path.

        Parameters
        ----------
        words
            A filter. A file is listed only if each word occurs in its id, path, artist or title.
            Letter case, accents and apostrophes are ignored.
        offset, limit
            How many of the matching files to skip, and the most to return.
        """
        with opened(self.folder) as db:
            return entries.listed(db, words, offset, limit)

    def count(self, words: str = "") -> int:
        """Count the files that pass the filter `words`, which works as in `tracks`."""
        with opened(self.folder) as db:
            return entries.count(db, words)

    def find(self, name: PathLike) -> list[Entry]:
        """Return the entries with this id or path. Raises `InputError` if there is none."""
        with opened(self.folder) as db:
            return entries.named(db, name)

    def describe(self, source: "Source | Track | Entry", *, spectrogram: bool = False) -> Track:
        """Return the descriptors of an entry or of any audio, without adding it.

        Stored descriptors are reused if the library has them. If it uses lyrics, the track has
        those too; audio is transcribed if need be, but an `Entry` is not. A `Track` is returned as
        it is. `spectrogram` is as for `samesong.describe`, but stored descriptors have none.

        Raises
        ------
        AudioError
            If the audio cannot be analysed.
        InputError
            If a `Track` has none of the descriptors that are compared.
        UnavailableError
            If lyrics are needed and the Whisper model cannot be loaded.
        """
        with opened(self.folder) as db:
            return describing.describe(db, source, self.lyrics, self.compute, spectrogram)

    def search(
        self,
        source: "Source | Track",
        *,
        top: int = 10,
        keep_unrelated: bool = False,
        exhaustive: bool = False,
    ) -> list[Match]:
        """Find the library's versions and copies of a query. The query is not added.

        Parameters
        ----------
        source
            The query: a path, a (samples, sample rate in Hz) pair or an analysed `Track`.
        top
            The most matches to return.
        keep_unrelated
            Also return the best tracks whose verdict is `unrelated`, after all the others.
        exhaustive
            Score every recording in full, and not only the index's candidates.

        Returns
        -------
        list of Match
            One for each matching file, best first, with the query's own performance before other
            versions. Decisions made with `confirm` and `reject` overrule the verdicts.

        Raises
        ------
        InputError
            If `top` is less than 1. The errors of `describe` apply too.
        """
        from samesong.library.query.search import search

        _check_top(top)
        # Analyse the query first, since SQLite cannot empty its write-ahead log while a snapshot is
        # open.
        query = self.describe(source, spectrogram=True)
        with snapshot(self.folder) as db:
            return search(db, query, top, keep_unrelated, self._matcher(exhaustive))

    def search_files(
        self,
        *paths: Paths,
        top: int = 10,
        keep_unrelated: bool = False,
        exhaustive: bool = False,
    ) -> Generator[Searched, None, None]:
        """Search for each of many files, on every core, and yield the results in order.

        `paths` are files and folders, or iterables of them, and the options are those of `search`.
        Every file gets one result, even if it is missing or cannot be used. Closing the generator
        stops the work.
        """
        from samesong.library.query import batch

        _check_top(top)
        options = {"top": top, "keep_unrelated": keep_unrelated, "exhaustive": exhaustive}
        reopen = partial(Library, self.folder, lyrics=self.lyrics)
        is_plain = self._given_index is None and self._model is None  # another process lacks those
        files, _ = batch.queries(_flat(paths))
        return batch.each(self, reopen if is_plain else None, files, options, self.compute)

    def locate(self, source: "Source | Track", *, exhaustive: bool = False) -> list[Played]:
        """Find which of the library's songs a long recording, such as a concert, plays and when.

        Parameters
        ----------
        source
            The recording, in any form that `search` takes. It is not added, and the errors of
            `describe` apply.
        exhaustive
            Score every recording of the library in full, and not only the index's candidates.

        Returns
        -------
        list of Played
            The setlist, in order of time.
        """
        from samesong.library.query.locate import locate

        recording = self.describe(source, spectrogram=True)
        with snapshot(self.folder) as db:
            return locate(db, recording, self._matcher(exhaustive))

    def groups(
        self, *paths: Paths, method: str = "default", save: bool = True, exhaustive: bool = False
    ) -> Groups:
        """Cluster files into groups of versions of one song, and mark the duplicates among them.

        Scores are cached in the library, so a later call compares only the new pairs.

        Parameters
        ----------
        *paths
            The files and folders to group, which are added first. With none, the whole library is
            grouped.
        method
            The name of a matching method. Any but the default chooses which of the default's links
            may stand, and does not use lyrics.
        save
            If False, stored descriptors and scores are used, but nothing is written.
        exhaustive
            Score every pair in full, and not only the index's candidates.

        Returns
        -------
        Groups
            The groups, the medleys, and a report on the files that were added or skipped.

        Raises
        ------
        InputError
            If the method is unknown, or none of the paths exists.
        AudioError
            If the method needs descriptors that are not stored, and a file cannot be analysed.
        UnavailableError
            If lyrics are needed and the Whisper model cannot be loaded.
        """
        from samesong.library.cache.neighbour_cache import WHOLE_LIBRARY
        from samesong.library.query import groups

        other_method = groups.other_method(method)  # refuses an unknown one before any analysis
        roots = _flat(paths)
        scan = scanning.scan(roots)
        files = scan.files
        with ExitStack() as stack:
            library = db = stack.enter_context(opened(self.folder, create=save and bool(files)))
            if paths and not save:
                db = stack.enter_context(database.scratch())
                adding.copy(library, db, files)
                transcription.copy(library, db)
            if save:
                transcription.remember(db, self.lyrics, self.compute)
            added = adding.add(db, scan, {}, self.compute)
            failed = {file.path for file in added.skipped}
            files = [file for file in files if os.fspath(file) not in failed]
            folder = self.folder if save and database.is_writable(self.folder) else None
            if folder and added.added:
                self._update_index(db)
            if paths or folder:
                named = files if paths else None
                added = added.after(transcription.transcribe(db, named, self.lyrics, self.compute))
            elif self.lyrics:
                transcription.warn_of_missing_lyrics(db)
            name = _scope_name(roots) if paths else WHOLE_LIBRARY
            may_measure = bool(folder) and not paths
            while True:
                among = entries.of_files(db, files) if paths else entries.select(db)
                scope = groups.Scope(name, among, db, library, folder, self.lyrics is not False)
                try:
                    found = groups.find(scope, other_method, self._matcher(exhaustive, save))
                except RecordingGoneError:
                    logging.getLogger("samesong").info("A track was removed meanwhile: going on.")
                    continue
                if not (may_measure and (unmeasured := unmeasured_copies(found))):
                    return replace(found, added=added)
                may_measure = False
                added = added.after(
                    adding.add(db, scanning.scan(unmeasured), {}, self.compute).skipped
                )

    def disagreements(self) -> list[Disagreement]:
        """Group the whole library by sound, and list where its work ids disagree with that."""
        return disagreements.find(self.groups(), self.tracks())

    def pending(self) -> int:
        """Count the pairs of recordings that `groups()` has yet to compare."""
        from samesong.library.cache.neighbour_cache import pending

        with snapshot(self.folder) as db:
            return pending(db, self._matcher(exhaustive=False))

    def confirm(self, first: Subject, second: Subject) -> None:
        """Record that two tracks are versions of one song: a must-link constraint.

        The decision applies to every copy of either recording, and replaces any earlier decision on
        the same pair. Confirmations are transitive.

        Parameters
        ----------
        first, second
            Each is an id or a path in the library, or a `Track`. A `Track` need not be in the
            library: the decision applies when it is a query, and to its group if it is ever added.

        Raises
        ------
        InputError
            If an id or a path is unknown, if both are one recording, or if the decision contradicts
            earlier ones.
        """
        with self._writing() as db:
            records.record(db, first, second, True)

    def reject(self, first: Subject, second: Subject) -> None:
        """Record that two tracks are not versions of one song: a cannot-link constraint.

        The parameters and errors are those of `confirm`.
        """
        with self._writing() as db:
            records.record(db, first, second, False)

    def undo(self, first: Subject, second: Subject) -> bool:
        """Delete the decision on two tracks, and return whether there was one.

        Raises `InputError` if an id or a path is unknown, or if both are one recording.
        """
        with self._writing() as db:
            return records.undo(db, first, second)

    def decision(self, first: Subject, second: Subject) -> bool | None:
        """Return True if a pair was confirmed, False if it was rejected, and otherwise None.

        A decision on copies of the two counts, but one that only follows from a chain of
        confirmations does not. Raises `InputError` if an id or a path is unknown.
        """
        with snapshot(self.folder) as db:
            return records.lookup(db, first, second)

    def decisions(self) -> list[records.Decision]:
        """List the decisions whose two tracks are both in the library, in order of path.

        A copy stands in for a track that has been removed.
        """
        with snapshot(self.folder) as db:
            return records.listed(db)

    def check(self) -> checking.Report:
        """Read the whole library and report any damage. Nothing is changed."""
        with snapshot(self.folder) as db:
            return checking.check(db, self.folder)

    @cached_property
    def _index(self) -> "GivenIndex | None":
        from samesong.library.cache.given_index import GivenIndex

        return None if self._given_index is None else GivenIndex(self._given_index)

    def _update_index(self, db: Connection) -> None:
        if self._given_index is None:
            self._memory.after_adding(db, self.compute)

    def _matcher(self, exhaustive: bool, save: bool = True) -> "Matcher":
        from samesong.library.cache.matcher import Matcher

        may_save = save and database.is_writable(self.folder)
        return Matcher(self.model, self.compute, self._memory, self._index, exhaustive, may_save)

    @contextmanager
    def _writing(self) -> Iterator[Connection]:
        with opened(self.folder) as db, transaction(db):
            yield db


def _default_folder() -> str:
    import platformdirs

    return os.environ.get("SAMESONG_LIBRARY") or platformdirs.user_data_dir("samesong", False)


def _flat(paths: Iterable[Paths]) -> list[PathLike]:
    return [
        p for given in paths for p in ([given] if isinstance(given, identity.PATH_TYPES) else given)
    ]


def _scope_name(roots: Iterable[PathLike]) -> bytes:
    """Hash a set of paths, in any order, to the name of their scope in the neighbour cache."""
    return hashlib.sha256(b"\0".join(sorted(map(identity.target, roots)))).digest()


def _by_target(
    given: Mapping[PathLike, Value] | None, check: Callable[[Value], Value]
) -> dict[bytes, Value]:
    return {identity.target(path): check(value) for path, value in (given or {}).items()}


def _check_top(top: int) -> None:
    if top < 1:
        raise InputError(f"top must be at least 1, not {top}")


def _checked(own_id: str) -> str:
    if not (isinstance(own_id, str) and own_id.strip() and own_id.isprintable()):
        raise InputError(f"an id must be printable text, not {own_id!r}")
    return own_id
