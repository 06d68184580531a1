"""The field's datasets: each format is one function from a file to its entries."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from samesong.errors import InputError
from samesong.evaluation.dataset import Dataset, Entry
from samesong.evaluation.files import FEATURES, SUFFIXES, Finder, folded, spelling
from samesong.evaluation.numbers import load_arrays
from samesong.evaluation.tables import is_table, table_entries
from samesong.lists import Line, percent_decoded, read_lines, read_paths, read_table, read_text

COVERS80_LISTS = ("list1.list", "list2.list")


def read_dataset(source: str | Path, *, root: Path | None = None) -> Dataset:
    """Read a folder or a list in any known format. Files are sought under `root`, or beside it."""
    source = Path(source)
    finder = Finder(root or (source if source.is_dir() else source.parent))
    if source.is_dir():
        format, entries = _folder(source, finder)
    elif source.name.lower() in COVERS80_LISTS:
        format, entries = "Covers80 lists", _covers80(source.parent, finder)
    elif source.suffix.lower() == ".npz":
        return _vectors(source)
    elif source.suffix.lower() == ".json":
        if not root and "metadata" in source.parent.absolute().name:  # as Da-TACOS unpacks
            finder = Finder(source.parent.absolute().parent)
        format, entries = "Da-TACOS metadata", _da_tacos(source, finder)
    else:
        format, entries = _text(source, finder)
    return Dataset.of(source, format, entries)


def listed_entries(file: Path, finder: Finder) -> Iterator[tuple[Line, Entry]]:
    """The tracks in a list of paths, as MIREX and Covers80 write them. A work is a folder."""
    for line in read_paths(file):
        # VLC percent-encodes relative paths too, with no sign that it has.
        files = finder.listed(line.text) or finder.listed(percent_decoded(line.text))
        path = PurePosixPath(line.text.replace("\\", "/"))
        pathlike = len(path.parts) > 1 or path.suffix.lower() in SUFFIXES
        if not files and (not pathlike or "\t" in line.text):
            raise line.error(f"expected the path of a track, not {line.text!r}")
        yield line, Entry(line.text, folded((files[0] if files else path).parent.name), files, line)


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
    folders = {entry.work for _, entry in first}
    named = len(folders) > 1  # in one flat folder, only the line tells the works apart
    works = []
    for (_, left), (line, right) in zip(first, second, strict=True):
        if named and left.work != right.work and right.work in folders:
            raise line.error(f"{right.work} is paired with {left.work}: the lists are out of step")
        works.append(left.work if named else left.name)
    for side, listed in enumerate((first, second), start=1):
        for work, (_, entry) in zip(works, listed, strict=True):
            yield replace(entry, work=work, side=side)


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


def _vectors(file: Path) -> Dataset:
    arrays = load_arrays(file)
    if "work" not in arrays or arrays["work"].ndim != 1:
        raise InputError(f"{file}: expected an array 'work' with one label for each track")
    embeddings = {name: array for name, array in arrays.items() if array.ndim == 2}
    return replace(Dataset.of_labels(str(file), arrays["work"]), embeddings=embeddings)


def _text(file: Path, finder: Finder) -> tuple[str, Iterator[Entry]]:
    lines = read_lines(file)
    if any("<sep>" in line.text.lower() for line in lines):
        return "SecondHandSongs", _second_hand_songs(lines, finder)
    if file.suffix.lower() in (".m3u", ".m3u8") or lines[0].text.upper().startswith("#EXTM3U"):
        return _playlist(file, lines, finder)
    if is_table(file, lines):
        return table_entries(read_table(file), finder)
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
            yield Entry(cells[0].strip(), work, finder.named(cells[0].strip()), line)


def _playlist(file: Path, lines: list[Line], finder: Finder) -> tuple[str, Iterator[Entry]]:
    """Tracks of one title are one work. Where no title repeats, tracks of one folder are."""
    titles, title = {}, ""
    for line in lines:
        if line.text.upper().startswith("#EXTINF"):
            artist_and_title = folded(line.text.partition(",")[2])
            title = re.split(" [-–—] ", artist_and_title, maxsplit=1)[-1].strip()
        elif not line.text.startswith("#"):
            titles[line.number], title = title, ""
    listed = list(listed_entries(file, finder))
    if max(Counter(filter(None, titles.values())).values(), default=0) < 2:
        return "M3U, works by folder", (entry for _, entry in listed)
    return "M3U, works by title", (
        replace(entry, work=titles[line.number] or entry.name) for line, entry in listed
    )
