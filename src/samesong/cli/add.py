"""samesong add"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    PATH,
    command,
    finish,
    json_option,
    library_options,
    require_library,
)
from samesong.cli.output import counted, print_json
from samesong.errors import InputError

if TYPE_CHECKING:
    from samesong.library import Library
    from samesong.library.scanning import PathLike


@command
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option("--id", "own_id", metavar="ID", help="Your own id for the one file named.")
@click.option(
    "--ids",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Add the files of a CSV table with the columns id and path.",
)
@json_option
@library_options
def add(
    paths: tuple[str, ...], own_id: str | None, ids: Path | None, as_json: bool, library: "Library"
) -> None:
    """Add files and folders to the library.

    Run it again after a change or an interruption: only what is new is analysed. With --lyrics,
    which needs no PATH, every track of the library that lacks its words is listened to.
    """
    if library.lyrics and not paths and not ids:
        require_library(library)
    elif not paths and not ids:
        raise click.UsageError("name a file or a folder, or a table with --ids")
    own_ids = read_ids(ids) if ids else {}
    if own_id is not None:
        if len(paths) != 1 or Path(paths[0]).is_dir():
            raise click.UsageError("--id goes with one file: use --ids for more")
        own_ids[paths[0]] = own_id
    result = library.add(paths, ids=own_ids)
    if as_json:
        print_json(result.to_json())
    else:
        moved = f" ({result.moved:,} moved)" if result.moved else ""
        skipped = f", {len(result.skipped):,} skipped" if result.skipped else ""
        added = counted(result.added, "track")
        click.echo(f"{added} added, {result.unchanged:,} unchanged{moved}{skipped}.")
    finish(result.skipped)


def read_ids(table: Path) -> dict["PathLike", str]:
    """Each path's id, from the rows below the header. Paths start from the table's folder."""
    from samesong.lists import read_table

    rows = iter(read_table(table))
    heads = ([cell.lower() for cell in row.cells] for row in rows)
    if not (head := next((cells for cells in heads if {"id", "path"} <= set(cells)), None)):
        raise InputError(f"{table}, line 1: no header row with the columns id and path")
    ids: dict[PathLike, str] = {}
    for row in rows:
        cells = dict(zip(head, row.cells, strict=False))
        name, path = cells.get("id", ""), cells.get("path", "")
        if len(row.cells) > len(head):
            raise row.error("more cells than the header has: put the path in double quotes")
        if not (name and path and name.isprintable()):
            raise row.error("a row needs a path and a printable id")
        if (name.lower(), path.lower()) == ("id", "path"):
            continue
        file = table.parent / path
        if not file.exists():
            file = table.parent / path.replace("\\", "/")
        if ids.setdefault(file, name) != name:
            raise row.error(f"{path} already has the id {ids[file]}")
    return ids
