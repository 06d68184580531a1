"""A view is a descriptor, or several side by side, with the settings to align it."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import Graded, Sequences, Settings, align, key_profiles, likeliest_shifts
from samesong.compute import Compute
from samesong.descriptors import DEFAULT_DESCRIPTORS, FRAME_SECONDS, Track
from samesong.descriptors.pooling import pool
from samesong.descriptors.salience import project
from samesong.errors import InputError
from samesong.jit import lean_kernel, step
from samesong.matching.tracks.moments import moments

NEARBY_SECONDS = 3.0  # either side of a frame, for its local mean: about a bar of music
FLOOR_EXPONENT = 1 / 3  # see `View.without`

Measures = Mapping[str, NDArray[np.float32]]  # arrays of scores, by the name of their measure


@dataclass(frozen=True)
class View:
    """A way to turn a track into frames, with the settings by which those frames are aligned.

    Attributes
    ----------
    weights
        The name of each descriptor, and its weight in the dot product between two frames.
    settings
        `Settings` for Qmax and Dmax, or `Graded` for real-valued Smith–Waterman.
    seconds
        The duration of a frame.
    keys
        How many of a pair's likeliest transpositions are aligned. The best score counts.
    contrast
        The share of the local mean that `movement` subtracts from each frame, to emphasise how the
        music changes. With 0, the frames are used as they are.
    optional
        Whether a track may lack all of these descriptors. It is then treated as silent.
    power
        The descriptors' values are raised to this power. Under 1, quiet pitches count for more.
    whitening
        If above 0, the frames are decorrelated by `whitened`, with this as its `regularisation`.
    """

    weights: tuple[tuple[str, float], ...]
    settings: Settings | Graded = field(default_factory=Settings)
    seconds: float = FRAME_SECONDS
    keys: int = 1
    contrast: float = 0.0
    optional: bool = False
    power: float = 1.0
    whitening: float = 0.0

    @property
    def descriptors(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self.weights)

    def check(self, tracks: Iterable[Track]) -> None:
        """Raise `InputError` if a track lacks a descriptor, which would be read as silence.

        The default descriptors (harmony, melody and bass) are an exception: a track may lack them
        as long as it has at least one of the view's descriptors.
        """
        for track in () if self.optional else tracks:
            missing = [name for name in self.descriptors if name not in track.descriptors]
            if len(missing) < len(self.descriptors):
                missing = [name for name in missing if name not in DEFAULT_DESCRIPTORS]
            if missing:
                raise InputError(
                    f"a view needs {', '.join(missing)}, which a track lacks: "
                    f"it has {', '.join(track.descriptors) or 'no descriptors'}"
                )

    def frames(self, track: Track, stretch: float = 1.0) -> NDArray[np.float32]:
        """Pool a track's descriptors into frames of shape `(frames, 12 * descriptors)`.

        A frame lasts `seconds * stretch`, so a `stretch` above 1 makes the track seem faster. The
        columns of a descriptor that the track lacks are zero.
        """
        seconds, grams = self.seconds * stretch, track.descriptors
        count = max(
            (grams[n].frames_in(seconds) for n in self.descriptors if n in grams), default=0
        )
        frames = np.zeros((count, len(self.weights), 12), np.float32)
        for index, (name, weight) in enumerate(self.weights):
            if gram := grams.get(name):
                own = frames[: gram.frames_in(seconds)]
                values = _raised(np.ascontiguousarray(gram.values), self.power)
                pool(values, seconds / gram.step, math.sqrt(weight), index, own)
        joint = frames.reshape(len(frames), 12 * len(self.weights))
        if self.contrast:
            joint = movement(joint, self.contrast, round(NEARBY_SECONDS / self.seconds))
        return whitened(joint, self.whitening) if self.whitening else joint

    def without(self, names: Collection[str]) -> "View":
        """The view with fewer descriptors, unless it would have none left."""
        weights = tuple(item for item in self.weights if item[0] not in names) or self.weights
        settings = self.settings
        if self.whitening and isinstance(settings, Graded):
            # Unrelated frames have larger cosines in fewer dimensions, so the floor rises.
            rise = (len(self.weights) / len(weights)) ** FLOOR_EXPONENT
            settings = replace(settings, floor=settings.floor * rise)
        return replace(self, weights=weights, settings=settings)

    def prepare(self, tracks: Sequence[Track], compute: Compute) -> "Aligner":
        """Check the tracks, and pack their frames so that any pairs of them can be aligned."""
        self.check(tracks)
        return Aligner(self, tracks, compute)


def _raised(values: NDArray[np.uint8], power: float) -> NDArray[np.uint8]:
    if power == 1:
        return values
    raised = np.empty_like(values)
    _look_up(_powers(power), values.ravel(), raised.ravel())
    return raised


@lean_kernel  # several times as fast as `table.take(values)`
def _look_up(table: NDArray[np.uint8], values: NDArray[np.uint8], out: NDArray[np.uint8]) -> None:
    for at in range(len(values)):
        out[at] = table[values[at]]


@cache
def _powers(power: float) -> NDArray[np.uint8]:
    return np.asarray(np.rint(255 * np.linspace(0, 1, 256) ** power), np.uint8)


def whitened(frames: NDArray[np.float32], regularisation: float) -> NDArray[np.float32]:
    """Decorrelate a track's `(frames, dimensions)` by its own covariance (ZCA whitening).

    Most of a track's variance lies in a few changes, such as from tonic to dominant, which most
    other tracks have too. Whitening weighs those less and the rarer ones more. The frames must have
    a mean of zero. `regularisation` times the mean variance is added to each variance, so that
    directions which hold only noise are not amplified.
    """
    variances, axes = np.linalg.eigh(moments(frames, ())[0])
    scales = (np.maximum(variances, 0) / (variances.mean() + 1e-9) + regularisation) ** -0.5
    return project(frames, ((axes * scales) @ axes.T).astype(np.float32))


def movement(frames: NDArray[np.float32], share: float, reach: int) -> NDArray[np.float32]:
    """Emphasise how the music changes, by removing the local and the global mean of the frames.

    Part of the local mean is subtracted from each frame, which is then scaled to unit length. Last,
    the mean of these unit frames is subtracted. Silent frames stay zero.

    Parameters
    ----------
    frames : (frames, dimensions)
        The frames, which are not changed. The result has the same shape.
    share
        The share of the local mean to subtract, from 0 to 1.
    reach
        The number of frames on each side that the local mean covers.
    """
    moving = np.zeros_like(frames)
    _move(frames, share / (2 * reach + 1), reach, np.zeros((2, frames.shape[1]), "f4"), moving)
    return moving


@lean_kernel
def _move(
    frames: NDArray[np.float32],
    share: float,
    reach: int,
    sums: NDArray[np.float32],
    moving: NDArray[np.float32],
) -> None:
    """Write the result of `movement` into `moving`, which must start as zeros.

    Here `share` multiplies the local sum, so it has already been divided by the window's length.
    `sums` is zeroed scratch space of shape `(2, dimensions)`, for the local and the global sum.
    """
    nearby, whole, sounding = sums[0], sums[1], 0
    for i in range(-reach, len(frames)):
        for edge, sign in ((i + reach, np.float32(1)), (i - reach - 1, np.float32(-1))):
            if 0 <= edge < len(frames):
                for d in range(len(nearby)):
                    nearby[d] += sign * frames[edge, d]
        if i >= 0 and _sounds(frames[i]):
            length = np.float32(1e-9)
            for d in range(len(nearby)):
                moving[i, d] = frames[i, d] - np.float32(share) * nearby[d]
                length += moving[i, d] ** 2
            scale, sounding = np.float32(1) / np.sqrt(length), sounding + 1
            for d in range(len(nearby)):
                moving[i, d] *= scale
                whole[d] += moving[i, d]
    for i in range(len(frames)):
        if _sounds(frames[i]):
            for d in range(len(whole)):
                moving[i, d] -= whole[d] / np.float32(sounding)


@step
def _sounds(frame: NDArray[np.float32]) -> bool:
    for value in frame:  # noqa: SIM110 (Numba has no generator expressions)
        if value:
            return True
    return False


class Aligner:
    """A list of tracks, packed so that any pairs of them can be aligned in one view."""

    def __init__(self, view: View, tracks: Sequence[Track], compute: Compute) -> None:
        self._view, self._compute = view, compute
        self._sequences = Sequences.pack(map(view.frames, tracks), view.settings)
        self._profiles = key_profiles(self._sequences)

    def score(self, pairs: NDArray[np.int64]) -> Measures:
        """Align `(pairs, 2)` indices of (query, reference), fastest when sorted by reference.

        Returns `qmax` and `dmax`, each of shape `(pairs,)`: the best over the transpositions tried.
        """
        keys = self._view.keys
        shifts = likeliest_shifts(self._profiles, pairs, keys)
        jobs = np.column_stack([np.repeat(pairs, keys, axis=0), shifts.ravel()])
        scores = align(self._sequences, jobs, compute=self._compute)
        return {name: s.reshape(-1, keys).max(axis=1) for name, s in vars(scores).items()}
