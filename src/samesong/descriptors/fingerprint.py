"""The audio fingerprint, which identifies a recording: the levels of 32 bands over time.

It has a byte for each band in each step of 0.371 s, which is 21 kB for four minutes. The unit is a
third of a decibel, and the track's loudest value is 255. Levels are smoothed over four steps, so
that a copy that is offset by part of a step can still be matched by interpolation.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.audio import RATE
from samesong.descriptors.salience import Floats
from samesong.descriptors.spectrum import HOP_SECONDS, WINDOW, Spectrum
from samesong.descriptors.track import FINGERPRINT_BANDS, FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS

STEP_HOPS = round(FINGERPRINT_SECONDS / HOP_SECONDS)

# Band edges from 150 to 3,400 Hz, spaced much like the mel scale. The range lies above the deep
# bass, and survives sampling at 8 kHz.
_HERTZ = np.geomspace(550, 3800, FINGERPRINT_BANDS + 1) - 400
_EDGES = np.rint(_HERTZ * WINDOW / RATE).astype(np.intp)
EDGE_HERTZ = (_EDGES - 0.5) * RATE / WINDOW  # as they fall between the Fourier bins
_TAPER = np.hanning(4 * STEP_HOPS + 2)[1:-1].astype(np.float32)
_MARGIN = np.zeros(((len(_TAPER) - STEP_HOPS) // 2, FINGERPRINT_BANDS), np.float32)


class Fingerprinter:
    """Accumulates a fingerprint: call `add` with each `Spectrum` in order, and then `finish`."""

    def __init__(self) -> None:
        self._pending = _MARGIN
        self._steps = [_MARGIN[:0]]

    def add(self, spectrum: Spectrum) -> None:
        power = np.square(spectrum.magnitudes[:, : _EDGES[-1]])
        # Average the eighth root of the power, so that a step is not dominated by one drum hit,
        # which a limiter could have flattened in another copy.
        self._smooth(np.power(np.add.reduceat(power, _EDGES[:-1], axis=1), np.float32(1 / 8)))

    def finish(self) -> NDArray[np.uint8]:
        self._smooth(_MARGIN)
        decibels = 80 * np.log10(np.concatenate(self._steps) + 1e-12)
        levels = 255 + (decibels - decibels.max(initial=-np.inf)) / FINGERPRINT_DECIBELS
        return np.asarray(np.rint(levels).clip(min=0), np.uint8)

    def _smooth(self, roots: Floats) -> None:
        self._pending = np.concatenate([self._pending, roots])
        if len(self._pending) >= len(_TAPER):
            windows = sliding_window_view(self._pending, len(_TAPER), axis=0)[::STEP_HOPS]
            self._steps.append(np.einsum("sbh,h->sb", windows, _TAPER))
            self._pending = self._pending[len(windows) * STEP_HOPS :]
