"""Sequences of frames as the kernels read them: bytes, end to end.

All arithmetic on them is in whole numbers, so every processor and the GPU give the same scores.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.alignment.settings import Settings
from samesong.errors import InputError

OFFSET = 112  # added to every value; with frames no longer than this, byte products fit 16 bits


def quantise(frames: ArrayLike, window: int, *, name: str = "frames") -> NDArray[np.uint8]:
    """Centre each 12 dimensions of each frame, give the frame one length and round it.

    The length is the greatest at which `window` dot products sum within 16 bits. A frame with no
    contrast becomes zero, which resembles nothing. The result is stored plus `OFFSET`.
    """
    try:
        values = np.array(frames, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of numbers: {error}") from error
    if values.shape == (0,):
        values = values.reshape(0, 12)
    if values.ndim != 2 or values.shape[1] % 12 or not values.shape[1]:
        raise InputError(f"{name} must have shape (frames, a multiple of 12), not {values.shape}")
    if not np.isfinite(values).all():
        raise InputError(f"{name} holds NaN or infinity")
    size = np.sqrt(np.einsum("ij,ij->i", values, values))
    blocks = values.reshape(-1, 12)
    values = (blocks - blocks.mean(axis=1, keepdims=True)).reshape(values.shape)
    contrast = np.sqrt(np.einsum("ij,ij->i", values, values))
    longest = min(OFFSET, math.isqrt(np.iinfo(np.int16).max // window))
    values *= ((longest - 1) / np.where(contrast > 1e-6 * size, contrast, np.inf))[:, None]
    rounded = np.rint(values)
    too_long = np.einsum("ij,ij->i", rounded, rounded) > longest**2
    rounded[too_long] = np.trunc(values[too_long])
    return np.asarray(rounded + OFFSET, np.uint8, order="C")


@dataclass(frozen=True, eq=False)
class Sequences:
    """Sequence i is `frames[starts[i] : starts[i + 1]]`, quantised for `settings`."""

    frames: NDArray[np.uint8]
    starts: NDArray[np.int64]
    settings: Settings

    @classmethod
    def pack(cls, sequences: Iterable[ArrayLike], settings: Settings) -> "Sequences":
        """Quantise and join `(frames, dimensions)` arrays."""
        parts = [
            quantise(frames, settings.window, name=f"sequence {index}")
            for index, frames in enumerate(sequences)
        ]
        return cls.join(parts, settings)

    @classmethod
    def join(cls, parts: list[NDArray[np.uint8]], settings: Settings) -> "Sequences":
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

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.starts)
