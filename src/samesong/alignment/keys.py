"""Key alignment: the shifts under which two sequences' mean chroma agree best."""

import numpy as np
from numpy.typing import NDArray

from samesong.alignment.sequences import OFFSET, Sequences, check_pairs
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
    pairs = np.ascontiguousarray(pairs, np.int64)
    check_pairs(pairs, len(profiles), "pairs")
    shifts = np.empty((len(pairs), count), np.int64)
    _rank_shifts(profiles, pairs, np.empty(24), np.empty(12), shifts)
    return shifts


@lean_kernel
def _rank_shifts(
    profiles: NDArray[np.float64],
    pairs: NDArray[np.int64],
    twice: NDArray[np.float64],
    agreement: NDArray[np.float64],
    shifts: NDArray[np.int64],
) -> None:
    for pair in range(len(pairs)):
        query, reference = profiles[pairs[pair, 0]], profiles[pairs[pair, 1]]
        for shift in range(12):
            agreement[shift] = 0
        for block in range(len(query) // 12):
            for pitch in range(12):
                twice[pitch] = twice[pitch + 12] = query[np.uint64(12 * block + pitch)]
            for shift in range(12):
                total = 0.0
                for pitch in range(12):
                    total += (
                        twice[np.uint64(shift + pitch)] * reference[np.uint64(12 * block + pitch)]
                    )
                agreement[shift] += total
        for rank in range(shifts.shape[1]):
            best, most = 0, agreement[0]
            for shift in range(1, 12):
                best, most = shift if agreement[shift] > most else best, max(agreement[shift], most)
            shifts[pair, rank] = best
            agreement[best] = -np.inf
