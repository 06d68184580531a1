"""A view is a descriptor, or several side by side, with the settings to align it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import Scores, Sequences, Settings, align, key_profiles, likeliest_shifts
from samesong.compute import Compute
from samesong.descriptors import FRAME_SECONDS, Track


@dataclass(frozen=True)
class View:
    """`weights` gives each descriptor's share of the dot product between two frames.

    Frames last `seconds`. A pair scores its best over its `keys` likeliest keys.
    """

    weights: tuple[tuple[str, float], ...]
    settings: Settings = field(default_factory=Settings)
    seconds: float = FRAME_SECONDS
    keys: int = 1

    @property
    def descriptors(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.weights)

    def frames(self, track: Track, stretch: float = 1.0) -> NDArray[np.float32]:
        """The track's frames, each `stretch` times as long. A descriptor it lacks is silent."""
        pooled = {
            name: track.descriptors[name].pooled(self.seconds * stretch) * math.sqrt(weight)
            for name, weight in self.weights
            if name in track.descriptors
        }
        frames = np.zeros((max(map(len, pooled.values()), default=0), len(self.weights), 12))
        for index, name in enumerate(self.descriptors):
            if name in pooled:
                frames[: len(pooled[name]), index] = pooled[name]
        return frames.reshape(len(frames), 12 * len(self.weights)).astype(np.float32)


class Aligner:
    """Tracks made ready for one view."""

    def __init__(self, view: View, tracks: Sequence[Track], compute: Compute) -> None:
        self._view, self._compute = view, compute
        self._sequences = Sequences.pack(map(view.frames, tracks), view.settings)
        self._profiles = key_profiles(self._sequences)
        self.lengths = self._sequences.lengths

    def score(self, pairs: NDArray[np.int64]) -> Scores:
        """Score rows of (query, reference); fastest when sorted by reference."""
        keys = self._view.keys
        shifts = likeliest_shifts(self._profiles, pairs, keys)
        jobs = np.column_stack([np.repeat(pairs, keys, axis=0), shifts.ravel()])
        scores = align(self._sequences, jobs, compute=self._compute)
        return Scores(*(s.reshape(-1, keys).max(axis=1) for s in (scores.qmax, scores.dmax)))
