from dataclasses import replace

import numpy as np
import pytest

from samesong.alignment import Graded, Sequences, align
from samesong.compute import Compute
from tests.alignment.test_jobs import random_case
from tests.naive import alignment as naive


def graded_case(seed):
    sequences, jobs = random_case(seed)
    floor, detour = [(0.28, 0.2), (0, 0), (0.1, 1), (1, 0.5), (0.5, 0)][seed % 5]
    return replace(sequences, settings=Graded(sequences.settings.window, floor, detour)), jobs


@pytest.mark.parametrize("seed", range(30))
def test_equals_naive(seed):
    sequences, jobs = graded_case(seed)
    expected = [naive.graded(sequences[q], sequences[r], s, sequences.settings) for q, r, s in jobs]
    assert align(sequences, jobs, compute=Compute(device="cpu")).qmax.tolist() == expected


def test_a_sequence_earns_one_less_the_floor_for_each_frame_of_itself():
    sequences = Sequences.pack([np.random.default_rng(0).random((3000, 36))], Graded(floor=0.25))
    assert align(sequences, [(0, 0, 0)]).qmax[0] == pytest.approx(0.75 * 3000, rel=0.03)
