"""Embeddings: a few vectors for each track, which lie close to those of its versions.

Each vector stands for a window of 32 seconds:

1. The window is transposed to C major or A minor, so its key does not matter.
2. A small neural network finds patterns of up to ten seconds in it, by three convolutions.
3. Each pattern keeps its highest value. So it matters little where the window begins, or how fast
   the music is.
4. Two dense layers turn those values into the embedding, which has unit length.

`benchmarks/train_embedding.py` makes the weights.

References
----------
Yu, Xu, Chen and Yang (2020). Learning a representation for cover song identification using
convolutional neural network. ICASSP.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from samesong.descriptors import DEFAULT_DESCRIPTORS, Track
from samesong.matching.views import View

Floats = NDArray[np.float32]

WEIGHTS_FILE = Path(__file__).with_name("embedding.npz")

_EQUAL = tuple((name, 1.0) for name in DEFAULT_DESCRIPTORS)
# The network sees each frame twice: as it is, and as it differs from what is usual in its track.
PLAIN = View(_EQUAL, power=0.5)
WHITENED = View(_EQUAL, power=0.5, contrast=0.2, whitening=0.5)
INPUTS = 2 * 12 * len(DEFAULT_DESCRIPTORS)

WINDOW_FRAMES = 70
HOP_FRAMES = 32  # the most from one window to the next: 15 seconds
TAPS, STRIDE = 4, 2  # the steps that a convolution spans, and by which it moves on
CONVOLUTIONS = 3
DIMENSIONS = 128

# About how far each pitch class lies above the mean in a song in C major or A minor.
KEY_PROFILE = (1, -0.9, 0.55, -0.75, 0.75, 0.25, -0.75, 0.9, -0.75, 0.65, -0.6, 0.0)
TRACK_KEY_WEIGHT = 0.5  # of the whole track's key scores, beside 1 for a window's own

_KEYS = np.array([np.roll(KEY_PROFILE, key) for key in range(12)], np.float32)
_COLUMNS = np.arange(INPUTS).reshape(-1, 12)
_LOWERED = np.array([np.roll(_COLUMNS, -key, axis=1).ravel() for key in range(12)])


def embed(track: Track, ranks: Sequence[int] = (0,)) -> Floats:
    """`(ranks, windows, DIMENSIONS)`: the embedding of each window of one segment.

    A window is lowered from its likeliest key for the rank 0, from its next likeliest for 1, and so
    on. Two versions do not always suggest the same key, so a query should try two.
    """
    frames = network_input(track)
    last = len(frames) - WINDOW_FRAMES
    starts = np.linspace(0, last, math.ceil(last / HOP_FRAMES) + 1).astype(int)
    windows = frames[starts[:, None] + np.arange(WINDOW_FRAMES)]
    scores = key_scores(windows)
    likeliest = np.argsort(-scores - TRACK_KEY_WEIGHT * scores.mean(axis=0), kind="stable")
    in_c = [list(map(lowered, windows, likeliest[:, rank])) for rank in ranks]
    return network(np.concatenate(in_c), weights()).reshape(len(ranks), -1, DIMENSIONS)


def network_input(track: Track) -> Floats:
    """`(frames, INPUTS)`: both views side by side, each with frames of unit length.

    A clip that is shorter than a window is padded with silence.
    """
    views = np.stack([view.frames(track) for view in (PLAIN, WHITENED)], axis=1)
    views /= np.sqrt(np.einsum("fvd,fvd->fv", views, views))[..., None] + np.float32(1e-6)
    lacking = max(WINDOW_FRAMES - len(views), 0)
    return np.pad(views.reshape(len(views), INPUTS), ((lacking // 2, (lacking + 1) // 2), (0, 0)))


def key_scores(windows: Floats) -> Floats:
    """`(windows, 12)`: how well each of `(windows, frames, INPUTS)` fits each major key."""
    plain = windows.sum(axis=1)[:, : INPUTS // 2].reshape(len(windows), -1, 12)
    return np.asarray(np.einsum("wdp,kp->wk", plain, _KEYS))


def lowered(frames: Floats, semitones: int) -> Floats:
    """`(frames, INPUTS)`, transposed down."""
    return np.asarray(frames.take(_LOWERED[semitones % 12], axis=1))


def network(x: Floats, arrays: dict[str, Floats]) -> Floats:
    """From `(windows, frames, INPUTS)` to `(windows, DIMENSIONS)`, with these weights."""

    def layer(number: int, rows: Floats) -> Floats:
        return np.asarray(rows @ arrays[f"weights_{number}"] + arrays[f"biases_{number}"])

    for number in range(CONVOLUTIONS):
        count, _, channels = x.shape
        spans = sliding_window_view(x.reshape(count, -1), TAPS * channels, axis=1)
        spans = spans[:, :: STRIDE * channels]
        x = layer(number, spans.reshape(-1, TAPS * channels)).reshape(*spans.shape[:2], -1)
        x = np.maximum(x, 0, out=x) if number < CONVOLUTIONS - 1 else x.max(axis=1)
    x = layer(CONVOLUTIONS + 1, np.maximum(layer(CONVOLUTIONS, x), 0))
    return np.asarray(x / (np.linalg.norm(x, axis=1, keepdims=True) + np.float32(1e-9)))


@cache
def weights() -> dict[str, Floats]:
    """The arrays that ship with the package: the network's layers, and the index's quantisers."""
    with np.load(WEIGHTS_FILE) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
