"""samesong works"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

from samesong.cli.options import format_options, library_options
from samesong.cli.output import aligned, near, print_csv, print_json, tags
from samesong.cli.running import command, require_library
from samesong.cli.terminal import printable

if TYPE_CHECKING:
    from samesong.library import Disagreement, Library

COLUMNS = ("number", "kind", "sounds_like", "id", "path", "artist", "title", "work")
HEADINGS = {
    "split": "One song under several work ids, among them {}",
    "misfiled": "A recording that fits the work {} better than its own",
}


@command
@format_options("json", "csv")
@library_options
def works(form: str, library: "Library") -> None:
    """List where work ids and the sound disagree.

    The whole library is grouped first, by sound alone. Work ids come from `add --ids` or from tags.
    """
    require_library(library)
    found = library.disagreements()
    if form == "json":
        print_json({"disagreements": [one.to_json() for one in found]})
    elif form == "csv":
        print_csv(COLUMNS, _rows(found))
    elif found:
        click.echo("\n\n".join(map(_paragraph, found)))
    elif any(entry.work for entry in library.tracks()):
        click.echo("The sound contradicts no work id.")
    else:
        click.echo("No track has a work id: give them with `samesong add --ids`.")


def _rows(found: list["Disagreement"]) -> Iterator[dict[str, Any]]:
    for number, one in enumerate(found, start=1):
        for entry in (*one.tracks, *one.others):
            yield entry.to_json() | {"number": number, "kind": one.kind, "sounds_like": one.work}


def _paragraph(one: "Disagreement") -> str:
    rows = [[str(e.work), e.id, near(e.path), tags(e)] for e in (*one.tracks, *one.others)]
    heading = click.style(printable(HEADINGS[one.kind].format(one.work)), bold=True)
    return "\n  ".join([heading, *aligned(rows, [False] * 4)])
