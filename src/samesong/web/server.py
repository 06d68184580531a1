"""Listening on an address, and leaving nothing behind."""

import os
import secrets
import signal
import socket
from collections.abc import Iterable
from contextlib import closing
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import quote

import uvicorn

from samesong.errors import InputError
from samesong.library import Library
from samesong.web import app, peers
from samesong.web.guard import MEGABYTE, Policy
from samesong.web.service import Service
from samesong.web.workspace import Workspace

SHORTEST_TOKEN = 16
FAREWELL_SECONDS = 2  # for other responses under way: a paused player never reads to the end


class _Draining(uvicorn.Server):
    """When it is told to stop, it first finishes the uploads that it has admitted.

    Meanwhile it still answers, and says that it is not ready. A second Ctrl-C ends the wait.
    """

    def __init__(self, service: Service, config: uvicorn.Config) -> None:
        super().__init__(config)
        self._service = service

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._service.drain(lambda: self.force_exit)
        await super().shutdown(sockets)


class Server:
    """It listens from the moment that it is made, and answers while it runs.

    `page` is the page's address, and `token_url` that address with the token. `url` is the one of
    them that this user needs. `made_token` is false if the user gave the token.
    """

    def __init__(
        self,
        library: Library,
        *,
        host: str,
        port: int,
        names: Iterable[str],
        megabytes: int,
        queue: int,
    ) -> None:
        given = os.environ.get("SAMESONG_TOKEN")
        self.token = token = given or secrets.token_urlsafe(24)
        self.made_token = not given
        if len(token) < SHORTEST_TOKEN or not token.isascii():
            raise InputError(f"SAMESONG_TOKEN must be {SHORTEST_TOKEN} or more ASCII characters")
        self._socket = _listen(host, port)
        bound, self.port = self._socket.getsockname()[:2]
        address, machine = ip_address(bound), socket.gethostname()
        self.is_local = address.is_loopback
        hosts = ["localhost", "127.0.0.1", "::1", host, *names]
        hosts += [] if self.is_local else [machine, f"{machine}.local"]
        policy = Policy(
            frozenset(name.lower() for name in hosts),
            token,
            trusts_owner=self.is_local and peers.knowable(),
            upload_bytes=megabytes * MEGABYTE,
        )
        shown = machine if address.is_unspecified else f"[{host}]" if ":" in host else host
        self.page = page = f"http://{shown}:{self.port}/"
        self.token_url = f"{page}?token={quote(token, safe='')}"
        self.url = page if policy.trusts_owner else self.token_url
        self._workspace = Workspace(library, queue)
        self._uvicorn = _Draining(
            self._workspace.service,
            uvicorn.Config(
                app.create(self._workspace, policy),
                lifespan="off",
                ws="none",
                proxy_headers=False,  # a client could name another's socket as its own
                log_level="warning",
                access_log=False,  # an address may hold the token
                timeout_graceful_shutdown=FAREWELL_SECONDS,
            ),
        )

    def save_token_url(self) -> Path:
        """Put `token_url` in a private file, which is deleted when the server ends."""
        return self._workspace.note("address.txt", self.token_url + "\n")

    def run(self) -> None:
        """Answer until `stop` or a signal."""
        with self._socket, closing(self._workspace):
            self._workspace.writer.submit(self._workspace.service.warm_up)
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    def stop_on_signals(self) -> None:
        """Let Ctrl-C, `kill` and, except under `nohup`, a closed terminal end `run` tidily.

        Uvicorn catches the first two itself, but raises them again before `run` has cleared up.
        """
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)  # Windows has no SIGHUP
            if number and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, lambda *_: self.stop())


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port}: {cause}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
