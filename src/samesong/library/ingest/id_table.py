"""A table of the user's own ids for their files, and for the works that those hold."""

from pathlib import Path
from typing import NamedTuple

from samesong.errors import InputError
from samesong.library.store.identity import PathLike
from samesong.library.store.own_works import spellings
from samesong.lists import located, path_of, read_table

WORK_COLUMNS = ("work", "iswc")  # in each row, the first that is filled counts


class IdTable(NamedTuple):
    """The ids and the work ids, each by path."""

    ids: dict[PathLike, str]
    works: dict[PathLike, str | None]


def read_ids(table: Path) -> IdTable:
    """Read a table with the column `path`, and `id`, a work column or both.

    Relative paths start from the table's folder. Raises `InputError` for a missing header or a bad
    row.
    """
    rows = iter(read_table(table))
    heads = ([cell.lower() for cell in row.cells] for row in rows)
    if not (head := next(filter(_is_header, heads), None)):
        raise InputError(f"{table}, line 1: no header row with the columns id and path")
    found = IdTable({}, {})
    for row in rows:
        cells = dict(zip(head, row.cells, strict=False))
        name, path = cells.get("id", ""), cells.get("path", "")
        work = next(filter(None, map(cells.get, WORK_COLUMNS)), "")
        if len(row.cells) > len(head):
            raise row.error("more cells than the header has: put the path in double quotes")
        if not (path and name.isprintable() and (name or "id" not in head)):
            raise row.error("a row needs a path and a printable id")
        if not work.isprintable():
            raise row.error("a work id must be printable")
        if path.lower() == "path" and _is_header([cell.lower() for cell in row.cells]):
            continue
        file = located(table.parent, path_of(path))
        if name and found.ids.setdefault(file, name) != name:
            raise row.error(f"{path} already has the id {found.ids[file]}")
        if work and spellings(found.works.setdefault(file, work) or "") != spellings(work):
            raise row.error(f"{path} already has the work {found.works[file]}")
    return found


def _is_header(cells: list[str]) -> bool:
    return "path" in cells and not set(cells).isdisjoint(("id", *WORK_COLUMNS))
