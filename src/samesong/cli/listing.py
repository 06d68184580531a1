"""samesong list"""

from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    format_options,
    library_option,
)
from samesong.cli.output import known_faults, near, print_csv, print_json, print_table, tags
from samesong.cli.running import command
from samesong.cli.terminal import say
from samesong.matching.match import clock

if TYPE_CHECKING:
    from samesong.library import Library

COLUMNS = ("id", "path", "duration", "artist", "title", "recording", "missing", "damage", "work")


@command
@click.argument("words", nargs=-1, metavar="[WORD]...")
@click.option("--missing", is_flag=True, help="Only the files that are out of reach.")
@format_options("json", "csv")
@library_option
def list(words: tuple[str, ...], missing: bool, form: str, library: "Library") -> None:
    """List the library's tracks.

    With WORDs, those that have all of them in their id, path, artist or title.
    """
    entries = [entry for entry in library.tracks(" ".join(words)) if not missing or entry.missing]
    if form == "json":
        print_json({"tracks": [entry.to_json() for entry in entries]})
    elif form == "csv":
        print_csv(COLUMNS, (entry.to_json() for entry in entries))
    elif entries:
        rows = [
            [e.id, clock(e.duration), near(e.path), tags(e), e.work or "", known_faults(e)]
            for e in entries
        ]
        print_table(["Id", "Length>", "Path", "Song", "Work", "File"], rows)
    else:
        say(f"No {'such ' * (missing or bool(words))}tracks in the library in {library.folder}.")
