"""What a server holds for its life: the library, its threads, and a private folder for sound."""

import asyncio
import secrets
import shutil
import tempfile
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, TypeVar

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from samesong.audio.files import SUFFIXES
from samesong.audio.playable import write_flac
from samesong.descriptors import Track
from samesong.errors import AudioError, InputError, SamesongError
from samesong.library import Entry, Library, Searched
from samesong.library.browsing import Browser
from samesong.library.query import batch
from samesong.library.store.entries import uploaded_path
from samesong.library.store.recordings import digest_for
from samesong.matching import same_master
from samesong.web.jobs import Document, Jobs
from samesong.web.service import Service

UPLOAD = "upload:"  # begins the id of an upload
KEPT_UPLOADS = 16  # as descriptors and spectrograms, in memory: 4 MB a song
KEPT_SPECTROGRAM_SECONDS = 600  # a longer upload keeps its spectrogram only until the next comes
KEPT_COPIES = 6  # playable ones, on disk: 25 MB a song

Result = TypeVar("Result")


class UnknownError(SamesongError):
    """No track or upload has that id."""


@dataclass(frozen=True)
class Recording:
    """A track of the library or an upload. `subject` is what a decision knows it by."""

    track: Track
    subject: str | Track
    document: Document


class Workspace:
    def __init__(self, library: Library, queue: int) -> None:
        self.library = library
        self.browser = Browser(library)
        self.jobs = Jobs()
        # Searches take turns on the cores, which bounds memory and leaves the page its threads.
        self.lanes = max(library.compute.cores, 2)
        self.readers = ThreadPoolExecutor(self.lanes)
        self.service = Service(library, self.lanes + queue, lambda: len(self.jobs.running()))
        self.writer = ThreadPoolExecutor(1)
        self._folder = tempfile.TemporaryDirectory(prefix="samesong-serve-")
        self._uploads: OrderedDict[str, Recording] = OrderedDict()
        self._copies: OrderedDict[int, tuple[Path, threading.Lock]] = OrderedDict()
        self._keeping, self._adding = threading.Lock(), threading.Lock()

    def close(self) -> None:
        self.service.is_stopping = True
        for job in self.jobs.running():
            job.cancelled = True
        with self._folder:
            for pool in (self.readers, self.writer):
                pool.shutdown(cancel_futures=True)

    def note(self, name: str, text: str) -> Path:
        """Write a file that only this user can read, and that goes when the server ends."""
        path = Path(self._folder.name, name)
        path.touch(0o600)
        path.write_text(text, "utf-8")
        return path

    def start(self, kind: str, work: Callable[[], Document], pool: Executor) -> Document:
        """Start a job if the queue has room, and return it as it stands."""
        self.service.admit()
        return self.jobs.start(kind, work, pool).to_json()

    async def read(self, work: Callable[[], Result]) -> Result:
        return await asyncio.get_running_loop().run_in_executor(self.readers, work)

    def describe(self, upload: UploadFile) -> Track:
        with self._received(upload) as path:
            return self.library.describe(path, spectrogram=True)

    def search(self, upload: UploadFile, top: int, keep_unrelated: bool) -> Searched:
        """Like `Library.search_files`, for an upload, whose name is the result's `query`."""
        with self._received(upload) as path:
            options = {"top": top, "keep_unrelated": keep_unrelated}
            result = batch.search_file(self.library, str(path), options)
        self.service.queries.labels(result.status).inc()
        return replace(result, query=upload.filename or "the upload")

    def add(self, upload: UploadFile, own_id: str, work: str | None) -> tuple[Entry, bool]:
        """Add an upload's descriptors under an id. Returns its entry, and whether that is new.

        If the id already names this sound, only its work is set. If it names another, nothing is.
        """
        track = self.describe(upload)
        with self._adding:
            held = self.browser.with_id(own_id)
            others = (entry for entry in held if entry.digest != digest_for(track))
            if not all(same_master(track, self.library.describe(entry)) for entry in others):
                raise HTTPException(409, f"{own_id} is another recording: delete that first")
            if held:
                self.browser.file_under(held, work)
            else:
                path = uploaded_path(own_id)
                works: dict[Any, str | None] = {path: work} if work else {}
                self.library.add_tracks([(path, track)], ids={path: own_id}, works=works)
            return self.entry(own_id), not held

    def keep(self, upload: UploadFile) -> Recording:
        """Give an upload an id for a while. Its sound is not kept."""
        track, name = self.describe(upload), UPLOAD + secrets.token_hex(8)
        if entry := self.browser.holding(track):
            return self.recording(entry.id)
        tags = {tag: track.tags.get(tag) for tag in ("artist", "title", "work")}
        document = {"id": name, "path": upload.filename or "", "duration": track.duration} | tags
        state = {"missing": False, "damage": track.warning, "warning": track.warning}
        recording = Recording(track, track, document | {"recording": None} | state)
        with self._keeping:
            for other, old in self._uploads.items():
                if old.track.duration > KEPT_SPECTROGRAM_SECONDS:
                    small = replace(old.track, spectrogram=None)
                    self._uploads[other] = Recording(small, small, old.document)
            self._uploads[name] = recording
            if len(self._uploads) > KEPT_UPLOADS:
                self._uploads.popitem(last=False)
        return recording

    def entry(self, name: str) -> Entry:
        try:
            return self.browser.entry(name)
        except InputError as error:
            raise UnknownError(str(error)) from error

    def recording(self, name: str) -> Recording:
        if name.startswith(UPLOAD):
            if (upload := self._uploads.get(name)) is None:
                raise UnknownError("that upload is no longer kept: send the file again")
            return upload
        entry = self.entry(name)
        return Recording(self.library.describe(entry), entry.path, entry.to_json())

    def playable(self, entry: Entry) -> Path:
        """A FLAC copy of a track of the library. Its own bytes are never served."""
        with self._keeping:
            path, making = self._copies.setdefault(entry.digest, (self._path(), threading.Lock()))
            self._copies.move_to_end(entry.digest)
            unused = list(self._copies.items())[:-KEPT_COPIES]
            for digest, (old, lock) in unused:
                if not lock.locked():
                    old.unlink(missing_ok=True)
                    del self._copies[digest]
        with making:
            if not path.exists():
                self.browser.verify(entry)
                with self._scratch() as draft:
                    with draft.open("wb") as file:
                        write_flac(entry.path, file)
                    draft.replace(path)
        return path

    def convert(self, upload: UploadFile) -> IO[bytes]:
        """A FLAC copy of an upload, in a file that is gone once it is closed."""
        with self._received(upload) as path:
            copy = tempfile.TemporaryFile(dir=self._folder.name)  # noqa: SIM115
            write_flac(path, copy)
        copy.seek(0)
        return copy

    @contextmanager
    def _received(self, upload: UploadFile) -> Iterator[Path]:
        """An upload at a path. Of its name, only an ending that may help the decoder is used."""
        name = upload.filename or "the upload"
        suffix = Path(name).suffix.lower()
        with self._scratch(suffix if suffix in SUFFIXES else "") as path:
            with path.open("wb") as file:
                shutil.copyfileobj(upload.file, file)
            try:
                yield path
            except AudioError as error:
                raise AudioError(name, error.reason) from error

    @contextmanager
    def _scratch(self, suffix: str = "") -> Iterator[Path]:
        path = self._path().with_suffix(suffix)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def _path(self) -> Path:
        return Path(self._folder.name, secrets.token_hex(8))
