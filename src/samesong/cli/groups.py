"""samesong groups"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong.cli import playlists
from samesong.cli.options import (
    FOLDER,
    PATH,
    exhaustive_option,
    format_options,
    library_options,
    method_option,
)
from samesong.cli.output import counted, print_csv, print_json
from samesong.cli.paragraphs import print_groups
from samesong.cli.running import command, finish, mention
from samesong.cli.terminal import say

if TYPE_CHECKING:
    from samesong.library import Library

COLUMNS = (
    "group",
    "id",
    "path",
    "duration",
    "artist",
    "title",
    "duplicate_of",
    "excerpt_of",
    "same_words",
    "missing",
    "changed",
    "damage",
    "copy_of",
    "identical",
    "video",
    "why_first",
    "why_kept",
    "work",
)


@command
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--no-save", is_flag=True, help="Leave the library as it is.")
@method_option
@click.option(
    "--playlists",
    "folder",
    type=FOLDER,
    metavar="DIR",
    help="Also write an M3U playlist of each group into this folder.",
)
@exhaustive_option
@format_options("json", "csv", "m3u")
@library_options
def groups(
    paths: tuple[str, ...],
    no_save: bool,
    method: str,
    folder: Path | None,
    exhaustive: bool,
    form: str,
    library: "Library",
) -> None:
    """Group the versions of each song.

    Looks among the files and folders named, which it adds to the library, or with no PATH in the
    whole library. Finished work is kept, so a second run only compares what is new.
    """
    if folder:
        playlists.prepare_folder(folder)
    found = library.groups(
        *([paths] if paths else []), method=method, save=not no_save, exhaustive=exhaustive
    )
    if found.added.added and not no_save:
        say(f"Added {counted(found.added.added, 'track')} to the library in {library.folder}.")
    if folder:
        playlists.write_playlists(found.groups, folder)
        say(f"Wrote {counted(len(found), 'playlist')} in {folder}.")
    if form == "json":
        print_json(found.to_json())
    elif form == "csv":
        numbered = enumerate(found, start=1)
        print_csv(
            COLUMNS, (t.to_json() | {"group": n} for n, group in numbered for t in group.tracks)
        )
    elif form == "m3u":
        click.echo(playlists.m3u(found.groups), nl=False)
    elif found.tracks:
        print_groups(found)
    elif paths:
        click.echo("No audio was found.")
    else:
        say(f"The library in {library.folder} is empty: name a folder of music.")
    mention(found.added.passed_over)
    finish(found.skipped)
