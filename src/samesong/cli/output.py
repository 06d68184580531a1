"""Results on standard output: tables for people, JSON and CSV for programs."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from samesong.cli.terminal import printable

if TYPE_CHECKING:
    from samesong.library import Entry

COLOURS = {"same-recording": "cyan", "version": "green", "same-words": "yellow"}


def print_json(document: Mapping[str, Any]) -> None:
    click.echo(json.dumps(document))


def print_csv(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    sys.stdout.write(csv_text([columns]))
    sys.stdout.writelines(csv_text([[row[column] for column in columns]]) for row in rows)


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    """Each row is one line, since no cell keeps a control character."""
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(map(csv_cell, r) for r in rows)
    return text.getvalue()


def csv_cell(value: Any) -> Any:
    """A spreadsheet takes text that starts like a formula for one, unless an apostrophe leads."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@")) else text


def print_table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Columns that are empty throughout are left out. A head that ends in `>` aligns right."""
    shown = [i for i in range(len(heads)) if any(row[i] for row in rows)]
    titles = [heads[i].rstrip(">") for i in shown]
    right = [heads[i].endswith(">") for i in shown]
    first, *lines = aligned([titles, *([row[i] for i in shown] for row in rows)], right)
    click.echo("\n".join([click.style(first, bold=True), *lines]))


def aligned(rows: Sequence[Sequence[str]], right: Sequence[bool]) -> list[str]:
    """Rows as lines, padded into columns. Nothing is cut short or wrapped."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, width: int, to_right: bool) -> str:
        room = " " * (width - _width(cell))
        return room + cell if to_right else cell + room

    return ["  ".join(map(pad, row, widths, right)).rstrip(" ") for row in cells]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def styled_verdict(verdict: str, width: int = 0) -> str:
    return click.style(verdict.ljust(width), fg=COLOURS.get(verdict), bold=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def near(path: str) -> str:
    """A path from the working folder, if it lies within that."""
    return path.removeprefix(f"{Path.cwd()}{os.sep}")


def tags(entry: "Entry") -> str:
    return " - ".join(filter(None, [entry.artist, entry.title]))


def known_faults(entry: "Entry") -> str:
    """Whether an entry's file is missing or damaged, in a few words. The file is not opened."""
    damage = (entry.damage or "").partition(":")[0]
    return ", ".join(filter(None, ["missing" * entry.missing, damage]))


def condition(entry: "Entry") -> str:
    """The same, or that the file has changed."""
    return "changed since it was added" if entry.changed else known_faults(entry)


def with_condition(name: str, entry: "Entry") -> str:
    return f"{name} ({wrong})" if (wrong := condition(entry)) else name
