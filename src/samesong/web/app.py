"""The routes, the page and the guard, put together."""

import mimetypes
from functools import partial
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from samesong.errors import AudioError, InputError, SamesongError
from samesong.web import library_routes, query_routes, schemas, service_routes
from samesong.web.guard import Guard, Policy
from samesong.web.routing import Json
from samesong.web.service import Metered
from samesong.web.validation import check_request
from samesong.web.workspace import UnknownError, Workspace

STATIC = Path(__file__).with_name("static")

_STATUSES = {UnknownError: 404, AudioError: 422, InputError: 422, SamesongError: 503, OSError: 503}


def create(workspace: Workspace, policy: Policy) -> Guard:
    app = FastAPI(
        title="samesong",
        summary="Find cover versions of songs, whatever their key, tempo or arrangement",
        version=version("samesong"),
        openapi_url="/api/openapi.json",
        docs_url=None,  # these two pages would load their scripts from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            **{kind: partial(_explain, status) for kind, status in _STATUSES.items()},
            RequestValidationError: _explain_parameters,
        },
    )
    app.state.workspace, app.state.policy = workspace, policy
    token = HTTPBearer(auto_error=False, description="Needed by all but the server's own user")
    api = APIRouter(
        prefix="/api",
        dependencies=[
            Depends(token),  # for the description: the guard checks it
            Depends(check_request),
        ],
        responses={"4XX": {"model": schemas.Problem}, "5XX": {"model": schemas.Problem}},
    )
    api.include_router(query_routes.router)
    api.include_router(library_routes.router)
    api.include_router(service_routes.router)
    app.include_router(api)
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may say otherwise
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/", _page, include_in_schema=False)
    return Guard(Metered(app, workspace.service), policy)


async def _page(request: Request) -> FileResponse:
    return FileResponse(STATIC / "index.html")


async def _explain(status: int, request: Request, error: Exception) -> Json:
    return Json({"detail": str(error)}, status)


async def _explain_parameters(request: Request, error: RequestValidationError) -> Json:
    faults = (f"{' '.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    return Json({"detail": "; ".join(faults)}, 422)
