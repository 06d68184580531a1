"""Steps of a descriptor, summed into frames of any length."""

import numpy as np
from numpy.typing import NDArray

from samesong.jit import lean_kernel

SLACK = 1e-6  # of a step, so that rounding does not move an edge that falls between two
LEAST_CONTRAST = 1e-3  # a frame with less is flat, and becomes zero


@lean_kernel
def pool(values: NDArray[np.uint8], steps: float, frames: NDArray[np.float32]) -> None:
    """Fill `frames` with sums of `steps` steps each, centred and of unit length.

    A step that an edge divides is shared between its frames.
    """
    first, before = 0, np.float32(0)
    for index in range(len(frames)):
        frame, edge = frames[index], (index + 1) * steps
        last = min(int(edge + SLACK), len(values))
        after = np.float32(edge - last) if last < len(values) else np.float32(0)
        opening, closing = values[min(first, len(values) - 1)], values[min(last, len(values) - 1)]
        for pitch in range(12):
            frame[pitch] = after * closing[pitch] - before * opening[pitch]
        for step in range(np.uint64(first), np.uint64(last)):
            for pitch in range(12):
                frame[pitch] += values[step, pitch]
        total = squares = 0.0
        for pitch in range(12):
            total += frame[pitch]
            squares += np.float64(frame[pitch]) ** 2
        length = np.sqrt(max(squares - total * total / 12, 0.0))
        mean, scale = np.float32(total / 12), np.float32(length > LEAST_CONTRAST and 1 / length)
        for pitch in range(12):
            frame[pitch] = (frame[pitch] - mean) * scale
        first, before = last, after
