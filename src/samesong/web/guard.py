"""What every request passes first: its Host, its origin, its right to be here and its size."""

import hmac
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from samesong.web import peers

MEGABYTE = 1_000_000
LONGEST_JSON = MEGABYTE  # unlike an upload, it is read into memory
BATCH_ROUTE = "/api/searches"  # the only one that takes several files
_UPLOAD_ROUTES = {"/api/search", BATCH_ROUTE, "/api/locate", "/api/uploads", "/api/audio"}

HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; object-src 'none'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Policy:
    """`hosts` are the names of this server. With `trusts_owner`, its user needs no `token`.

    The token is never a cookie, which a browser would also send to this host's other ports.
    """

    hosts: frozenset[str]
    token: str
    trusts_owner: bool
    upload_bytes: int


class Guard:
    def __init__(self, app: ASGIApp, policy: Policy) -> None:
        self._app, self._policy = app, policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        request = Request(scope)
        try:
            self._check_host(request)
            _check_origin(request)
            self._check_user(request)
            receive = self._limited(request, receive)
        except HTTPException as refusal:
            response = JSONResponse(
                {"detail": refusal.detail}, refusal.status_code, refusal.headers
            )
            await response(scope, receive, send_guarded)
        else:
            await self._app(scope, receive, send_guarded)

    def _check_host(self, request: Request) -> None:
        """Another site can point its own name at this address, but cannot change that name."""
        host = request.headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        name = (name if port.isdigit() else host).strip("[]")
        if name not in self._policy.hosts and name != request.scope["server"][0]:
            raise HTTPException(403, f"this server is not {name!r}: see serve's --allow-host")

    def _check_user(self, request: Request) -> None:
        if request.scope["path"].startswith("/static/"):  # the same for every library
            return
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer if scheme.lower() == "bearer" else request.query_params.get("token", "")
        if hmac.compare_digest(given.encode(), self._policy.token.encode()):
            return
        client, server = request.scope["client"], request.scope["server"]
        if not (self._policy.trusts_owner and client and peers.is_ours(client, server)):
            advice = "this needs a token: $SAMESONG_TOKEN, or the one that `samesong serve` made"
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    def _limited(self, request: Request, receive: Receive) -> Receive:
        """Refuse a body by its declared length, or else as soon as too much of it has come."""
        limit, advice = LONGEST_JSON, ", except for audio in the multipart field 'file'"
        is_form = request.headers.get("content-type", "").lower().startswith("multipart/")
        if is_form and takes_upload(request.method, request.scope["path"]):
            limit, advice = self._policy.upload_bytes, " (see serve's --max-upload)"
        received = 0

        def check(size: int) -> None:
            if size > limit:
                cause = f"too large: the limit is {limit / MEGABYTE:,g} MB"
                raise HTTPException(413, cause + advice, {"Connection": "close"})

        async def receive_counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        check(int(request.headers.get("content-length", 0)))
        return receive_counted


def takes_upload(method: str, path: str) -> bool:
    return (method, path) == ("PUT", "/api/track") or (method == "POST" and path in _UPLOAD_ROUTES)


def _check_origin(request: Request) -> None:
    """A page of another origin, even on another port, may link to ours and do nothing else."""
    headers, host = request.headers, request.headers["host"].lower()
    ours = headers.get("origin") in (None, f"http://{host}", f"https://{host}")
    if ours and headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return
    if (request.method, request.scope["path"]) != ("GET", "/"):
        raise HTTPException(403, "requests from other web pages are refused")
