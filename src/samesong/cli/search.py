"""samesong search"""

import os
import textwrap
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from samesong.cli import results_file
from samesong.cli.options import (
    OUTPUT,
    PATH,
    TABLE,
    exhaustive_option,
    format_options,
    library_options,
)
from samesong.cli.output import (
    counted,
    near,
    print_csv,
    print_json,
    styled_verdict,
    tags,
    with_condition,
)
from samesong.cli.running import SKIPPED_FILES, command, mention, require_library
from samesong.cli.terminal import above_bars, printable, say
from samesong.matching.match import percent

if TYPE_CHECKING:
    from samesong.library import Entry, Library, Searched
    from samesong.matching import Match


@command
@click.argument("paths", nargs=-1, type=PATH, metavar="[PATH]...")
@click.option(
    "--from", "listed", type=TABLE, metavar="LIST", help="Search for the files in a list too."
)
@click.option(
    "--top",
    type=click.IntRange(1),
    default=10,
    show_default=True,
    metavar="N",
    help="Most to print for each file.",
)
@click.option("--all", "keep_unrelated", is_flag=True, help="Keep unrelated tracks in the ranking.")
@exhaustive_option
@click.option(
    "--output",
    type=OUTPUT,
    metavar="FILE",
    help="Write --jsonl or --csv here. Run it again to carry on after an interruption.",
)
@format_options("json", "jsonl", "csv")
@library_options
def search(
    paths: tuple[str, ...],
    listed: Path | None,
    output: Path | None,
    form: str,
    library: "Library",
    **options: Any,
) -> None:
    """Find the library's versions of a file, or of many.

    A PATH is a file or a folder. Nothing is added.
    """
    from samesong.library.query import batch
    from samesong.lists import read_files

    if not paths and not listed:
        raise click.UsageError("name a file or a folder, or a list with --from")
    if output and form not in ("jsonl", "csv"):
        raise click.UsageError("--output goes with --jsonl or --csv")
    require_library(library)
    if len(paths) == 1 and not (listed or output or form == "jsonl" or os.path.isdir(paths[0])):  # noqa: PTH112
        return _print_one(paths[0], library.search(paths[0], **options), form, library)
    queries, passed_over = batch.queries([*paths, *(read_files(listed) if listed else ())])
    if output:
        with results_file.carried_on(output, form) as file:
            earlier = [status for status in map(file.status, queries) if status is not None]
            if earlier:
                say(f"{output} already answers {len(earlier):,} of {len(queries):,} files.")
            results = library.search_files(
                (q for q in queries if file.status(q) is None), **options
            )
            unusable = sum(earlier) + _write(results, form, file.write, library)
    else:
        click.echo(results_file.HEADER * (form == "csv"), nl=False)
        unusable = _write(library.search_files(queries, **options), form, _print, library)
    mention(passed_over)
    if not queries:
        say("There is no audio there.")
    if unusable:
        say(f"{counted(unusable, 'file')} of {len(queries):,} could not be used.")
        raise click.exceptions.Exit(SKIPPED_FILES)


def _print_one(query: str, matches: list["Match"], form: str, library: "Library") -> None:
    from samesong.library import Searched

    if form == "json":
        print_json({"matches": [match.to_json() for match in matches]})
    elif form == "csv":
        rows = results_file.csv_rows(Searched(query, tuple(matches)))
        print_csv(results_file.COLUMNS, rows if matches else [])
    elif matches:
        click.echo("\n\n".join(_paragraphs(matches, library, query)))
    else:
        click.echo(f"No version of {printable(query)} is in the library.")


def _print(text: str) -> None:
    with above_bars():
        click.echo(text, nl=False)


def _write(
    results: "Generator[Searched, None, None]",
    form: str,
    write: Callable[[str], None],
    library: "Library",
) -> int:
    """Write each result as it comes, and count the files that could not be used."""
    unusable, documents = 0, []
    with closing(results):
        for result in results:
            unusable += result.status == "unusable"
            if form == "json":
                documents.append(result.to_json())
            elif form == "table":
                write(_section(result, library))
            else:
                write(results_file.text_of(result, form))
    if form == "json":
        print_json({"queries": documents})
    return unusable


def _section(result: "Searched", library: "Library") -> str:
    name = click.style(printable(near(result.query)), bold=True)
    if not result.matches:
        return f"{name}: {printable(result.reason or 'no version')}\n"
    found = "\n".join(_paragraphs(list(result.matches), library, result.query))
    return f"{name}\n{textwrap.indent(found, '  ')}\n"


def _paragraphs(matches: list["Match"], library: "Library", query: str) -> Iterator[str]:
    """One for each recording, however many files hold it."""
    copies: dict[str, list[tuple[Match, Entry]]] = {}
    for match in matches:
        entry = library.find(str(match.path))[0]
        copies.setdefault(entry.recording, []).append((match, entry))
    for (match, entry), *others in copies.values():
        facts = [
            tags(entry),
            f"score {match.score:.1f}",
            f"probability {percent(match.probability)}",
            f"id {entry.id}",
            entry.work and f"work {entry.work}",
        ]
        details = [f"also {_place(other, query)}" for _, other in others]
        details += [
            ", ".join(filter(None, facts)),
            replace(match, via=match.via and near(match.via)).evidence,
        ]
        lines = [f"{styled_verdict(match.verdict, 14)}  {printable(_place(entry, query))}"]
        yield "\n".join(lines + [f"{'':16}{printable(line)}" for line in details if line])


def _place(entry: "Entry", query: str) -> str:
    """The query itself must not pass for a second copy."""
    from samesong.library.store.identity import reach_one_file

    if reach_one_file(entry.path, query):
        return with_condition(f"{near(entry.path)} (this very file)", entry)
    return with_condition(near(entry.path), entry)
