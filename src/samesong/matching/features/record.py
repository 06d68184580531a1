"""The features of pairs of tracks: everything that a score model may weigh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer[Any] | np.bool_] | Sequence[int] | slice


@dataclass(frozen=True, eq=False)
class PairFeatures:
    """Each field is an array with one row for each pair. An axis of 2 is (query, reference).

    Attributes
    ----------
    segments : (pairs, 2)
        The numbers of the two segments that were aligned. A song is one segment.
    descriptors : (pairs,)
        Which descriptors both have, and so were compared: see `descriptor_sets.py`.
    shift : (pairs,)
        The optimal transposition index: the semitones, from 0 to 11, by which the reference was
        raised to reach the query's key.
    later_shift : (pairs,)
        The same for a second passage. It differs from `shift` if only one track changes key.
    key_rank : (pairs,)
        Where the mean chroma ranks that key, from 0. It is low if the two ways to find a key agree.
    stretches : (pairs, 2)
        The tempo at which each was aligned, as an index into `KeyTempoSearch.stretches`.
    points : (pairs, views)
        The alignment's score in each of `FeatureSettings.views`. A matching frame earns up to 1.
        A hopeless pair has NaN for the views that it was spared.
    covariates : (pairs, 2, covariates)
        What makes each segment align well with anything: see `covariates.py`.
    verified : (pairs, len(PathFeatures._fields))
        What was found along the alignment's path: see `verification.PathFeatures`. The row is NaN
        unless the pair was promising enough to be verified.
    """

    segments: NDArray[np.int64]
    descriptors: NDArray[np.int64]
    shift: NDArray[np.int64]
    later_shift: NDArray[np.int64]
    key_rank: NDArray[np.int64]
    stretches: NDArray[np.int64]
    points: NDArray[np.float64]
    covariates: NDArray[np.float32]
    verified: NDArray[np.float32]

    def __len__(self) -> int:
        return len(self.shift)

    def __getitem__(self, rows: Rows) -> "PairFeatures":
        return PairFeatures(*(column[rows] for column in vars(self).values()))

    def __setitem__(self, rows: Rows, others: "PairFeatures") -> None:
        for name, column in vars(self).items():
            column[rows] = getattr(others, name)

    @staticmethod
    def concatenate(parts: Sequence["PairFeatures"]) -> "PairFeatures":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return PairFeatures(*map(np.concatenate, columns))
