"""A query's whole spectrogram, kept in memory while it is matched and never stored.

With it, the query can be analysed again in another way: at another pitch, or without the speech
that lies over it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

BINS = 768  # of the short-time spectrum, up to 6 kHz: all that chroma and the fingerprint read

# A magnitude is kept as a byte, which is the top of its floating-point form: the exponent and three
# more bits. That makes steps of 0.75 dB, from 2⁻²⁸ up to 2⁴, with no logarithm to compute.
_DROPPED_BITS = 20
_LOWEST = int(np.float32(2.0**-28).view(np.int32)) >> _DROPPED_BITS
_MAGNITUDES = (np.arange(_LOWEST, _LOWEST + 256, dtype=np.int32) << _DROPPED_BITS).view(np.float32)


@dataclass(frozen=True, eq=False)
class Spectrogram:
    """The magnitudes of every 46 ms frame, in 1 MB a minute.

    Attributes
    ----------
    codes : shape (frames, BINS)
        The result of `encode`.
    with_speech
        If speech has been filtered out of it, as `background` does, the spectrogram before that.
    """

    codes: NDArray[np.uint8]
    with_speech: "Spectrogram | None" = None

    def magnitudes(self, first: int, last: int) -> Floats:
        """`(frames, BINS)`, from the frame `first` up to `last`."""
        return _MAGNITUDES.take(self.codes[max(first, 0) : last])


def encode(magnitudes: Floats) -> NDArray[np.uint8]:
    """Reduce `(frames, bins)` magnitudes to the bytes of a `Spectrogram`."""
    tops = magnitudes[:, :BINS].view(np.int32) >> _DROPPED_BITS
    tops -= _LOWEST
    return np.asarray(tops.clip(0, 255, out=tops).astype(np.uint8))
