"""Routes for whatever supervises the server: health, readiness and metrics."""

from fastapi import APIRouter
from fastapi.responses import Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from samesong.web import schemas
from samesong.web.routing import Json, Space
from samesong.web.service import unavailable

router = APIRouter()


@router.get("/health", response_model=schemas.State)
async def health() -> Json:
    """The server is answering."""
    return Json({"status": "alive"})


@router.get("/ready", response_model=schemas.State)
def ready(space: Space) -> Json:
    """The kernels are compiled, the library opens, and the server is not stopping. Else 503."""
    if space.service.is_stopping:
        raise unavailable("the server is stopping")
    if not space.service.is_warm:
        raise unavailable("the server is getting ready")
    space.library.revision  # noqa: B018 (it raises if the library cannot be read)
    return Json({"status": "ready"})


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(space: Space) -> Response:
    """Requests, their times, the queue and the process, in Prometheus's text format."""
    return Response(generate_latest(space.service.registry), media_type=CONTENT_TYPE_LATEST)
