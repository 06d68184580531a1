"""What is kept of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samesong.errors import InputError
from samesong.lyrics import Words

FRAME_SECONDS = 0.464  # the paper's frame
DEFAULT_DESCRIPTORS = ("hpcp", "melody", "bass")

FINGERPRINT_BANDS = 32
FINGERPRINT_SECONDS = 0.371  # of one step
FINGERPRINT_DECIBELS = 1 / 3  # of one unit


@dataclass(frozen=True, eq=False)
class Chromagram:
    """A descriptor: the strength of each pitch class from C up, `values[step, 12]`.

    Step i covers the seconds from `i * step` to `(i + 1) * step`. A step of zeros is silence.
    """

    values: NDArray[np.uint8]
    step: float

    def __post_init__(self) -> None:
        if self.values.dtype != np.uint8 or self.values.shape[1:] != (12,):
            raise InputError(
                "a chromagram's values must be uint8 shaped (steps, 12), "
                f"not {self.values.dtype} shaped {self.values.shape}"
            )

    def pooled(self, seconds: float = FRAME_SECONDS) -> NDArray[np.float32]:
        """Frames of any length, `(frames, 12)`: each centred and of unit length, or all zero."""
        from samesong.descriptors.pooling import SLACK, pool  # Numba, which a listing does not need

        frames = np.zeros((int(len(self.values) * self.step / seconds + SLACK), 12), np.float32)
        pool(np.ascontiguousarray(self.values), seconds / self.step, frames)
        return frames


@dataclass(frozen=True, eq=False)
class Track:
    """The descriptors of one recording by name, and its duration in seconds.

    `tags` holds the file's "artist" and "title", and `warning` says how it is damaged, if it is.
    `fingerprint[step, FINGERPRINT_BANDS]` tells this recording from others; it may have no steps.
    `words` is None unless its lyrics were listened for.
    """

    descriptors: Mapping[str, Chromagram]
    duration: float
    tags: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    warning: str | None = field(default=None, kw_only=True)
    fingerprint: NDArray[np.uint8] = field(
        default_factory=lambda: np.zeros((0, FINGERPRINT_BANDS), np.uint8), kw_only=True
    )
    words: Words | None = field(default=None, kw_only=True)

    @property
    def hpcp(self) -> NDArray[np.float32]:
        """The harmonic pitch class profile, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["hpcp"].pooled()

    @property
    def melody(self) -> NDArray[np.float32]:
        """The main melody (MLD) in pitch classes, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["melody"].pooled()
