"""samesong search"""

from typing import TYPE_CHECKING

import click

from samesong.cli.options import PATH, command, format_options, library_options, require_library
from samesong.cli.output import near, print_csv, print_json, styled_verdict, tags
from samesong.cli.terminal import printable

if TYPE_CHECKING:
    from samesong.library import Library
    from samesong.matching import Match

COLUMNS = ("id", "path", "verdict", "score", "semitones", "tempo", "evidence")


@command
@click.argument("file", type=PATH)
@click.option("--top", type=click.IntRange(1), default=10, show_default=True, help="Most to print.")
@click.option("--all", "keep_unrelated", is_flag=True, help="Keep unrelated tracks in the ranking.")
@format_options("json", "csv")
@library_options
def search(file: str, top: int, keep_unrelated: bool, form: str, library: "Library") -> None:
    """Find a file's versions in the library.

    The file is not added.
    """
    require_library(library)
    matches = library.search(file, top=top, keep_unrelated=keep_unrelated)
    if form == "json":
        print_json({"matches": [match.to_json() for match in matches]})
    elif form == "csv":
        print_csv(COLUMNS, (match.to_json() | {"evidence": match.evidence} for match in matches))
    elif matches:
        click.echo("\n\n".join(_paragraph(match, library) for match in matches))
    else:
        click.echo(f"No version of {printable(file)} is in the library.")


def _paragraph(match: "Match", library: "Library") -> str:
    entry = library.find(str(match.path))[0]
    verdict = styled_verdict(match.verdict, 14)
    facts = [tags(entry), f"score {match.score:.1f}", f"id {entry.id}", "missing" * entry.missing]
    details = [", ".join(filter(None, facts)), match.evidence]
    lines = [f"{verdict}  {printable(near(entry.path))}"]
    return "\n".join(lines + [f"{'':16}{printable(line)}" for line in details if line])
