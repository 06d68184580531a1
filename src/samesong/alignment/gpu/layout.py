"""How a block of jobs lies in the GPU's memory. Positions count 32-bit words of the workspace."""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Graded

WARP = 32  # threads, and also the cells in a word and the side of a tile
EVERY_LANE = 0xFFFFFFFF
BORDER_WORDS = 4  # that one row of scores hands from a pass to the next
HELD_WORDS = 64  # of each stack, that a warp keeps in registers; longer stacks are read in parts

JOB = np.dtype(
    [
        (name, np.int64)
        for name in (
            "query",  # its first frame
            "reference",
            "shift",
            "rows",  # the query's stacks
            "columns",  # the reference's
            "query_at",  # a copy in signed bytes
            "reference_at",  # likewise, and raised by the shift
            "plot_at",  # a bit a cell; word [j // 32, i] holds column j, with rows padded to tiles
            "border_at",
        )
    ],
    align=True,
)


def lay_out(sequences: Sequences, jobs: NDArray[np.int64]) -> tuple[NDArray[np.void], int]:
    """A `JOB` for each job, none of which is empty, and the size of their workspace."""
    window, words = sequences.settings.window, sequences.frames.shape[1] // 4
    query, reference = sequences.starts[jobs[:, 0]], sequences.starts[jobs[:, 1]]
    height = sequences.starts[jobs[:, 0] + 1] - query
    width = sequences.starts[jobs[:, 1] + 1] - reference
    rows, columns = height - window + 1, width - window + 1
    plot = -(-rows // WARP) * -(-columns // WARP) * WARP
    plot *= not isinstance(sequences.settings, Graded)
    sizes = np.array([height * words, width * words, plot, rows * BORDER_WORDS])
    sizes = (sizes + WARP - 1) & -WARP  # so that each starts on a cache line
    ends = np.cumsum(sizes).reshape(sizes.shape)
    table = np.column_stack([query, reference, jobs[:, 2], rows, columns, *(ends - sizes)])
    # The last tile of a sequence reads past its end.
    return table.view(JOB).ravel(), int(ends[-1, -1]) + WARP * words + HELD_WORDS
