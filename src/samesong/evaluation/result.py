"""What an evaluation found."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from samesong.errors import Skipped
from samesong.evaluation.dataset import Dataset, Entry
from samesong.evaluation.metrics import Accuracy
from samesong.evaluation.tracks import MISSING

COLUMNS = ("MAP", "95% interval", "MaRR", "TOP-10", "MR1", "R@1", "R@5", "R@10", "Hubness")


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The accuracy of each method, and of each step of TLSFP if that was asked for.

    A query's `track` and `rival` are places in `entries`, the tracks that were ranked.
    """

    dataset: Dataset
    protocol: str
    entries: tuple[Entry, ...]
    skipped: tuple[Skipped, ...]
    methods: Mapping[str, Accuracy]
    ablation: Mapping[str, Accuracy]
    settings: Mapping[str, str]

    @property
    def missing(self) -> int:
        return sum(file.reason.startswith(MISSING) for file in self.skipped)

    @property
    def summary(self) -> str:
        works = len({entry.work for entry in self.entries})
        text = f"{len(self.entries):,} tracks of {works:,} works"
        text += f" ({self.dataset.format}), {self.protocol}"
        if self.missing:
            text += f"; {self.missing:,} {MISSING}"
        if unusable := len(self.skipped) - self.missing:
            text += f"; {unusable:,} skipped"
        return text

    def to_json(self) -> dict[str, Any]:
        """Everything, as `evaluate --json` prints it."""
        document = {
            "dataset": self.dataset.source,
            "format": self.dataset.format,
            "protocol": self.protocol,
            "tracks": [entry.to_json() for entry in self.entries],
            "missing": self.missing,
            "skipped": [asdict(file) for file in self.skipped],
            "settings": dict(self.settings),
            "methods": {name: self._fields(found) for name, found in self.methods.items()},
        }
        if self.ablation:
            document["ablation"] = {
                name: self._fields(found) for name, found in self.ablation.items()
            }
        return document

    def _fields(self, accuracy: Accuracy) -> dict[str, Any]:
        queries = [
            {"path": self.entries[query.track].path, "ap": query.ap, "ranks": query.ranks}
            for query in accuracy.queries
        ]
        return {**vars(accuracy), "queries": queries}

    def __repr__(self) -> str:
        """The tables, as the command prints them."""
        tables = [("Method", self.methods), ("Step of TLSFP", self.ablation)]
        return "\n\n".join([self.summary, *(_table(*table) for table in tables if table[1])])


def cells(found: Accuracy) -> list[str]:
    """One row of `COLUMNS`."""
    low, high = found.map_interval
    return [
        f"{found.map:.3f}",
        f"{low:.3f}-{high:.3f}",
        f"{found.marr:.3f}",
        str(found.top10),
        f"{found.mr1:.1f}",
        *(f"{value:.2f}" for value in (found.rank1, found.rank5, found.rank10, found.hubness)),
    ]


def _table(title: str, results: Mapping[str, Accuracy]) -> str:
    rows = [[title, *COLUMNS], *([name, *cells(found)] for name, found in results.items())]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
