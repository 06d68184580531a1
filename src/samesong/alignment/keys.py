"""Key alignment: the shifts under which two sequences' mean chroma agree best."""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.sequences import OFFSET, Sequences
from samesong.jit import lean_kernel


def key_profiles(sequences: Sequences) -> NDArray[np.float64]:
    """The sum of each sequence's frames: whole numbers, so that every machine picks one key."""
    profiles = np.empty((len(sequences), sequences.frames.shape[1]))
    for index, length in enumerate(sequences.lengths):
        profiles[index] = sequences[index].sum(axis=0, dtype=np.int64) - OFFSET * length
    return profiles


def likeliest_shifts(
    profiles: NDArray[np.float64], pairs: NDArray[np.int64], count: int = 1
) -> NDArray[np.int64]:
    """For each (query, reference), the `count` best numbers of semitones to raise the reference."""
    shifts = np.empty((len(pairs), count), np.int64)
    _rank_shifts(profiles, np.ascontiguousarray(pairs, np.int64), np.empty(12), shifts)
    return shifts


@lean_kernel
def _rank_shifts(
    profiles: NDArray[np.float64],
    pairs: NDArray[np.int64],
    agreement: NDArray[np.float64],
    shifts: NDArray[np.int64],
) -> None:
    for pair in range(len(pairs)):
        query, reference = profiles[pairs[pair, 0]], profiles[pairs[pair, 1]]
        for shift in range(12):
            agreement[shift] = 0
        for block in range(0, len(query), 12):
            for pitch in range(12):
                for shift in range(12):
                    agreement[shift] += (
                        query[block + (pitch + shift) % 12] * reference[block + pitch]
                    )
        for rank in range(shifts.shape[1]):
            best = 0
            for shift in range(1, 12):
                if agreement[shift] > agreement[best]:
                    best = shift
            shifts[pair, rank] = best
            agreement[best] = -np.inf
