"""Sequences of frames as the kernels read them: bytes, end to end.

All arithmetic on them is in whole numbers, so every processor and the GPU give the same scores.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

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
        values = np.array(frames, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error
    if values.shape == (0,):
        values = values.reshape(0, 12)
    if values.ndim != 2 or values.shape[1] % 12 or not values.shape[1]:
        raise InputError(f"{name} must have shape (frames, a multiple of 12), not {values.shape}")
    quantised = np.empty(values.shape, np.uint8)
    if not _round_frames(values, frame_length(window), quantised):
        raise InputError(f"{name} holds NaN or infinity")
    return quantised


@lean_kernel
def _round_frames(frames: NDArray[np.float64], longest: int, quantised: NDArray[np.uint8]) -> bool:
    """Centres `frames` in place. Returns whether all were finite."""
    for index, frame in enumerate(frames):
        size, contrast, length = 0.0, 0.0, np.int32(0)
        for block in range(0, len(frame), 12):
            mean = 0.0
            for d in range(block, block + 12):
                mean += frame[d]
            mean /= 12
            size += mean * mean
            for d in range(block, block + 12):
                frame[d] -= mean
                contrast += frame[d] * frame[d]
        if not contrast < np.inf:
            return False
        scale = (longest - 1) / np.sqrt(contrast) if contrast > 1e-11 * size else 0.0
        for d in range(len(frame)):
            value = np.int32(np.rint(frame[d] * scale))
            quantised[index, d], length = OFFSET + value, np.int32(length + value * value)
        if length > longest**2:
            for d in range(len(frame)):
                quantised[index, d] = OFFSET + np.int32(frame[d] * scale)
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
