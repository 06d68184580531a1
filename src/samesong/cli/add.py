"""samesong add"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    PATH,
    TABLE,
    json_option,
    library_options,
)
from samesong.cli.output import counted, print_json
from samesong.cli.running import command, finish, mention, require_library

if TYPE_CHECKING:
    from samesong.library import Library


@command
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--id", "own_id", metavar="ID", help="Your own id for the one file named.")
@click.option("--work", metavar="ID", help="The id of that file's work. Empty takes it away.")
@click.option(
    "--ids",
    type=TABLE,
    help="Add the files of a CSV table with the columns id and path, and perhaps work or iswc.",
)
@json_option
@library_options
def add(
    paths: tuple[str, ...],
    own_id: str | None,
    work: str | None,
    ids: Path | None,
    as_json: bool,
    library: "Library",
) -> None:
    """Add files and folders to the library.

    Run it again after a change or an interruption: only what is new is analysed. With --lyrics,
    which needs no PATH, every track of the library that lacks its words is listened to.
    """
    from samesong.library.ingest.id_table import IdTable, read_ids

    if library.lyrics and not paths and not ids:
        require_library(library)
    elif not paths and not ids:
        raise click.UsageError("name a file or a folder, or a table with --ids")
    table = read_ids(ids) if ids else IdTable({}, {})
    if (own_id, work) != (None, None) and (len(paths) != 1 or Path(paths[0]).is_dir()):
        raise click.UsageError(
            f"--{'work' if own_id is None else 'id'} goes with one file: use --ids for more"
        )
    if own_id is not None:
        table.ids[paths[0]] = own_id
    if work is not None:
        table.works[paths[0]] = work or None
    result = library.add(paths, ids=table.ids, works=table.works)
    if as_json:
        print_json(result.to_json())
    else:
        moved = f" ({result.moved:,} moved)" if result.moved else ""
        skipped = f", {len(result.skipped):,} skipped" if result.skipped else ""
        added = counted(result.added, "track")
        click.echo(f"{added} added, {result.unchanged:,} unchanged{moved}{skipped}.")
    mention(result.passed_over)
    finish(result.skipped)
