"""samesong remove"""

from typing import TYPE_CHECKING

import click

from samesong.cli.options import (
    PATH,
    json_option,
    library_option,
)
from samesong.cli.output import counted, print_json
from samesong.cli.running import command, require_library

if TYPE_CHECKING:
    from samesong.library import Library


@command
@click.argument("names", nargs=-1, type=PATH, metavar="[PATH_OR_ID]...")
@click.option("--missing", is_flag=True, help="Only files that are out of reach, on any drive.")
@json_option
@library_option
def remove(names: tuple[str, ...], missing: bool, as_json: bool, library: "Library") -> None:
    """Forget tracks. Their audio is not touched.

    A folder stands for every track in it, and an id for every copy that has it.
    """
    if not names and not missing:
        raise click.UsageError("name a file, a folder or an id, or give --missing")
    require_library(library)
    removed = library.remove(*names, missing=missing)
    if as_json:
        print_json({"removed": [entry.to_json() for entry in removed]})
    else:
        click.echo(f"Removed {counted(len(removed), 'track')} from the library.")
