"""The rows of a table: our methods, supervised baselines, outside matrices and their fusions."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesong import fusion
from samesong.errors import InputError
from samesong.evaluation import supervised
from samesong.evaluation.metrics import Accuracy, measure
from samesong.evaluation.outside import Outside
from samesong.fusion.matrices import Matrix
from samesong.matching import paper
from samesong.matching.collection import MEASURES, Collection, Comparison
from samesong.matching.methods import Method
from samesong.matching.registry import METHODS

# Table 3's order, with the melody's rows after HPCP's. Other methods follow.
TABLE = [method.name for method in paper.SINGLES]
TABLE += ["pso", "hs", "snf-2", "snf-3", "snf-4", "two-layer", "tlsfp"]
SUPERVISED = ("pso", "two-layer")


@dataclass(frozen=True, eq=False)
class Bench:
    """What the systems score: some of a dataset's entries, and their tracks if any were needed."""

    numbers: NDArray[np.intp]
    works: NDArray[np.intp]
    collection: Collection
    methods: Mapping[str, Method]
    outside: Mapping[str, Outside]

    def scores(self, name: str) -> Matrix:
        """The scores of a method or an outside matrix, or of several joined by `+`."""
        if name in self.outside:
            return self.outside[name].scores(self.numbers)
        if name == "pso":
            return supervised.pso(list(paper.four(self.collection)), self.works)
        if name == "two-layer":
            return supervised.two_layer(paper.by_descriptor(self.collection), self.works)
        if name in self.methods:
            return self.methods[name].fuse(self.collection)
        return fusion.tlsfp([map(self.distances, name.split("+"))])

    def distances(self, name: str) -> Matrix:
        """How far each pair's score falls short of the best."""
        if name in self.outside and not self.outside[name].covers(self.numbers):
            raise InputError(f"{name} cannot be fused: it needs a row and a column for every track")
        scores = self.scores(name).copy()
        np.fill_diagonal(scores, scores.min())
        return np.asarray(scores.max(initial=0) - scores)

    def judge(self, scores: Matrix, sides: NDArray[np.bool_], name: str = "") -> Accuracy:
        """Measure a dataset's `sides`; for an outside matrix, as much of them as it holds."""
        queries, references = sides[:, self.numbers]
        if name in self.outside:
            queries &= np.isin(self.numbers, self.outside[name].rows)
            references &= np.isin(self.numbers, self.outside[name].columns)
        rows, columns = np.flatnonzero(queries), np.flatnonzero(references)
        return measure(scores, self.works, queries=rows, references=columns)

    def inputs(self) -> list[dict[str, Matrix]]:
        """What the ablation and the report put through TLSFP, by descriptor and name."""
        if not self.methods:
            return [{name: self.distances(name) for name in self.outside}]
        return [
            dict(
                zip((f"{name}-{m}" for m in MEASURES), self.collection.distances(view), strict=True)
            )
            for name, view in (("hpcp", paper.HPCP), ("mld", paper.MLD))
            if self._holds(view)
        ]

    def obstacle(self, name: str) -> str | None:
        """Why a method cannot run on these tracks, if it cannot."""
        for view in self.methods[name].views:
            if not self._holds(view):
                return f"the features lack {' and '.join(view.descriptors)}"
        if name in SUPERVISED and not supervised.can_fit(self.works):
            return f"cross-validation needs {supervised.LEAST_WORKS} works that have covers"
        return None

    def _holds(self, view: Comparison) -> bool:
        return any(track.descriptors.keys() & view.descriptors for track in self.collection.tracks)


def choose_methods(wanted: Iterable[str | Method]) -> dict[str, Method]:
    """Methods by name. The supervised two appear as `tlsfp`, whose views they share."""
    known = {**METHODS, **dict.fromkeys(SUPERVISED, paper.TLSFP)}
    chosen: dict[str, Method] = {}
    for method in wanted:
        if isinstance(method, Method):
            chosen[method.name] = method
        elif method == "all":
            chosen |= {name: known[name] for name in [*TABLE, *known]}
        elif method in known:
            chosen[method] = known[method]
        else:
            raise InputError(f"no method {method!r}: choose from {', '.join(known)} or all")
    return chosen


def runnable(bench: Bench, names: Sequence[str], *, optional: bool) -> Iterator[str]:
    """The methods that can run. One that cannot is an error, or a warning if it is `optional`."""
    for name in names:
        if not (obstacle := bench.obstacle(name)):
            yield name
        elif optional:
            logging.getLogger("samesong").warning("%s is left out: %s", name, obstacle)
        else:
            raise InputError(f"{name} cannot run: {obstacle}")
