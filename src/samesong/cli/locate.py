"""samesong locate"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    PATH,
    exhaustive_option,
    format_options,
    library_options,
)
from samesong.cli.output import near, print_csv, print_json, print_table, tags, with_condition
from samesong.cli.playlists import cue
from samesong.cli.running import command, require_library
from samesong.cli.terminal import printable
from samesong.matching.match import clock

if TYPE_CHECKING:
    from samesong.library import Library

COLUMNS = ("start", "end", "id", "path", "artist", "title", "score", "missing", "damage")


@command
@click.argument("file", type=PATH)
@exhaustive_option
@format_options("json", "csv", "cue")
@library_options
def locate(file: str, exhaustive: bool, form: str, library: "Library") -> None:
    """Give the setlist of a concert, medley or mix.

    Songs that the library lacks are left unnamed. The file is not added.
    """
    require_library(library)
    recording = library.describe(file)
    setlist = library.locate(recording, exhaustive=exhaustive)
    if form == "json":
        print_json({"segments": [song.to_json() for song in setlist]})
    elif form == "csv":
        print_csv(COLUMNS, (song.to_json() for song in setlist))
    elif form == "cue":
        click.echo(cue(Path(file), recording.duration, setlist), nl=False)
    elif setlist:
        rows = [
            [
                clock(s.start),
                clock(s.end),
                f"{s.score:.1f}",
                tags(s.track),
                with_condition(near(s.path), s.track),
            ]
            for s in setlist
        ]
        print_table(["From>", "To>", "Score>", "Song", "Library's version"], rows)
    else:
        click.echo(f"No song of the library was heard in {printable(file)}.")
