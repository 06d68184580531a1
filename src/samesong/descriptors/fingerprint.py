"""What tells one recording from another: the level of each of a few bands as time goes by.

A fingerprint is `(steps, FINGERPRINT_BANDS)` bytes, 21 kB for four minutes. Step i is centred on second
`(i + 0.5) * FINGERPRINT_SECONDS`. The levels are smoothed over several steps, so those of a copy that
starts between two steps can be found by interpolation.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.audio import RATE
from samesong.descriptors.spectrum import HOP_SECONDS, WINDOW, Floats, Spectrum
from samesong.descriptors.track import FINGERPRINT_BANDS, FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS

STEP_HOPS = round(FINGERPRINT_SECONDS / HOP_SECONDS)
SMOOTHED_STEPS = 3

# In hertz: above the rumble that mastering removes, below what survives 8 kHz sampling.
_EDGES = np.rint((np.geomspace(300, 3600, FINGERPRINT_BANDS + 1) - 200) * WINDOW / RATE).astype(
    np.intp
)
_TAPER = np.hanning(SMOOTHED_STEPS * STEP_HOPS + 2)[1:-1].astype(np.float32)
_MARGIN = np.zeros(((SMOOTHED_STEPS - 1) * STEP_HOPS // 2, FINGERPRINT_BANDS), np.float32)


class Fingerprinter:
    """Takes a track's spectra in order."""

    def __init__(self) -> None:
        self._pending = _MARGIN
        self._steps = [np.zeros((0, FINGERPRINT_BANDS), np.uint8)]

    def add(self, spectrum: Spectrum) -> None:
        power = np.square(spectrum.magnitudes[:, : _EDGES[-1]])
        self._smooth(np.sqrt(np.add.reduceat(power, _EDGES[:-1], axis=1)))

    def finish(self) -> NDArray[np.uint8]:
        self._smooth(_MARGIN)
        return np.concatenate(self._steps)

    def _smooth(self, amplitudes: Floats) -> None:
        self._pending = np.concatenate([self._pending, amplitudes])
        if len(self._pending) >= len(_TAPER):
            windows = sliding_window_view(self._pending, len(_TAPER), axis=0)[::STEP_HOPS]
            means = np.einsum("sbh,h->sb", windows, _TAPER / _TAPER.sum())
            levels = 250 + 20 / FINGERPRINT_DECIBELS * np.log10(means + 1e-12)
            self._steps.append(np.rint(levels).clip(0, 255).astype(np.uint8))
            self._pending = self._pending[len(windows) * STEP_HOPS :]
