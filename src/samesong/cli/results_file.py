"""The rows of a batch of searches, and a file of them that a later run carries on."""

import csv
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from samesong.cli.output import csv_cell, csv_text
from samesong.errors import InputError

if TYPE_CHECKING:
    from samesong.library import Searched

COLUMNS = (
    *("id", "path", "verdict", "score", "semitones", "tempo", "evidence", "missing", "changed"),
    *("damage", "probability", "via", "same_performance", "cents", "work"),
    *("query", "status", "reason"),
)
HEADER = csv_text([COLUMNS])
JSON_START = '{"query": '


def csv_rows(result: "Searched") -> list[dict[str, Any]]:
    """One for each match, or one with no match in it."""
    query = {"query": result.query, "status": result.status, "reason": result.reason}
    matches = [m.to_json() | {"evidence": m.evidence, "via": m.via} for m in result.matches]
    return [dict.fromkeys(COLUMNS) | match | query for match in matches or [{}]]


def text_of(result: "Searched", form: str) -> str:
    """A query's whole lines, as `jsonl` or `csv`."""
    if form == "jsonl":
        return json.dumps(result.to_json()) + "\n"
    return csv_text([row[column] for column in COLUMNS] for row in csv_rows(result))


@dataclass
class ResultsFile:
    """`unusable` has, for each query that the file answers, whether it could not be used."""

    file: BinaryIO
    form: str
    unusable: dict[str, bool]

    def status(self, query: str) -> bool | None:
        """None if the query has no row yet, and otherwise whether it was unusable."""
        return self.unusable.get(csv_cell(query) if self.form == "csv" else query)

    def write(self, text: str) -> None:
        self.file.write(text.encode(errors="surrogateescape"))
        self.file.flush()


@contextmanager
def carried_on(path: Path, form: str) -> Iterator[ResultsFile]:
    """Open a new file, or an earlier run's without whatever that run may have left unfinished.

    Raises `InputError`, and changes nothing, if the file holds anything else.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: name a plain file, or leave out --output")
    with path.open("a+b") as file:
        file.seek(0)
        start, head = (HEADER if form == "csv" else JSON_START).encode(), file.read(len(HEADER))
        if not (head.startswith(start) or start.startswith(head)):
            raise _foreign(path, form, 1)
        file.seek(0)
        results, end = ResultsFile(file, form, {}), 0
        rows = list(_rows(file, path, form))
        for query, status, after in rows:
            # A query may have more rows in a table, so the last one is always searched for again.
            if form == "jsonl" or query != rows[-1][0]:
                results.unusable[query], end = status == "unusable", after
        file.truncate(end)
        results.write(HEADER * (form == "csv" and not end))
        yield results


def _rows(file: BinaryIO, path: Path, form: str) -> Iterator[tuple[str, str, int]]:
    """The query and the status of each whole row, and the offset of its end."""
    end = 0
    for number, line in enumerate(file, start=1):
        end += len(line)
        if line.endswith(b"\n") and (form == "jsonl" or number > 1):
            text = line.decode(errors="surrogateescape")
            try:
                table = csv.DictReader(io.StringIO(text), COLUMNS)
                row = json.loads(text) if form == "jsonl" else next(table)
                if row["status"] not in ("matched", "none", "unusable"):
                    raise _foreign(path, form, number)
                yield row["query"], row["status"], end
            except (ValueError, LookupError, TypeError, StopIteration, csv.Error) as error:
                raise _foreign(path, form, number) from error


def _foreign(path: Path, form: str, line: int) -> InputError:
    return InputError(
        f"{path}, line {line}: not a row of `search --{form}`: name another file, or delete it"
    )
