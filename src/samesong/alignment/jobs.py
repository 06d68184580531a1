"""The kernel's contract: jobs in, scores out. Here alone is work cut into blocks and run."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong import progress
from samesong.alignment import cpu
from samesong.alignment.keys import key_profiles, likeliest_shifts
from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Settings
from samesong.compute import Compute
from samesong.errors import InputError

BLOCK_CELLS = 1 << 27  # about 50 ms of one core: prompt progress and Ctrl-C at no visible cost
SMALLEST_BLOCK_CELLS = 1 << 22  # less is not worth handing to a thread


@dataclass(frozen=True, eq=False)
class Scores:
    """Qmax and Dmax in points: one for each matching frame, less the gaps. Higher is closer."""

    qmax: NDArray[np.float32]
    dmax: NDArray[np.float32]


def align(
    sequences: Sequences, jobs: ArrayLike, *, dmax: bool = True, compute: Compute | None = None
) -> Scores:
    """Score jobs, given as rows of (query, reference, semitones to raise the reference).

    Swapping query and reference and negating the shift gives the same scores. Jobs run fastest when
    those with one reference follow each other. Without `dmax`, that score is left at 0.
    """
    compute = compute or Compute()
    jobs = np.array(jobs, np.int64, order="C").reshape(-1, 3)
    if len(jobs) and not 0 <= jobs[:, :2].min() <= jobs[:, :2].max() < len(sequences):
        raise InputError(f"jobs must name sequences 0 to {len(sequences) - 1}")
    jobs[:, 2] %= 12
    blocks = _blocks(sequences, jobs, compute.cores)
    units = np.empty((len(jobs), 2), np.int64)
    with progress.task("Aligning", len(jobs)) as advance, ThreadPoolExecutor(compute.cores) as pool:
        run = pool.map if len(blocks) > 1 else map
        results = run(lambda block: cpu.score_block(sequences, jobs[block], dmax), blocks)
        for block, result in zip(blocks, results, strict=True):
            units[block] = result
            advance(len(result))
    points = (units.T / sequences.settings.points[0]).astype(np.float32, order="C")
    return Scores(points[0], points[1])


def _blocks(sequences: Sequences, jobs: NDArray[np.int64], workers: int) -> list[slice]:
    """Runs of jobs that shrink toward the end, so that all workers finish together."""
    lengths = sequences.lengths + 1
    done = np.cumsum(lengths[jobs[:, 0]] * lengths[jobs[:, 1]])
    blocks, first, before = [], 0, 0
    while first < len(jobs):
        share = min(max((done[-1] - before) // (2 * workers), SMALLEST_BLOCK_CELLS), BLOCK_CELLS)
        last = min(int(np.searchsorted(done, before + share)) + 1, len(jobs))
        blocks.append(slice(first, last))
        first, before = last, done[last - 1]
    return blocks


def pairwise(
    sequences: Iterable[ArrayLike],
    *,
    window: int = Settings.window,
    kappa: float = Settings.kappa,
    gap_onset: float = Settings.gap_onset,
    gap_extension: float = Settings.gap_extension,
    threads: int | None = None,
    device: str = "auto",
) -> Scores:
    """Qmax and Dmax of every pair of `(frames, 12)` arrays, as two symmetric `(n, n)` matrices.

    Frames may have any multiple of 12 dimensions; each is centred and scaled to unit length. Each
    pair is aligned in its likeliest key. A sequence shorter than `window` scores 0. `Settings`
    explains the options.
    """
    compute = Compute(threads, device)
    packed = Sequences.pack(sequences, Settings(window, kappa, gap_onset, gap_extension))
    references, queries = np.tril_indices(len(packed))
    pairs = np.column_stack([queries, references])
    shifts = likeliest_shifts(key_profiles(packed), pairs)
    scores = align(packed, np.hstack([pairs, shifts]), compute=compute)
    matrices = np.empty((2, len(packed), len(packed)), np.float32)
    matrices[:, queries, references] = matrices[:, references, queries] = scores.qmax, scores.dmax
    return Scores(matrices[0], matrices[1])
