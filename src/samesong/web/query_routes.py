"""Routes about one recording: its versions, its setlist, its sound, and how another compares."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future
from contextlib import closing
from typing import IO, Annotated, Any

from fastapi import APIRouter, Query, UploadFile
from fastapi.responses import FileResponse, Response, StreamingResponse

from samesong.compute import run_ahead
from samesong.descriptors import Track
from samesong.descriptors.analysis import MIN_SECONDS
from samesong.errors import AudioError, InputError
from samesong.library import Searched
from samesong.web import comparison, schemas
from samesong.web.jobs import Document
from samesong.web.routing import WORDS, Json, Space
from samesong.web.workspace import Workspace

FLAC = "audio/flac"
_SOUND: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {FLAC: {}}}}}
JSON_LINES = "application/x-ndjson"
_LINES: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"description": "Lines of `search --jsonl`", "content": {JSON_LINES: {}}}},
}

Top = Annotated[int, Query(ge=1, le=1000)]
All = Annotated[bool, Query(alias="all")]

router = APIRouter()


@router.post("/search", response_model=schemas.Matches)
async def search(
    space: Space, file: UploadFile, top: Top = 10, keep_unrelated: All = False
) -> Json:
    """The versions of a file, best first. With `all`, unrelated tracks stay in the ranking."""
    result = await space.read(lambda: space.search(file, top, keep_unrelated))
    if result.reason:
        raise AudioError(result.query, result.reason)
    return Json({"matches": [match.to_json() for match in result.matches]})


@router.post("/searches", **_LINES)
async def search_each(
    space: Space, file: list[UploadFile], top: Top = 10, keep_unrelated: All = False
) -> StreamingResponse:
    """The same for each of many files: one line of JSON for each, in order, as it is finished."""

    def start(upload: UploadFile) -> "Future[Searched]":
        return space.readers.submit(space.search, upload, top, keep_unrelated)

    async def lines() -> AsyncIterator[str]:
        # Only a few wait at a time, so other clients' requests take turns with these.
        with closing(run_ahead(start, file, space.lanes)) as running:
            for _, future in running:
                yield json.dumps((await asyncio.wrap_future(future)).to_json()) + "\n"

    return StreamingResponse(lines(), media_type=JSON_LINES)


@router.post("/locate", response_model=schemas.Setlist)
async def locate(space: Space, file: UploadFile) -> Json:
    """The library's songs that a concert, medley or mix plays, in order."""
    return Json(await space.read(lambda: _setlist(space, space.describe(file))))


@router.post("/uploads", response_model=schemas.Upload)
async def upload(space: Space, file: UploadFile) -> Json:
    """Analyse a file, and give it an id for jobs, comparisons and decisions. It is not added.

    If the library has this very sound, the answer is the library's track.
    """
    return Json((await space.read(lambda: space.keep(file))).document)


@router.post("/jobs/search", response_model=schemas.Job, status_code=202)
async def start_search(space: Space, asked: schemas.Search) -> Json:
    """Search for the versions of an upload or a track, with progress."""

    def work() -> Document:
        return _findings(space, space.recording(asked.track).track, asked.top, asked.all)

    return Json(space.start("search", work, space.readers), 202)


@router.post("/jobs/locate", response_model=schemas.Job, status_code=202)
async def start_locate(space: Space, asked: schemas.Question) -> Json:
    """Find the setlist of an upload or a track, with progress."""

    def work() -> Document:
        return _setlist(space, space.recording(asked.track).track)

    return Json(space.start("locate", work, space.readers), 202)


@router.get("/comparison", response_model=schemas.Comparison)
def compare(
    space: Space,
    query: str,
    reference: str,
    start: Annotated[float, Query(ge=0, allow_inf_nan=False)] = 0,
    end: Annotated[float | None, Query(gt=0, allow_inf_nan=False)] = None,
    threshold: Annotated[float | None, Query(allow_inf_nan=False)] = None,
) -> Json:
    """Two uploads or tracks side by side. `start` and `end` pick a passage of the query.

    Given the `threshold` of a search's match, the verdict is that of the search.
    """
    first, second = space.recording(query), space.recording(reference)
    within = (start, min(end or first.track.duration, first.track.duration))
    if (start or end) and within[1] - start < MIN_SECONDS:
        raise InputError(f"start and end must leave at least {MIN_SECONDS} seconds of the query")
    passage = within if start or end else None
    return Json(
        comparison.compare(space.library.model, first.track, second.track, passage, threshold)
        | {"query": first.document, "reference": second.document}
        | {"decision": WORDS[space.library.decision(first.subject, second.subject)]}
    )


@router.get("/audio", **_SOUND)
def audio(space: Space, track: Annotated[str, Query(alias="id")]) -> FileResponse:
    """A track of the library as FLAC, whatever its format. Ranges are served."""
    return FileResponse(space.playable(space.entry(track)), media_type=FLAC)


@router.post("/audio", **_SOUND)
async def convert(space: Space, file: UploadFile) -> StreamingResponse:
    """The file that is sent, as FLAC."""
    copy = await space.read(lambda: space.convert(file))
    return StreamingResponse(_blocks(copy), media_type=FLAC)


def _findings(space: Workspace, query: Track, top: int, keep_unrelated: bool) -> Document:
    found = []
    for match in space.library.search(query, top=top, keep_unrelated=keep_unrelated):
        entry = space.entry(str(match.path))
        decision = WORDS[space.library.decision(query, entry.path)]
        found.append(match.to_json() | {"track": entry.to_json(), "decision": decision})
    return {"matches": found}


def _setlist(space: Workspace, recording: Track) -> Document:
    return {"segments": [song.to_json() for song in space.library.locate(recording)]}


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        yield from iter(lambda: file.read(1 << 20), b"")
