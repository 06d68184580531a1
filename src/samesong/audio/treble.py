"""The power of the treble as time goes by, measured before resampling to 16 kHz removes it."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from samesong.audio import TREBLE_SECONDS

Floats = NDArray[np.float32]

# The centres, in hertz, of the filters whose powers are summed. Each is about 1.5 kHz wide.
BANDS = ((8_500, 10_000), (11_500, 13_000, 14_500, 16_000, 17_500))
FRAME_SECONDS = 0.00145  # 64 samples at 44.1 kHz
KAISER_BETA = 8.0  # keeps the bass, which is far louder, 75 dB out of the filters
FRAMES_AT_ONCE = 64  # in one matrix product: BLAS starts threads for larger ones


class TrebleMeter:
    """Takes a track's mono samples in order, at any rates."""

    def __init__(self) -> None:
        self._pending: Floats = np.zeros(0, np.float32)
        self._rate = 0
        self._seconds = 0.0  # at the start of the pending samples
        self._steps: list[Floats] = []
        self._open = np.zeros((1, len(BANDS)), np.float32)  # the energy of the step in progress

    def add(self, samples: Floats, rate: int) -> None:
        if rate != self._rate:
            self._flush()
            self._rate = rate
        filters, _ = _filters(rate)
        if not filters.size:  # the rate is too low to hold any treble
            self._skip(len(samples) / rate)
            return
        samples = np.concatenate([self._pending, samples])
        whole = len(samples) - len(samples) % (FRAMES_AT_ONCE * len(filters))
        self._pending = samples[whole:]
        if whole:
            self._measure(samples[:whole].reshape(-1, FRAMES_AT_ONCE, len(filters)))

    def finish(self) -> Floats:
        """The power of each band in each step of `TREBLE_SECONDS`, `(steps, bands)`.

        A tone gives about two thirds of its mean square, at any rate.
        """
        self._flush()
        return np.concatenate([*self._steps, self._open]) / np.float32(TREBLE_SECONDS)

    def _flush(self) -> None:
        """Measure the last few frames."""
        if len(self._pending):
            size = len(_filters(self._rate)[0])
            self._measure(
                np.pad(self._pending, (0, -len(self._pending) % size)).reshape(1, -1, size)
            )
            self._pending = self._pending[:0]

    def _measure(self, frames: Floats) -> None:
        """`frames` is `(products, frames, samples)`."""
        filters, bands = _filters(self._rate)
        outputs = frames @ filters
        powers = np.square(outputs, out=outputs) @ bands
        self._record(powers.reshape(-1, len(BANDS)), frames.size / self._rate)

    def _skip(self, seconds: float) -> None:
        start, self._seconds = self._seconds, self._seconds + seconds
        if count := int(self._seconds / TREBLE_SECONDS) - int(start / TREBLE_SECONDS):
            self._steps += [self._open, np.zeros((count - 1, len(BANDS)), np.float32)]
            self._open = np.zeros_like(self._open)

    def _record(self, powers: Floats, seconds: float) -> None:
        """Add the energy of frames that last `seconds` in all to the steps in which they begin."""
        start, frame_seconds = self._seconds, seconds / len(powers)
        self._seconds += seconds
        ends = np.arange(int(start / TREBLE_SECONDS), int(self._seconds / TREBLE_SECONDS)) + 1
        firsts = np.ceil((ends * TREBLE_SECONDS - start) / frame_seconds).astype(np.intp)
        padded = np.concatenate([powers, np.zeros_like(powers[:1])])  # the last step may be empty
        steps = np.add.reduceat(padded, np.r_[0, firsts.clip(1, len(powers))])
        steps *= np.float32(frame_seconds)
        steps[0] += self._open[0]
        self._steps.append(steps[:-1])
        self._open = steps[-1:]


@cache
def _filters(rate: int) -> tuple[Floats, Floats]:
    """A sine and a cosine at each centre that a rate can hold, `(samples, filters)`; and the band
    of each, as a matrix `(filters, bands)` of zeros and ones."""
    held = [(hz, band) for band, centres in enumerate(BANDS) for hz in centres if hz < rate / 2]
    hertz, bands = np.array(held, np.int64).reshape(-1, 2).T
    window = np.kaiser(round(FRAME_SECONDS * rate), KAISER_BETA)[:, None]
    phases = 2 * np.pi * np.outer(np.arange(len(window)), hertz) / rate
    waves = np.hstack([np.cos(phases), np.sin(phases)]) * window * np.sqrt(2) / window.sum()
    return waves.astype(np.float32), np.eye(len(BANDS), dtype=np.float32)[np.tile(bands, 2)]
