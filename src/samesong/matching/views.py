"""A view is a descriptor, or several side by side, with the settings to align it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import Graded, Sequences, Settings, align, key_profiles, likeliest_shifts
from samesong.compute import Compute
from samesong.descriptors import FRAME_SECONDS, Track

NEARBY_SECONDS = 3.0  # either side of a frame: about a bar

Measures = Mapping[str, NDArray[np.float32]]


@dataclass(frozen=True)
class View:
    """`weights` gives each descriptor's share of the dot product between two frames.

    Frames last `seconds`. A pair scores its best over its `keys` likeliest keys. With `contrast`,
    each frame loses that share of the mean of those around it, and then the track's own mean: what
    is left is how the music moves.
    """

    weights: tuple[tuple[str, float], ...]
    settings: Settings | Graded = field(default_factory=Settings)
    seconds: float = FRAME_SECONDS
    keys: int = 1
    contrast: float = 0.0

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
        count = max(map(len, pooled.values()), default=0)
        frames = np.zeros((count, len(self.weights), 12), np.float32)
        for index, name in enumerate(self.descriptors):
            if name in pooled:
                frames[: len(pooled[name]), index] = pooled[name]
        joint = frames.reshape(len(frames), 12 * len(self.weights))
        if self.contrast and joint.any():
            return _movement(joint, self.contrast, round(NEARBY_SECONDS / self.seconds))
        return joint

    def prepare(self, tracks: Sequence[Track], compute: Compute) -> "Aligner":
        return Aligner(self, tracks, compute)


def _movement(frames: NDArray[np.float32], share: float, reach: int) -> NDArray[np.float32]:
    sounding = frames.any(axis=1, keepdims=True)
    sums = np.cumsum(np.pad(frames, ((reach + 1, reach), (0, 0))), axis=0)
    moving = frames - (sums[2 * reach + 1 :] - sums[: len(frames)]) * (share / (2 * reach + 1))
    moving *= sounding / np.sqrt(np.einsum("ij,ij->i", moving, moving) + 1e-9)[:, None]
    moving -= moving.sum(axis=0) / np.float32(sounding.sum())
    return np.asarray(moving * sounding, np.float32)


class Aligner:
    """Tracks made ready for one view."""

    def __init__(self, view: View, tracks: Sequence[Track], compute: Compute) -> None:
        self._view, self._compute = view, compute
        self._sequences = Sequences.pack(map(view.frames, tracks), view.settings)
        self._profiles = key_profiles(self._sequences)

    def score(self, pairs: NDArray[np.int64]) -> Measures:
        """The `qmax` and `dmax` of rows of (query, reference); fastest when sorted by reference."""
        keys = self._view.keys
        shifts = likeliest_shifts(self._profiles, pairs, keys)
        jobs = np.column_stack([np.repeat(pairs, keys, axis=0), shifts.ravel()])
        scores = align(self._sequences, jobs, compute=self._compute)
        return {name: s.reshape(-1, keys).max(axis=1) for name, s in vars(scores).items()}
