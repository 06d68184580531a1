"""What running as a service needs: a bounded queue, readiness, and metrics."""

import asyncio
import logging
import time
from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samesong.errors import SamesongError
from samesong.library import Library
from samesong.library.rehearsal import rehearse
from samesong.web.guard import takes_upload

RETRY_SECONDS = 2  # in which a core gets through a few songs
DRAIN_SECONDS = 600  # the longest that running requests may take once the server is told to stop
BUCKETS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)  # seconds


class Service:
    """The state of one server, for use from the event loop alone unless a method says otherwise.

    At most `capacity` pieces of work run or wait: requests with an upload, and the `jobs`.
    """

    def __init__(self, library: Library, capacity: int, jobs: Callable[[], int]) -> None:
        self._library, self._capacity, self._jobs = library, capacity, jobs
        self.requests = 0  # with an upload, running or waiting
        self.is_warm = self.is_stopping = False
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.answered = Counter(
            "samesong_requests", "Requests", ["method", "route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "samesong_request_seconds", "Their time", ["route"], buckets=BUCKETS, registry=registry
        )
        self.queries = Counter(
            "samesong_queries", "Files searched for", ["status"], registry=registry
        )
        gauges: dict[str, tuple[str, Callable[[], float]]] = {
            "queue": ("Uploads and jobs that are running or waiting", lambda: self.load),
            "queue_capacity": ("The most that there may be", lambda: capacity),
            "ready": ("1 once the kernels are compiled", lambda: self.is_warm),
            "tracks": ("Files in the library", library.count),
        }
        for name, (meaning, value) in gauges.items():
            Gauge(f"samesong_{name}", meaning, registry=registry).set_function(value)

    @property
    def load(self) -> int:
        return self.requests + self._jobs()

    def admit(self) -> None:
        """Raise a 503 if there is no room for more work."""
        if self.is_stopping:
            raise unavailable("the server is stopping")
        if self.load >= self._capacity:
            raise unavailable("the queue is full: try again shortly (see serve's --queue)")

    async def drain(self, give_up: Callable[[], bool]) -> None:
        """Take no more work, and wait for the requests that were admitted."""
        self.is_stopping, deadline = True, time.monotonic() + DRAIN_SECONDS
        while self.requests and time.monotonic() < deadline and not give_up():
            await asyncio.sleep(0.05)

    def warm_up(self) -> None:
        """Compile or load every kernel of a search, and open the index. Call it in a thread."""
        try:
            for _ in rehearse(self._library):
                if self.is_stopping:
                    return
        except (SamesongError, OSError) as error:  # each request will then say what is wrong
            logging.getLogger("samesong").warning("Could not get ready: %s", error)
        else:
            self.is_warm = True


def unavailable(cause: str) -> HTTPException:
    return HTTPException(503, cause, {"Retry-After": str(RETRY_SECONDS)})


class Metered:
    """Counts and times every request, and refuses an upload before it is read if it must wait."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        service, start, status = self._service, time.perf_counter(), 500
        is_upload = takes_upload(scope["method"], scope["path"])

        async def send_noted(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await (self._queued if is_upload else self._app)(scope, receive, send_noted)
        finally:
            route = scope["path"] if is_upload else _pattern(scope) if status != 405 else "other"
            method = "other" if route == "other" else scope["method"]
            service.answered.labels(method, route, status).inc()
            service.seconds.labels(route).observe(time.perf_counter() - start)

    async def _queued(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            self._service.admit()
        except HTTPException as full:
            response = JSONResponse({"detail": full.detail}, full.status_code, full.headers)
            return await response(scope, receive, send)
        self._service.requests += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._service.requests -= 1


def _pattern(scope: Scope) -> str:
    """The route that answered, as it is declared. So a client cannot invent labels without end."""
    if "route" not in scope or not scope["path"].startswith("/api/"):
        return "other"
    return "/api" + str(scope["route"].path).removeprefix("/api")
