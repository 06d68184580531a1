"""Steps of a descriptor, summed into frames of any length."""

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors.rows import accumulate, moments, standardise
from samesong.jit import lean_kernel

SLACK = 1e-6  # of a step, so that rounding does not move an edge that falls between two
LEAST_CONTRAST = 1e-3  # a frame with less is flat, and becomes zero


@lean_kernel
def pool(values: NDArray[np.uint8], steps: float, frames: NDArray[np.float32]) -> None:
    """Fill `frames`, which are zero, with sums of `steps` steps each, centred and of unit length.

    A step that an edge divides is shared between its frames.
    """
    first, before = 0, np.float32(0)
    for index in range(len(frames)):
        frame, edge = frames[index], (index + 1) * steps
        last = min(int(edge + SLACK), len(values))
        after = np.float32(edge - last) if last < len(values) else np.float32(0)
        accumulate(frame, after, values[min(last, len(values) - 1)])
        accumulate(frame, -before, values[min(first, len(values) - 1)])
        for step in range(first, last):
            accumulate(frame, 1, values[step])
        first, before = last, after
    for index in range(len(frames)):  # a loop of its own, in which the roots and divisions overlap
        total, squares = moments(frames[index])
        length = np.sqrt(max(squares - total * total / 12, 0.0))
        standardise(frames[index], total / 12, length > LEAST_CONTRAST and 1 / length)
