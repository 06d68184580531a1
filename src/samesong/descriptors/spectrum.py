"""The one short-time spectrum that every descriptor reads, a block of frames at a time.

Frame i is centred on second `(i + 0.5) * HOP_SECONDS`. Pitch bin b is `b / 3` semitones above C1
at A = 440 Hz: a track's own tuning is only known at its end, and is applied then.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.audio import RATE
from samesong.jit import kernel

WINDOW = 2048  # samples: 128 ms
HOP = 742  # samples: a tenth of the paper's frame
HOP_SECONDS = HOP / RATE
BLOCK_FRAMES = 320

LOWEST_HERTZ = 440 * 2 ** (-45 / 12)  # C1
OCTAVE_BINS = 36
PITCH_BINS = 7 * OCTAVE_BINS + OCTAVE_BINS // 2
PITCH_HERTZ = LOWEST_HERTZ * 2 ** (np.arange(PITCH_BINS) / OCTAVE_BINS)

SILENCE = 1e-6  # a frame with no peak this strong, where a full-scale sine is 1, is silent

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Up to `BLOCK_FRAMES` consecutive frames, the first of which is the track's frame `start`."""

    start: int
    magnitudes: Floats  # (frames, WINDOW // 2 + 1): bin k is k * RATE / WINDOW hertz
    pitches: Floats  # (frames, PITCH_BINS): the interpolated peaks of `magnitudes`


def spectra(
    blocks: Iterable[Floats], *, window: int = WINDOW, hop: int = HOP
) -> Iterator[Spectrum]:
    """The spectrum of a stream of samples, such as an `Audio`. A shorter `window` is padded."""
    taper = np.pad(np.hanning(window + 1)[:-1] * 4 / window, (WINDOW - window) // 2).astype(
        np.float32
    )
    for index, samples in enumerate(_overlapping(blocks, hop)):
        frames = sliding_window_view(samples, WINDOW)[::hop] * taper
        magnitudes = np.abs(scipy.fft.rfft(frames, overwrite_x=True))
        pitches = np.zeros((len(frames), PITCH_BINS), np.float32)
        _gather_peaks(magnitudes, np.log(magnitudes + np.float32(1e-12)), pitches)
        yield Spectrum(index * BLOCK_FRAMES, magnitudes, pitches)


def _overlapping(blocks: Iterable[Floats], hop: int) -> Iterator[Floats]:
    """Regroup samples into stretches that hold `BLOCK_FRAMES` windows each; the last has fewer."""
    margin = np.zeros((WINDOW - hop) // 2, np.float32)
    stride = BLOCK_FRAMES * hop
    needed = stride + 2 * len(margin)
    held, length = [margin], len(margin)
    for block in blocks:
        held.append(block)
        length += len(block)
        if length >= needed:
            samples = np.concatenate(held)
            while len(samples) >= needed:
                yield samples[:needed]
                samples = samples[stride:]
            held, length = [samples], len(samples)
    if length + len(margin) >= WINDOW:
        yield np.concatenate([*held, margin])


@kernel
def _gather_peaks(magnitudes: Floats, levels: Floats, pitches: Floats) -> None:
    """Share each local maximum between the two pitch bins around its interpolated frequency."""
    for frame in range(len(levels)):
        level = levels[frame]
        for k in range(4, len(level) - 1):
            left, top, right = level[k - 1], level[k], level[k + 1]
            if top > left and top >= right and magnitudes[frame, k] > SILENCE:
                offset = 0.5 * (left - right) / (left - 2 * top + right)
                place = OCTAVE_BINS * math.log2((k + offset) * RATE / WINDOW / LOWEST_HERTZ)
                if 0 <= place < PITCH_BINS - 1:
                    below = int(place)
                    pitches[frame, below] += magnitudes[frame, k] * (below + 1 - place)
                    pitches[frame, below + 1] += magnitudes[frame, k] * (place - below)
