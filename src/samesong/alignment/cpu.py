"""The kernel on one core: a block of jobs in, their scores out."""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import graded
from samesong.alignment.bands import score_bands
from samesong.alignment.lanes import Source
from samesong.alignment.recurrence import UNSCORED, points_of
from samesong.alignment.sequences import Sequences, transposed
from samesong.alignment.settings import Graded
from samesong.alignment.stripes import row_size, row_stride
from samesong.alignment.whole import Workspace, score_whole

BEST_WIDTH = 400  # frames; shorter rows spend their time on starting, longer ones leave the cache
WHOLE_CELLS = 1 << 24  # a larger plot is made and scored in bands of this many bytes


def score_block(sequences: Sequences, jobs: NDArray[np.int64], dmax: bool) -> NDArray[np.int64]:
    """Qmax and Dmax (0 if not asked for) of each job, in units of the settings' `points`."""
    settings = sequences.settings
    if isinstance(settings, Graded):
        return graded.score_block(sequences, jobs)
    columns, rows = sequences.lengths[jobs[:, :2].T]
    turned = (columns < rows) == (columns * rows < BEST_WIDTH**2)  # if `rows` is nearer that width
    jobs = np.where(turned[:, None], transposed(jobs), jobs)
    source, (width, height) = Source.of(sequences), sequences.longest(jobs)
    room = min(height * row_stride(row_size(width)), WHOLE_CELLS)
    work, scores = Workspace.make(source, width, height, room), np.zeros((len(jobs), 2), np.int64)
    score_whole(source, jobs, float(settings.kappa), points_of(settings), dmax, work, scores)
    for job in np.flatnonzero(scores.min(axis=1) == UNSCORED):
        scores[job, : 1 + dmax] = score_bands(source, jobs[job : job + 1], settings, dmax, room)
    return scores
