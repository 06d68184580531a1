"""Tracks compared all against all, each alignment made once however many methods use it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.alignment import Scores
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.views import Aligner, View

BAND_PAIRS = 1 << 16  # pairs scored at a time
MEASURES = ("qmax", "dmax")
LEAST_SCORE = 0.5  # points; it keeps the distance of a pair with no match finite


class Collection:
    def __init__(self, tracks: Sequence[Track], compute: Compute | None = None) -> None:
        self.tracks = tracks
        self.compute = compute or Compute()
        self._scores: dict[View, Scores] = {}
        self._lengths: dict[View, NDArray[np.int64]] = {}

    def scores(self, view: View) -> Scores:
        """Qmax and Dmax as symmetric `(n, n)` matrices, each track against itself included."""
        if view not in self._scores:
            self._scores[view] = self._score_all(view)
        return self._scores[view]

    def distances(
        self, view: View, measures: Sequence[str] = MEASURES
    ) -> Iterator[NDArray[np.float32]]:
        """The usual distance in each measure: √(the reference's frames) / score."""
        scores = self.scores(view)
        roots = np.sqrt(np.maximum(self._lengths[view], 1), dtype=np.float32)
        for measure in measures:
            floored = np.maximum(getattr(scores, measure), LEAST_SCORE)
            yield np.divide(roots, floored, out=floored)

    def _score_all(self, view: View) -> Scores:
        count = len(self.tracks)
        aligner = Aligner(view, self.tracks, self.compute)
        self._lengths[view] = aligner.lengths
        scores = Scores(np.empty((count, count), np.float32), np.empty((count, count), np.float32))
        height = max(BAND_PAIRS // max(count, 1), 1)
        label = f"Aligning {'+'.join(view.descriptors)}"
        with progress.task(label, count * (count + 1) // 2) as advance, progress.within(advance):
            for first in range(0, count, height):
                rows = np.arange(first, min(first + height, count))
                references, queries = np.nonzero(rows[:, None] >= np.arange(count))
                references += first
                band = self.score_band(view, aligner, np.column_stack([queries, references]))
                for matrix, values in ((scores.qmax, band.qmax), (scores.dmax, band.dmax)):
                    matrix[queries, references] = matrix[references, queries] = values
        return scores

    def score_band(self, view: View, aligner: Aligner, pairs: NDArray[np.int64]) -> Scores:
        """Every alignment passes through here, in the same bands on every run."""
        return aligner.score(pairs)
