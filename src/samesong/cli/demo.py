"""samesong demo"""

import tempfile
from pathlib import Path

import click

from samesong.cli.options import (
    FOLDER,
    compute_options,
    json_option,
    lyrics_options,
)
from samesong.cli.output import print_json
from samesong.cli.paragraphs import print_groups
from samesong.cli.running import command
from samesong.cli.serve import show
from samesong.cli.terminal import say
from samesong.compute import Compute


@command
@click.option(
    "--keep",
    type=FOLDER,
    metavar="DIR",
    help="Write the tunes into this folder and leave them there.",
)
@click.option("--serve", is_flag=True, help="Then show them on the web page.")
@json_option
@lyrics_options
@compute_options
def demo(
    keep: Path | None, serve: bool, as_json: bool, lyrics: bool | str | None, compute: Compute
) -> None:
    """Synthesise a few old tunes and group them.

    They differ in key, tempo and arrangement. Your library is left alone.
    """
    from samesong.library import Library
    from samesong.tunes import write_demo

    if serve:
        import samesong.web  # noqa: F401  (a missing extra is reported before the work)

    with tempfile.TemporaryDirectory(prefix="samesong-demo-") as scratch:
        files = write_demo(keep or Path(scratch, "tunes"))
        say(f"Synthesised {len(files)} performances of public-domain tunes.")
        library = Library(Path(scratch, "library"), lyrics=lyrics, compute=compute)
        found = library.groups(files)
        if as_json:
            print_json(found.to_json())
        else:
            print_groups(found)
            say("Now try your own music: samesong groups FOLDER")
        if serve:
            show(library, port=0)
