"""Someone else's distances, scores or embeddings, lined up with a dataset's tracks."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.errors import InputError
from samesong.evaluation.dataset import Dataset
from samesong.evaluation.files import spelling
from samesong.evaluation.numbers import Names, load_arrays, read_numbers
from samesong.fusion.matrices import Matrix

Kind = Literal["distances", "scores", "embeddings"]
Source = str | os.PathLike[str] | ArrayLike


@dataclass(frozen=True, eq=False)
class Outside:
    """`values[i, j]` scores the dataset's entry `rows[i]` against its entry `columns[j]`."""

    values: Matrix
    rows: NDArray[np.intp]
    columns: NDArray[np.intp]

    def covers(self, tracks: NDArray[np.intp]) -> bool:
        return bool(np.isin(tracks, self.rows).all() and np.isin(tracks, self.columns).all())

    def scores(self, tracks: NDArray[np.intp]) -> Matrix:
        """Scores among some entries, in rising order. A pair that was not given scores lowest."""
        scores = np.full((len(tracks), len(tracks)), self.values.min(), self.values.dtype)
        rows, columns = np.isin(self.rows, tracks), np.isin(self.columns, tracks)
        places = (
            np.searchsorted(tracks, self.rows[rows]),
            np.searchsorted(tracks, self.columns[columns]),
        )
        scores[np.ix_(*places)] = self.values[np.ix_(rows, columns)]
        return scores


def read_outside(source: Source, kind: Kind, dataset: Dataset, *, name: str) -> Outside:
    """Read an array, a .npy file, a CSV table or MIREX output.

    Rows and columns that carry names are matched to tracks by name; others follow the dataset.
    """
    row_names: Names = []
    column_names: Names = []
    if isinstance(source, str | os.PathLike):
        name = os.fspath(source)
        if name.lower().endswith(".npy"):
            source = load_arrays(Path(name)).get("", [])
        else:
            source, row_names, column_names = read_numbers(Path(name))
    try:
        values = np.asarray(source)
    except ValueError as error:
        raise InputError(f"{name}: expected a matrix, but its rows differ in length") from error
    if values.ndim != 2 or values.dtype.kind not in "fiub" or not values.size:
        raise InputError(f"{name}: expected a matrix of numbers, not {values.dtype} {values.shape}")
    values = values.astype(np.promote_types(values.dtype, np.float32))
    if kind == "embeddings":
        rows = _places(row_names, dataset) if row_names else _in_order(len(values), dataset, name)
        _refuse(~np.isfinite(values), name)
        values /= np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-30)
        return Outside(values @ values.T, rows, rows)
    rows, columns = _axes(values.shape, row_names, column_names, dataset, name)
    scores = -values if kind == "distances" else values
    unranked = (rows[:, None] == columns) | np.isneginf(scores)
    _refuse(~np.isfinite(scores) & ~unranked, name)
    lowest = scores.min(where=~unranked, initial=0)
    scores[unranked] = np.nextafter(lowest, -np.inf)
    return Outside(scores, rows, columns)


def _refuse(bad: NDArray[np.bool_], name: str) -> None:
    if bad.any():
        row, column = np.argwhere(bad)[0] + 1
        raise InputError(f"{name}: row {row}, column {column} is not a finite number")


def _axes(
    shape: tuple[int, ...], row_names: Names, column_names: Names, dataset: Dataset, name: str
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if row_names or column_names:
        rows = _places(row_names or column_names, dataset)
        columns = _places(column_names or row_names, dataset)
        if shape == (len(rows), len(columns)):
            return rows, columns
    elif shape[0] == shape[1] == len(dataset.entries):
        return np.arange(shape[0]), np.arange(shape[0])
    elif dataset.entries[0].side:
        rows, columns = map(np.flatnonzero, dataset.sides("80-vs-80"))
        if shape == (len(rows), len(columns)):
            return rows, columns
    raise _misfit(f"{shape[0]} rows and {shape[1]} columns", dataset, name)


def _in_order(count: int, dataset: Dataset, name: str) -> NDArray[np.intp]:
    if count != len(dataset.entries):
        raise _misfit(f"{count} rows", dataset, name)
    return np.arange(count)


def _misfit(size: str, dataset: Dataset, name: str) -> InputError:
    return InputError(f"{name}: {size}, but {dataset.source} has {len(dataset.entries)} tracks")


def _places(names: Names, dataset: Dataset) -> NDArray[np.intp]:
    """Match each name to the one track whose path ends most like it."""
    endings: dict[str, set[int]] = {}
    for place, entry in enumerate(dataset.entries):
        for ending in _endings(entry.name) + _endings(entry.path):
            endings.setdefault(ending, set()).add(place)
    places: dict[int, None] = {}
    for line, name in names:
        found = next((endings[ending] for ending in _endings(name) if ending in endings), set())
        if len(found) != 1:
            amount = "more than one track" if found else "no track"
            raise line.error(f"{name!r} names {amount} of {dataset.source}")
        if min(found) in places:
            raise line.error(f"{name!r} names a track that came before")
        places[min(found)] = None
    return np.array(list(places), np.intp)


def _endings(name: str) -> list[str]:
    parts = spelling(name).split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
