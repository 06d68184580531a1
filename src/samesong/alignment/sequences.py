"""Sequences of frames as the kernels read them: bytes, end to end.

All arithmetic on them is in whole numbers, so every processor and the GPU give the same scores.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.alignment.settings import LONGEST_FRAME, Graded, Settings, frame_length
from samesong.errors import InputError
from samesong.jit import lean_kernel

OFFSET = LONGEST_FRAME  # added to every value, so that none is negative


def quantise(frames: ArrayLike, window: int, *, name: str = "frames") -> NDArray[np.uint8]:
    """Centre each 12 dimensions of each frame, give the frame one length and round it.

    A frame with no contrast becomes zero, which resembles nothing. Values are stored plus `OFFSET`.
    """
    try:
        single = getattr(frames, "dtype", None) == np.float32
        values = np.require(frames, np.float32 if single else np.float64, ("C", "A", "W", "E"))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error
    if values.shape == (0,):
        values = values.reshape(0, 12)
    if values.ndim != 2 or values.shape[1] % 12 or not values.shape[1]:
        raise InputError(f"{name} must have shape (frames, a multiple of 12), not {values.shape}")
    quantised = np.empty(values.shape, np.uint8)
    if not _round_frames(values, frame_length(window), np.empty(values.shape[1]), quantised):
        raise InputError(f"{name} holds NaN or infinity")
    return quantised


@lean_kernel
def _round_frames(
    frames: NDArray[np.floating[Any]],
    longest: int,
    centred: NDArray[np.float64],
    quantised: NDArray[np.uint8],
) -> bool:
    """Returns whether all were finite. `centred` is room for one frame."""
    for index in range(len(frames)):
        size, contrast, length = 0.0, 0.0, np.int32(0)
        for block in range(len(centred) // 12):
            mean = 0.0
            for pitch in range(12):
                mean += frames[index, np.uint64(12 * block + pitch)]
            mean /= 12
            size += mean * mean
            for pitch in range(12):
                value = frames[index, np.uint64(12 * block + pitch)] - mean
                centred[np.uint64(12 * block + pitch)], contrast = value, contrast + value * value
        if not contrast < np.inf:
            return False
        scale = (longest - 1) / np.sqrt(contrast) if contrast > 1e-11 * size else 0.0
        for d in range(len(centred)):
            rounded = np.int32(np.rint(centred[d] * scale))
            quantised[index, d], length = OFFSET + rounded, np.int32(length + rounded * rounded)
        if length > longest**2:
            for d in range(len(centred)):
                quantised[index, d] = OFFSET + np.int32(centred[d] * scale)
    return True


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i is `frames[starts[i] : starts[i + 1]]`, quantised for `settings`."""

    frames: NDArray[np.uint8]
    starts: NDArray[np.int64]
    settings: Settings | Graded

    @classmethod
    def pack(cls, sequences: Iterable[ArrayLike], settings: Settings | Graded) -> "Sequences":
        """Quantise and join `(frames, dimensions)` arrays."""
        parts = [
            quantise(frames, settings.window, name=f"sequence {index}")
            for index, frames in enumerate(sequences)
        ]
        return cls.join(parts, settings)

    @classmethod
    def join(cls, parts: list[NDArray[np.uint8]], settings: Settings | Graded) -> "Sequences":
        """Join arrays that `quantise` made for the window in `settings`."""
        filled = [part for part in parts if len(part)] or [np.empty((0, 12), np.uint8)]
        for index, part in enumerate(parts):
            if len(part) and part.shape[1] != filled[0].shape[1]:
                raise InputError(
                    f"sequence {index} has {part.shape[1]} dimensions, "
                    f"but earlier ones have {filled[0].shape[1]}"
                )
        starts = np.cumsum([0, *map(len, parts)], dtype=np.int64)
        return cls(np.concatenate(filled), starts, settings)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> NDArray[np.uint8]:
        return self.frames[self.starts[index] : self.starts[index + 1]]

    @cached_property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)

    def longest(self, jobs: NDArray[np.int64]) -> tuple[int, int]:
        """The frames of the longest query among some jobs, and of the longest reference."""
        query, reference = self.lengths[jobs[:, 0]], self.lengths[jobs[:, 1]]
        return int(query.max(initial=0)), int(reference.max(initial=0))


def checked_jobs(jobs: ArrayLike, sequences: int) -> NDArray[np.int64]:
    """Rows of (query, reference, shift from 0 to 11) among so many `sequences`."""
    rows = np.asarray(jobs) if np.size(jobs) else np.empty((0, 3), np.int64)
    if rows.ndim != 2 or rows.shape[1] != 3 or rows.dtype.kind not in "iu":
        raise InputError("jobs must be rows of three whole numbers: query, reference and shift")
    check_pairs(rows[:, :2], sequences, "jobs")
    rows = rows.astype(np.int64, order="C")
    rows[:, 2] %= 12
    return rows


def check_pairs(pairs: NDArray[np.int64], sequences: int, name: str) -> None:
    """Kernels check no index."""
    if len(pairs) and not all(0 <= side.min() <= side.max() < sequences for side in pairs.T):
        raise InputError(f"{name} must name sequences 0 to {sequences - 1}")


def transposed(jobs: NDArray[np.int64]) -> NDArray[np.int64]:
    """Jobs of the same scores, whose plots have rows and columns exchanged."""
    return np.column_stack([jobs[:, 1], jobs[:, 0], -jobs[:, 2] % 12])
