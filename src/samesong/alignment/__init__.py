"""Local alignment of chroma sequences: Qmax, Dmax and real-valued Smith–Waterman.

`pairwise` scores every pair of a list of sequences. For more control, make `Sequences.pack` of them
and pass it to `align` with a list of jobs.

The modules of this package share these terms:

job
    One alignment to compute: a row of (query index, reference index, shift).
shift
    The semitones by which the reference is transposed up before it is aligned. The best shift of a
    pair is its optimal transposition index (see `keys`).
stack
    A run of `window` consecutive frames, treated as one vector (a delay embedding).
level
    The similarity of two stacks, quantised to a byte (see `similarity`).
plot
    The binary cross recurrence plot of a pair. Its recurrent cells are called matches.
point
    The unit of a score: what one match earns. The kernels count in integer fractions of a point
    (see `Settings.points`).
lane
    One element of a SIMD vector on the CPU, or one thread of a warp on the GPU.
"""

from samesong.alignment.jobs import Scores, align, pairwise
from samesong.alignment.keys import key_profiles, likeliest_shifts
from samesong.alignment.path import Path, accumulate, best_path, recurrence_plot
from samesong.alignment.sequences import Sequences, quantise
from samesong.alignment.settings import Graded, Settings

__all__ = [
    "Graded",
    "Path",
    "Scores",
    "Sequences",
    "Settings",
    "accumulate",
    "align",
    "best_path",
    "key_profiles",
    "likeliest_shifts",
    "pairwise",
    "quantise",
    "recurrence_plot",
]
