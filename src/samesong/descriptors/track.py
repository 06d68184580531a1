"""The results of analysing a recording: `Track` and its parts."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from samesong.audio.quality import Quality
from samesong.descriptors.spectrogram import Spectrogram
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
    """One descriptor of a recording: the strength of each pitch class over time.

    Attributes
    ----------
    values : uint8, shape (steps, 12)
        The pitch classes from C up. A row of zeros is silence.
    step
        The duration of a row in seconds. Row i covers `i * step` to `(i + 1) * step`.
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
        """Sum the steps into frames of `seconds` each, and return them as `(frames, 12)`.

        Each frame is centred and scaled to unit length, or is all zero if it is flat or silent. An
        incomplete last frame is dropped.
        """
        # Imported here because it loads Numba, which merely listing stored tracks does not need.
        from samesong.descriptors.pooling import pool

        frames = np.zeros((self.frames_in(seconds), 1, 12), np.float32)
        pool(np.ascontiguousarray(self.values), seconds / self.step, 1.0, 0, frames)
        return frames[:, 0]

    def frames_in(self, seconds: float) -> int:
        """How many whole frames of `seconds` it has."""
        return int(len(self.values) * self.step / seconds + 1e-6)  # rounding must not drop one


@dataclass(frozen=True)
class Envelopes:
    """Band levels in every 46 ms frame, which reveal edits too small for the fingerprint to show.

    They are kept compressed in `packed` and decoded on demand, since few tracks ever need them.
    """

    packed: bytes

    @classmethod
    def of(cls, values: NDArray[np.int8], spectrum: bytes) -> "Envelopes":
        """Pack `(frames, 8)` values together with the track's `Quality.spectrum`.

        The format is one byte for the spectrum's length, the spectrum, and then each column's
        differences from frame to frame, compressed with zlib.
        """
        deflate = zlib.compressobj(strategy=zlib.Z_RLE)  # small differences, few long repeats
        parts = [bytes([len(spectrum)]), spectrum]
        for steps in np.diff(values.T, prepend=np.int8(0)):
            # A block for each column gives each its own Huffman code.
            parts += [deflate.compress(steps.tobytes()), deflate.flush(zlib.Z_BLOCK)]
        return cls(b"".join([*parts, deflate.flush()]))

    @property
    def spectrum(self) -> bytes:
        """The track's `Quality.spectrum`, which is stored with the envelopes."""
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
    """Everything that is kept from the analysis of one recording.

    Attributes
    ----------
    descriptors
        A `Chromagram` for each descriptor's name.
    duration
        The length of the recording in seconds.
    tags
        The file's "artist", "title" and "work", if it has them.
    warning
        A description of the damage to the file, or None.
    fingerprint : shape (steps, FINGERPRINT_BANDS)
        Band levels that distinguish this recording from other recordings. It may have no steps.
    envelopes
        Finer band levels, which distinguish the recording from a slight edit of itself.
    quality
        Measurements that distinguish this file from a poorer copy. Like `envelopes`, it is None
        unless it was measured from audio.
    words
        The hashed n-grams of the lyrics, or None if they were not transcribed.
    spectrogram
        What a query needs to be recognised at another pitch or behind speech. It is None unless it
        was asked for, and is never stored.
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
    spectrogram: Spectrogram | None = field(default=None, kw_only=True)

    @property
    def hpcp(self) -> NDArray[np.float32]:
        """The harmonic pitch class profile, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["hpcp"].pooled()

    @property
    def melody(self) -> NDArray[np.float32]:
        """The main melody (MLD) in pitch classes, `(frames, 12)`, one frame per 464 ms."""
        return self.descriptors["melody"].pooled()
