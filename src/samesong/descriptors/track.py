"""What is kept of a recording."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samesong.audio.quality import Quality
from samesong.errors import InputError
from samesong.lyrics import Words

FRAME_SECONDS = 0.464  # the paper's frame
DEFAULT_DESCRIPTORS = ("hpcp", "melody", "bass")

FINGERPRINT_BANDS = 32
FINGERPRINT_SECONDS = 0.371  # of one step
FINGERPRINT_DECIBELS = 1 / 3  # of one unit

ENVELOPE_SECONDS = FINGERPRINT_SECONDS / 8  # of one frame: the spectrum's hop
ENVELOPE_DECIBELS = np.array([1, 0.5, 0.5, 0.5, 0.75, 1.25, 1.25, 0.125], np.float32)  # of one unit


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


@dataclass(frozen=True)
class Envelopes:
    """The fine part of a fingerprint. It stays `packed`, since few tracks ever need it."""

    packed: bytes

    @classmethod
    def of(cls, values: NDArray[np.int8], spectrum: bytes) -> "Envelopes":
        """Packs the spectrum's length, the spectrum, and each column's steps, deflated."""
        deflate = zlib.compressobj(strategy=zlib.Z_RLE)  # the steps are small, and seldom repeat
        parts = [bytes([len(spectrum)]), spectrum]
        for steps in np.diff(values.T, prepend=np.int8(0)):
            # A block for each column gives each its own Huffman code.
            parts += [deflate.compress(steps.tobytes()), deflate.flush(zlib.Z_BLOCK)]
        return cls(b"".join([*parts, deflate.flush()]))

    @property
    def spectrum(self) -> bytes:
        """That of the track's `Quality`."""
        return self.packed[1 : 1 + self.packed[0]]

    @property
    def values(self) -> NDArray[np.int8]:
        """`(frames, 8)`, in units of `ENVELOPE_DECIBELS`.

        Seven columns are the levels of bands from the bass to the treble, relative to the loudest
        frame. The eighth is the balance between the teeth and the gaps of a comb filter, which
        moves with every change of pitch and hardly with mastering.
        """
        steps = np.frombuffer(zlib.decompress(self.packed[1 + self.packed[0] :]), np.int8)
        return steps.reshape(len(ENVELOPE_DECIBELS), -1).cumsum(axis=1, dtype=np.int8).T.copy()


@dataclass(frozen=True, eq=False)
class Track:
    """The descriptors of one recording by name, and its duration in seconds.

    `tags` holds the file's "artist" and "title", and `warning` says how it is damaged, if it is.
    `fingerprint[step, FINGERPRINT_BANDS]` tells this recording from others; it may have no steps.
    Its `envelopes` tell it from a slight edit of itself, and its `quality` from a poorer copy; both
    are None unless they were measured from audio.
    `words` is None unless its lyrics were listened for.
    """

    descriptors: Mapping[str, Chromagram]
    duration: float
    tags: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    warning: str | None = field(default=None, kw_only=True)
    fingerprint: NDArray[np.uint8] = field(
        default_factory=lambda: np.zeros((0, FINGERPRINT_BANDS), np.uint8), kw_only=True
    )
    envelopes: Envelopes | None = field(default=None, kw_only=True)
    quality: Quality | None = field(default=None, kw_only=True)
    words: Words | None = field(default=None, kw_only=True)

    @property
    def hpcp(self) -> NDArray[np.float32]:
        """The harmonic pitch class profile, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["hpcp"].pooled()

    @property
    def melody(self) -> NDArray[np.float32]:
        """The main melody (MLD) in pitch classes, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["melody"].pooled()
