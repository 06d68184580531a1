"""Datasets that come as tables: acoss's CSV, any with works and paths, and SHS100K's editions."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile
from pathlib import Path

from samesong.evaluation.dataset import Entry
from samesong.evaluation.files import Finder, folded
from samesong.lists import Line

# Headers, in lower case and with only their letters.
WORK_COLUMNS = ("workid", "work", "setid")
TRACK_COLUMNS = ("trackid", "path", "verid", "performance")

_STARTS_TABLE = re.compile(r'"?(\d+"?[\t;,|][ "]*\d|\d+ +\d+$|(work|track).?id"?[\t;,|])', re.I)


def is_table(file: Path, lines: list[Line]) -> bool:
    """SHS100K's tables have no suffix, so their first lines have to tell."""
    tabular = any(_STARTS_TABLE.match(line.text) for line in lines[:5])
    return tabular or file.suffix.lower() in (".csv", ".tsv")


def table_entries(rows: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    """The table's format and its entries. Whatever stands above a header is a title."""
    for index, row in enumerate(rows):
        header = [re.sub(r"[\W_]", "", cell).casefold() for cell in row.cells]
        work, track = (
            next((header.index(name) for name in names if name in header), None)
            for names in (WORK_COLUMNS, TRACK_COLUMNS)
        )
        if work is not None and track is not None:
            body = (other for other in rows[index + 1 :] if other.cells != row.cells)
            entries = [_labelled(other, work, track, finder) for other in body]
            _check_labels(entries)
            return "table of works and tracks", iter(entries)
    untitled = dropwhile(lambda row: len(row.cells) == 1 and not row.text.isdecimal(), rows)
    return _shs100k(list(untitled) or rows, finder)


def _labelled(row: Line, work: int, track: int, finder: Finder) -> Entry:
    if len(row.cells) <= max(work, track) or not (row.cells[work] and row.cells[track]):
        raise row.error(f"expected a work in column {work + 1} and a track in column {track + 1}")
    label, name = row.cells[work], row.cells[track]
    if re.search(r"[/\\]", name):
        return Entry(name, folded(label), finder.listed(name), row)
    # A bare id may repeat from work to work, so by itself it names only a file at the root.
    files = finder.exact(f"{label}/{name}") or _by_ids(label, name, finder) or finder.exact(name)
    return Entry(f"{label}/{name}", folded(label), files, row)


def _check_labels(entries: list[Entry]) -> None:
    """A stray full stop would part a track from its covers, and lower every measure unseen."""
    sizes = Counter(entry.work for entry in entries)
    for entry in entries:
        meant = entry.work.rstrip(".,;: ")
        stray = sizes[entry.work] == 1 and meant != entry.work and meant in sizes
        if stray and entry.line and entry.work not in (folded(f.parent.name) for f in entry.files):
            raise entry.line.error(
                f"the work {entry.work!r} is nearly {meant!r}: spell them alike, or further apart"
            )


def _shs100k(rows: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    """Rows are `set, version, title, artist, URL` or, from 2025, `performance, work, …, video`."""
    for row in rows:
        if len(row.cells) < 2 or not (row.cells[0].isdecimal() and row.cells[1].isdecimal()):
            raise row.error(
                "expected the header 'work_id,track_id' or, as in SHS100K, two whole numbers, "
                f"not {', '.join(row.cells[:2])!r}"
            )
    ids = [(str(int(row.cells[0])), str(int(row.cells[1]))) for row in rows]
    links = ["".join(row.cells[4:5]) for row in rows]
    videos = [re.split("[=/]", link.partition("&")[0])[-1] for link in links]
    # Sets repeat and performances do not, but for the few that are medleys of several works.
    performances = len({first for first, _ in ids}) > 0.75 * len(set(ids))
    if performances and any(links) and videos == links:
        return "SHS100K 2025", (
            Entry(f"{work}/{track}", work, _by_ids(work, track, finder, video, track), row)
            for (track, work), video, row in zip(ids, videos, rows, strict=True)
        )
    return "SHS100K", (
        Entry(f"{work}/{track}", work, _by_ids(work, track, finder, video), row)
        for (work, track), video, row in zip(ids, videos, rows, strict=True)
    )


def _by_ids(work: str, track: str, finder: Finder, *aliases: str) -> tuple[Path, ...]:
    """These datasets ship no audio, so everyone names the files in their own way."""
    return finder.named(f"{work}/{track}", f"{work}_{track}", f"{work}-{track}", *aliases)
