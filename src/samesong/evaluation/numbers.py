"""Matrices in files: NumPy's, tables with or without names, and MIREX output."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.errors import InputError
from samesong.lists import Line, read_table

Names = list[tuple[Line, str]]
Table = tuple[NDArray[np.float64], Names, Names]

_is_number = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|inf|nan)", re.I).fullmatch


def load_arrays(file: Path) -> dict[str, NDArray[Any]]:
    """A .npz file's arrays, or a .npy file's under no name. Never a pickle, which runs code."""
    try:
        with file.open("rb") as stream:
            loaded = np.load(stream, allow_pickle=False)
            return {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        cause = getattr(error, "strerror", None) or "not a NumPy file of plain numbers"
        raise InputError(f"{file}: {cause}") from error


def read_numbers(file: Path) -> Table:
    """A table's numbers, and the names of its rows and of its columns if it has them."""
    rows = read_table(file)
    for index, row in enumerate(rows):
        if row.cells[0].upper() == "Q/R":
            return _mirex(rows[:index], row, rows[index + 1 :])
    header, body = _split(rows)
    named = not any(_is_number(row.cells[0]) for row in body)
    numbered = header is not None and not header.cells[0]  # as pandas writes its index
    values = _numbers(body, skip=int(named or numbered), width=len(body[0].cells))
    row_names = [(row, row.cells[0]) for row in body] if named else []
    if header is None or all(map(str.isdigit, header.cells[1:])):
        return values, row_names, []
    return values, row_names, [(header, cell) for cell in header.cells[-values.shape[1] :]]


def _split(rows: list[Line]) -> tuple[Line | None, list[Line]]:
    """The header, if there is one, and the rows of numbers. Anything above them is a title."""
    width = len(rows[-1].cells)
    start = next((i for i, row in enumerate(rows) if _holds_numbers(row, width)), len(rows) - 1)
    cells = rows[start].cells
    values = cells if _is_number(cells[0]) else cells[1:]
    is_square = len(rows) - start == len(values)
    if values == tuple(map(str, range(len(values)))) and rows[start + 1 :] and not is_square:
        start += 1  # the columns' numbers
    wide = start and len(rows[start - 1].cells) >= max(2, width - 1)
    return rows[start - 1] if wide else None, rows[start:]


def _holds_numbers(row: Line, width: int) -> bool:
    """A full row with any number is no title, so a bad cell in it is reported."""
    telling = row.cells[1:] if len(row.cells) == width else row.cells[1:][-1:]
    return bool(row.cells[0]) and any(map(_is_number, telling))


def _mirex(listing: list[Line], header: Line, body: list[Line]) -> Table:
    paths = {row.cells[0]: (row, row.text[len(row.cells[0]) + 1 :]) for row in listing}

    def track(line: Line, number: str) -> tuple[Line, str]:
        if number not in paths:
            raise line.error(f"no track is listed under the number {number!r}")
        return paths[number]

    columns = [track(header, number) for number in header.cells[1:]]
    values = _numbers(body, skip=1, width=len(header.cells))
    return values, [track(row, row.cells[0]) for row in body], columns


def _numbers(rows: Sequence[Line], *, skip: int, width: int) -> NDArray[np.float64]:
    values = np.empty((len(rows), width - skip))
    for index, row in enumerate(rows):
        if len(row.cells) != width:
            raise row.error(f"expected {width} cells, not {len(row.cells)}")
        try:
            values[index] = [float(cell.replace(",", ".")) for cell in row.cells[skip:]]
        except ValueError:
            cell = next(cell for cell in row.cells[skip:] if not _is_number(cell))
            raise row.error(f"{cell!r} is not a number") from None
    return values
