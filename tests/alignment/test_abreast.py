import numpy as np
import pytest

from samesong.alignment import Graded, Sequences, abreast, align
from samesong.compute import Compute
from tests.naive import alignment as naive

ONE = Compute(1, "cpu")


@pytest.mark.parametrize("seed", range(4))
def test_equals_naive(seed):
    random = np.random.default_rng(seed)
    arrays = [random.random((n, 12)) * (random.random((n, 1)) > 0.1) for n in (0, 1, 2, 9, 17, 37)]
    sequences = Sequences.pack(arrays, Graded(1, *[(0.33, 0.35), (0, 0), (0.1, 1), (0.2, 0)][seed]))
    references = np.repeat(random.permutation(6), (70, 5, 64, 40, 130, 33))
    jobs = random.integers(0, (6, 1, 12), (len(references), 3))
    jobs[:, 1] = references
    assert abreast.suited(sequences, jobs).sum() == len(jobs) - 5
    expected = [naive.graded(sequences[q], sequences[r], s, sequences.settings) for q, r, s in jobs]
    assert align(sequences, jobs, compute=ONE).qmax.tolist() == expected


@pytest.mark.parametrize("frames", [abreast.LONGEST, 2 * abreast.LONGEST])
def test_the_highest_score_does_not_overflow(frames):
    chord = np.eye(12)[0]
    sequences = Sequences.pack([np.tile(chord, (n, 1)) for n in (3000, frames)], Graded(1, 0, 0))
    alone, together = (align(sequences, [(0, 1, 0)] * n, compute=ONE).qmax for n in (1, 64))
    assert set(together) == set(alone)
    assert alone[0] == pytest.approx(frames, rel=0.03)
