"""samesong serve"""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from samesong.cli.options import library_options
from samesong.cli.running import command
from samesong.cli.terminal import say

if TYPE_CHECKING:
    from samesong.library import Library

HOST = "127.0.0.1"
PORT = 7263  # SAME on a telephone
UPLOAD_MEGABYTES = 2000  # three hours of FLAC
QUEUE = 32


@command
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=PORT,
    show_default=True,
    metavar="N",
    help="The port to listen on; 0 takes any that is free.",
)
@click.option(
    "--host",
    default=HOST,
    show_default=True,
    metavar="ADDRESS",
    help="The address to listen on. Beyond loopback, every request needs the token.",
)
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="Another name by which this server is reached. May be repeated.",
)
@click.option(
    "--max-upload",
    "megabytes",
    type=click.IntRange(1),
    default=UPLOAD_MEGABYTES,
    show_default=True,
    metavar="MB",
    help="Refuse larger uploads.",
)
@click.option(
    "--queue",
    type=click.IntRange(0),
    default=QUEUE,
    show_default=True,
    metavar="N",
    help="Uploads and jobs that may wait for a core. More are refused with 503.",
)
@click.option("--no-open", "headless", is_flag=True, help="Do not open the page in a browser.")
@library_options
def serve(library: "Library", **options: Any) -> None:
    """See and hear the library in a browser, or query it over HTTP.

    The token is $SAMESONG_TOKEN, or else a new one at each start.
    """
    show(library, **options)


def show(
    library: "Library",
    *,
    port: int,
    host: str = HOST,
    names: Sequence[str] = (),
    megabytes: int = UPLOAD_MEGABYTES,
    queue: int = QUEUE,
    headless: bool = False,
) -> None:
    """Serve a library until Ctrl-C."""
    from samesong.web.server import Server

    server = Server(library, host=host, port=port, names=names, megabytes=megabytes, queue=queue)
    server.stop_on_signals()
    say(f"Serving {library.folder} at {server.page}")
    needs_token = server.url == server.token_url
    who = "Everyone needs" if needs_token else "Other users of this machine need"
    if not server.made_token:
        say(f"{who} the token: add ?token= and the value of $SAMESONG_TOKEN to that address.")
    elif sys.stderr.isatty():
        say(f"{who} the token: {server.token_url}")
    else:  # this may be a log, which others read
        say(f"{who} the token. The address with it is in {server.save_token_url()}")
    if not server.is_local:
        say("Whoever has that token can add and hear any audio that you can read. It is sent")
        say("unencrypted: beyond a network that you trust, use a tunnel or an HTTPS proxy.")
    if sys.stderr.isatty() and not headless and not needs_token:  # `ps` would show a token
        click.launch(server.url)
    say("Press Ctrl-C to stop.")
    server.run()
