"""Pooling a descriptor's steps into frames of any duration."""

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors.rows import accumulate, moments, standardise
from samesong.jit import lean_kernel

SLACK = 1e-6  # in steps; keeps rounding errors from moving a frame's edge off a step boundary
LEAST_CONTRAST = 1e-3  # a frame whose norm after centring is smaller counts as flat, and is zeroed


@lean_kernel
def pool(
    values: NDArray[np.uint8], steps: float, norm: float, part: int, frames: NDArray[np.float32]
) -> None:
    """Sum `values`, `(n, 12)`, into `frames[:, part]`, `(m, 12)`, each centred and of this `norm`.

    `frames` must start at zero. Each covers `steps` rows of `values`, which need not be a whole
    number: a row that straddles two frames is shared between them in proportion.
    """
    first, before = 0, np.float32(0)
    for index in range(len(frames)):
        frame, edge = frames[index, part], (index + 1) * steps
        last = min(int(edge + SLACK), len(values))
        after = np.float32(edge - last) if last < len(values) else np.float32(0)
        accumulate(frame, after, values[min(last, len(values) - 1)])
        accumulate(frame, -before, values[min(first, len(values) - 1)])
        for step in range(first, last):
            accumulate(frame, 1, values[step])
        first, before = last, after
    # A separate loop, so that the processor can overlap the slow square roots and divisions.
    for index in range(len(frames)):
        total, squares = moments(frames[index, part])
        length = np.sqrt(max(squares - total * total / 12, 0.0))
        standardise(frames[index, part], total / 12, length > LEAST_CONTRAST and norm / length)
