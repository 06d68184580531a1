"""The field's datasets: each format is one function from a file to its entries."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from samesong.errors import InputError
from samesong.evaluation.dataset import Dataset, Entry
from samesong.evaluation.files import FEATURES, SUFFIXES, Finder, spelling
from samesong.evaluation.lists import Line, read_lines, read_paths, read_table, read_text

COVERS80_LISTS = ("list1.list", "list2.list")
WORK_COLUMNS = ("workid", "work", "setid")
TRACK_COLUMNS = ("trackid", "path", "verid", "performance")


def read_dataset(source: Path, *, root: Path | None = None) -> Dataset:
    """Read a folder or a list in any known format. Files are sought under `root`, or beside it."""
    finder = Finder(root or (source if source.is_dir() else source.parent))
    if source.is_dir():
        format, entries = _folder(source, finder)
    elif source.name.lower() in COVERS80_LISTS:
        format, entries = "Covers80 lists", _covers80(source.parent, finder)
    elif source.suffix.lower() == ".json":
        if not root and not finder.files:  # the metadata's folder lies beside those of the features
            finder = Finder(
                source.resolve().parent.parent
                if "meta" in source.resolve().parent.name
                else source.parent
            )
        format, entries = "Da-TACOS metadata", _da_tacos(source, finder)
    else:
        format, entries = _text(source, finder)
    return Dataset.of(source, format, entries)


def listed_entries(file: Path, finder: Finder) -> Iterator[tuple[Line, Entry]]:
    """The tracks in a list of paths, as MIREX and Covers80 write them. A work is a folder."""
    for line in read_paths(file):
        files = finder.listed(line.text)
        path = PurePosixPath(line.text.replace("\\", "/"))
        if not files and len(path.parts) == 1 and path.suffix.lower() not in SUFFIXES:
            raise line.error(f"expected the path of a track, not {line.text!r}")
        yield line, Entry(line.text, (files[0] if files else path).parent.name, files)


def _folder(folder: Path, finder: Finder) -> tuple[str, Iterator[Entry]]:
    if any(file.name.lower() in COVERS80_LISTS for file in folder.iterdir()):
        return "Covers80 lists", _covers80(folder, finder)
    features = [file for file in finder.files if file.suffix.lower() == FEATURES]
    if not features or len(features) < len(finder.files):
        return "one folder per work", _work_folders(finder)
    metadata = sorted(folder.glob("*metadata.json")) + sorted(folder.glob("*/*metadata.json"))
    if len(metadata) > 1:
        raise InputError(f"{folder} holds several datasets: name one, such as {metadata[0]}")
    if metadata:
        return "Da-TACOS metadata", _da_tacos(metadata[0], finder)
    names = sorted({spelling(f"{file.parent.name}/{file.name}") for file in features})
    return "Da-TACOS features", (Entry(n, n.split("/")[0], finder.named(n)) for n in names)


def _work_folders(finder: Finder) -> Iterator[Entry]:
    """A file outside every folder is a work of its own."""
    for file in finder.files:
        if file.suffix.lower() != FEATURES:
            path = file.relative_to(finder.root)
            yield Entry(path.as_posix(), path.parts[0], (file,))


def _covers80(folder: Path, finder: Finder) -> Iterator[Entry]:
    present = {file.name.lower(): file for file in folder.iterdir()}
    files = [present.get(name, folder / name) for name in COVERS80_LISTS]
    first, second = (list(listed_entries(file, finder)) for file in files)
    if len(first) != len(second):
        short, long = sorted((first, second), key=len)
        raise long[len(short)][0].error(
            f"no partner: {files[0].name} lists {len(first)} tracks, {files[1].name} {len(second)}"
        )
    folders = {entry.work.casefold() for _, entry in first}
    works = []
    for number, ((_, left), (line, right)) in enumerate(zip(first, second, strict=True)):
        if left.work.casefold() != right.work.casefold() and right.work.casefold() in folders:
            raise line.error(f"{right.work} is paired with {left.work}: the lists are out of step")
        works.append(
            left.work
            if left.work.casefold() == right.work.casefold() and len(folders) > 1
            else str(number)
        )
    for side, listed in enumerate((first, second), start=1):
        for work, (_, entry) in zip(works, listed, strict=True):
            yield Entry(entry.name, work, entry.files, side)


def _da_tacos(file: Path, finder: Finder) -> Iterator[Entry]:
    try:
        works = json.loads(read_text(file))
    except json.JSONDecodeError as error:
        raise Line(file, error.lineno, "").error(f"not JSON: {error.msg}") from error
    if not isinstance(works, dict) or not all(isinstance(work, dict) for work in works.values()):
        raise Line(file, 1, "").error('expected Da-TACOS metadata: {"W_1": {"P_2": {...}}}')
    for work, performances in works.items():
        for performance in performances:
            name = f"{work}/{performance}"
            yield Entry(name, work, finder.named(name, performance))


def _text(file: Path, finder: Finder) -> tuple[str, Iterator[Entry]]:
    lines = read_lines(file)
    if any("<sep>" in line.text.lower() for line in lines):
        return "SecondHandSongs", _second_hand_songs(lines, finder)
    if file.suffix.lower() in (".m3u", ".m3u8") or lines[0].text.upper().startswith("#EXTM3U"):
        return _playlist(file, lines, finder)
    if file.suffix.lower() in (".csv", ".tsv") or any(
        re.match(r'"?(\d+|work.?id)"?([\t;,]| \d+$)', line.text, re.I)
        for line in (lines[0], lines[-1])
    ):
        return _table(read_table(file), finder)
    return "list of paths, works by folder", (entry for _, entry in listed_entries(file, finder))


def _second_hand_songs(lines: list[Line], finder: Finder) -> Iterator[Entry]:
    work = None
    for line in lines:
        cells = re.split("<SEP>", line.text, flags=re.I)
        if line.text.startswith("%"):
            work = f"{line.text[1:]} (line {line.number})"  # works with no id all have -1
        elif not line.text.startswith("#"):
            if len(cells) != 3:
                raise line.error("expected '%id, Title' or 'track<SEP>artist<SEP>performance'")
            if work is None:
                raise line.error("a track comes before the first work, '%id, Title'")
            yield Entry(cells[0].strip(), work, finder.named(cells[0].strip()))


def _playlist(file: Path, lines: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    """Tracks of one title are one work. Where no title repeats, tracks of one folder are."""
    titles, title = {}, ""
    for line in lines:
        if line.text.upper().startswith("#EXTINF"):
            title = line.text.partition(",")[2].split(" - ", 1)[-1].strip().casefold()
        elif not line.text.startswith("#"):
            titles[line.number], title = title, ""
    listed = list(listed_entries(file, finder))
    if max(Counter(filter(None, titles.values())).values(), default=0) < 2:
        return "M3U, works by folder", (entry for _, entry in listed)
    return "M3U, works by title", (
        Entry(entry.name, titles[line.number] or entry.name, entry.files) for line, entry in listed
    )


def _table(rows: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    for index, row in enumerate(rows):
        header = [re.sub(r"[\W_]", "", cell).casefold() for cell in row.cells]
        work, track = (
            next((header.index(name) for name in names if name in header), None)
            for names in (WORK_COLUMNS, TRACK_COLUMNS)
        )
        if work is not None and track is not None:
            body = [other for other in rows[index + 1 :] if other.cells != row.cells]
            return "table of works and tracks", _labelled(body, work, track, finder)
    return _shs100k([row for row in rows if not row.cells[0].startswith("#")] or rows, finder)


def _labelled(rows: list[Line], work: int, track: int, finder: Finder) -> Iterator[Entry]:
    for row in rows:
        if len(row.cells) <= max(work, track) or not (row.cells[work] and row.cells[track]):
            raise row.error(
                f"expected a work in column {work + 1} and a track in column {track + 1}"
            )
        label, name = row.cells[work], row.cells[track]
        files = finder.listed(f"{label}/{name}") or finder.named(
            f"{label}_{name}", f"{label}-{name}"
        )
        yield Entry(
            name if re.search(r"[/\\]", name) else f"{label}/{name}",
            label.casefold(),
            files or (() if name.isdigit() else finder.listed(name)),
        )


def _shs100k(rows: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    for row in rows:
        if len(row.cells) < 2 or not (row.cells[0].isdecimal() and row.cells[1].isdecimal()):
            raise row.error(
                "expected the header 'work_id,track_id' or, as in SHS100K, two whole numbers, "
                f"not {', '.join(row.cells[:2])!r}"
            )
    cells = [
        (str(int(row.cells[0])), str(int(row.cells[1])), *row.cells[2:], "", "", "") for row in rows
    ]
    videos = [re.split("[=/]", row[4].partition("&")[0])[-1] for row in cells]
    # A set repeats in the first column, and a performance does not; only the old edition has URLs.
    if (
        not any(videos)
        or any("/" in row[4] for row in cells)
        or len({row[0] for row in cells}) <= 0.75 * len(set(cells))
    ):
        return "SHS100K", (
            Entry(f"{w}/{v}", w, finder.named(f"{w}/{v}", f"{w}_{v}", f"{w}-{v}", video))
            for (w, v, *_), video in zip(cells, videos, strict=True)
        )
    return "SHS100K 2025", (
        Entry(f"{w}/{p}", w, finder.named(f"{w}/{p}", f"{w}_{p}", f"{w}-{p}", video, p))
        for (p, w, *_), video in zip(cells, videos, strict=True)
    )
