"""Lists and tables, as people save them. Every error names the file and the line."""

import csv
import io
import os
import re
import sys
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from samesong.errors import InputError

_TOTALS = re.compile(r"((grand )?totals?|sum):?([\t;,| ][-\d.]*)*", re.I)
_FILE_URL = re.compile(r"file:(?://(?P<host>[^/]*))?(?P<path>/.*)", re.I)


@dataclass(frozen=True)
class Line:
    """A line of a file that is not blank: as it stands, and split into `cells` in a table."""

    file: Path
    number: int
    text: str
    cells: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.file}, line {self.number}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self}: {cause}")


def read_text(file: Path) -> str:
    """A file's text. Bytes that are not UTF-8 survive, since a path may hold them."""
    try:
        text = file.read_text("utf-8-sig", "surrogateescape")
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from error
    if "\0" in text:
        raise InputError(f"{file}, line 1: not UTF-8 text: save it as UTF-8")
    return text


def read_lines(file: Path) -> list[Line]:
    """The lines of a list, without the spaces around them."""
    numbered = enumerate(read_text(file).split("\n"), start=1)
    lines = [Line(file, number, text.strip()) for number, text in numbered if text.strip()]
    if not lines:
        raise InputError(f"{file}: the file is empty")
    return lines


def read_paths(file: Path) -> list[Line]:
    """The lines of a list of paths, plain or M3U, without comments or enclosing quotes.

    A `file:` URL, as VLC writes them, becomes its path.
    """
    lines = [line for line in read_lines(file) if not line.text.startswith("#")]
    return [
        Line(file, line.number, path_of(re.sub(r'^"(.*)"$', r"\1", line.text))) for line in lines
    ]


def read_files(file: Path) -> list[Path]:
    """The files of a list of paths.

    A relative one starts from the list's folder, or from the working folder if it is only there.
    """
    places = ((located(file.parent, p.text), located(Path(), p.text)) for p in read_paths(file))
    return [next(filter(os.path.exists, both), both[0]) for both in places]


def located(folder: Path, path: str) -> Path:
    """Find a path on disk, trying Windows separators and both Unicode forms of accents.

    The list may have been written on Windows, or on macOS, which decomposes accented letters.
    """
    if sys.getfilesystemencoding() != "utf-8":  # in the C locale, a name is the list's own bytes
        path = os.fsdecode(path.encode(errors="surrogateescape"))
    slashed = path.replace("\\", "/")
    forms = [path, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]
    # `Path.exists` would raise for a name that is too long, or in a folder that cannot be read.
    return next(filter(os.path.exists, map(folder.joinpath, forms)), folder / slashed)


def path_of(location: str) -> str:
    """The path that a `file:` URL names. Anything else is a path already."""
    if not (url := _FILE_URL.fullmatch(location)):
        return location
    path = percent_decoded(url["path"])
    if url["host"] and url["host"].lower() != "localhost":  # a network share, or "file://C:/"
        return f"{'' if url['host'].endswith(':') else '//'}{url['host']}{path}"
    return re.sub(r"^/(?=[A-Za-z]:/)", "", path)  # a Windows drive


def percent_decoded(text: str) -> str:
    """Text with `%20` and the like undone. Bytes that are not UTF-8 survive, as in `read_text`."""
    return unquote(text, errors="surrogateescape")


def read_table(file: Path) -> list[Line]:
    """The rows of a table whose cells are parted by tabs, semicolons, commas, bars or spaces.

    Empty cells at the end of a row are dropped, as are rows of none but those, and a spreadsheet's
    last row of totals.
    """
    text = read_text(file)
    sample = [re.sub(r'"[^"]*"', "", row) for row in text.strip().split("\n")[-50:]]
    delimiter = next(
        (mark for mark in "\t;,|" if sum(mark in row for row in sample) > len(sample) / 2),
        max(",;\t ", key=lambda mark: sum(mark in row for row in sample)),
    )
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        skipinitialspace=True,
        # A lone quote in a title would otherwise swallow the rows after it.
        quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL,
        strict=True,
    )
    rows, number = [], 1
    try:
        for row in reader:
            cells = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Line(file, number, delimiter.join(cells), tuple(cells)))
            number = reader.line_num + 1
    except csv.Error as error:
        raise Line(file, number, "").error(f"unbalanced quotes ({error})") from error
    if not rows:
        raise InputError(f"{file}: the file is empty")
    *above, last = rows
    totals = _TOTALS.fullmatch(last.text) and all(row.cells[0] != last.cells[0] for row in above)
    return above if totals and above else rows
