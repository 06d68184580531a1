"""Routes about the library: what it holds, adding to it, grouping it, and the user's decisions."""

import os
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, UploadFile

from samesong.errors import InputError
from samesong.web import schemas
from samesong.web.routing import WORDS, Json, Space
from samesong.web.workspace import UPLOAD, UnknownError

Words = Annotated[str, Query(description="All must occur in an id, path or tag, in any case")]
Offset = Annotated[int, Query(ge=0, le=10**9)]
Limit = Annotated[int, Query(ge=1, le=1000)]
OwnId = Annotated[str, Query(alias="id", min_length=1, max_length=80)]
Work = Annotated[str | None, Query(min_length=1, max_length=200, description="Such as an ISWC")]

router = APIRouter()


@router.get("/library", response_model=schemas.Status)
def status(space: Space, request: Request) -> Json:
    """Where the library is, and how large."""
    library = space.library
    size = {"tracks": library.count(), "revision": library.revision}
    limit = request.app.state.policy.upload_bytes
    return Json({"folder": str(library.folder), **size, "upload_bytes": limit})


@router.get("/tracks", response_model=schemas.Tracks)
def tracks(space: Space, words: Words = "", offset: Offset = 0, limit: Limit = 50) -> Json:
    """A page of the library's files, in order of path."""
    page = space.browser.tracks(words, offset, limit)
    return Json({"tracks": [entry.to_json() for entry in page.items], "total": page.total})


@router.get("/track", response_model=schemas.Upload)
def track(space: Space, name: Annotated[str, Query(alias="id")]) -> Json:
    """One track or upload."""
    return Json(space.recording(name).document)


@router.put("/track", response_model=schemas.Track, responses={201: {"model": schemas.Track}})
async def add_track(space: Space, file: UploadFile, name: OwnId, work: Work = None) -> Json:
    """Add a file under your own id, and that of its work. Only its descriptors are kept.

    Sending it again changes nothing but the work. If the id is another recording's, that is a 409.
    """
    if name.startswith(UPLOAD):
        raise InputError(f"an id cannot begin with {UPLOAD!r}")
    entry, is_new = await space.read(lambda: space.add(file, name, work))
    return Json(entry.to_json(), 201 if is_new else 200)


@router.delete("/track", response_model=schemas.Removed)
def remove_track(space: Space, name: Annotated[str, Query(alias="id")]) -> Json:
    """Forget the tracks that have this id. No audio file is touched."""
    if not (held := space.browser.with_id(name)):
        raise UnknownError(f"{name}: no such id in the library")
    removed = space.library.remove(entry.path for entry in held)
    return Json({"removed": [entry.to_json() for entry in removed]})


@router.get("/groups", response_model=schemas.Groups)
def groups(space: Space, words: Words = "", offset: Offset = 0, limit: Limit = 50) -> Json:
    """A page of what the last `group` job found."""
    stale = space.browser.stale
    songs = space.browser.groups(words, offset, limit)
    holders = space.browser.containers.page(
        words, max(offset - songs.total, 0), limit - len(songs.items)
    )
    return Json(
        {
            "groups": [group.to_json() | {"name": group.name} for group in songs.items],
            "containers": [container.to_json() for container in holders.items],
            "total": songs.total + holders.total,
            "stale": stale,
        }
    )


@router.get("/pending", response_model=schemas.Pending)
def pending(space: Space) -> Json:
    """How many pairs a `group` job has yet to compare."""
    return Json({"pairs": space.library.pending()})


@router.get("/decisions", response_model=schemas.Decisions)
def decisions(space: Space, words: Words = "", offset: Offset = 0, limit: Limit = 50) -> Json:
    """A page of the confirmed and rejected pairs among the library's tracks."""
    page = space.browser.decisions(words, offset, limit)
    return Json({"decisions": [made.to_json() for made in page.items], "total": page.total})


@router.put("/decisions", response_model=schemas.Ruling)
def decide(space: Space, ruling: schemas.Ruling) -> Json:
    """Confirm or reject a pair, or take that back. Searches and groups follow the decision."""
    library = space.library
    acts = {WORDS[True]: library.confirm, WORDS[False]: library.reject, None: library.undo}
    acts[ruling.decision](*(space.recording(name).subject for name in ruling.tracks))
    return Json(ruling.model_dump())


@router.post("/jobs/add", response_model=schemas.Job, status_code=202)
async def start_add(space: Space, asked: schemas.Addition) -> Json:
    """Add a folder or a file."""
    path = Path(os.path.expanduser(asked.path))  # noqa: PTH111  (Path's raises for ~nobody)
    if not path.is_absolute():
        raise InputError(f"{asked.path}: give the full path")
    return Json(space.start("add", lambda: space.library.add(path).to_json(), space.writer), 202)


@router.post("/jobs/group", response_model=schemas.Job, status_code=202)
async def start_group(space: Space, asked: schemas.Body | None = None) -> Json:
    """Group the whole library. Pairs that have been compared before are not compared again."""
    job = space.start("group", lambda: {"groups": space.browser.regroup()}, space.writer)
    return Json(job, 202)


@router.get("/jobs", response_model=schemas.Jobs)
async def jobs(space: Space) -> Json:
    """The jobs that are running, the oldest first."""
    return Json({"jobs": [job.to_json() for job in space.jobs.running()]})


@router.get("/jobs/{id}", response_model=schemas.Job)
async def job(space: Space, id: str) -> Json:
    """A job's progress, and in the end its result."""
    return Json(space.jobs[id].to_json())


@router.delete("/jobs/{id}", response_model=schemas.Job)
async def cancel(space: Space, id: str) -> Json:
    """Ask a job to stop. What it has finished is kept."""
    space.jobs[id].cancelled = True
    return Json(space.jobs[id].to_json())
