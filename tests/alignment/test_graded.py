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


@pytest.mark.parametrize("seed", range(12))
def test_queries_that_share_a_row_equal_naive(seed):
    random = np.random.default_rng(seed)
    lengths, dimensions = (0, 1, 2, 9, 17, 37, 70), (12, 12, 12, 36)[seed % 4]
    arrays = [random.random((n, dimensions)) * (random.random((n, 1)) > 0.1) for n in lengths]
    costs = [(0.33, 0.35), (0, 0), (0.1, 1), (0.2, 0)][seed // 3]
    sequences = Sequences.pack(arrays, Graded((1, 2, 5)[seed % 3], *costs))
    references = np.repeat(random.permutation(7), (70, 5, 64, 40, 130, 12, 1))
    jobs = random.integers(0, (7, 1, 12), (len(references), 3))
    jobs[:, 1] = references
    expected = [naive.graded(sequences[q], sequences[r], s, sequences.settings) for q, r, s in jobs]
    assert align(sequences, jobs, compute=Compute(1, "cpu")).qmax.tolist() == expected


@pytest.mark.parametrize("frames", [670, 677, 684, 1500])
def test_scores_near_and_past_16_bits(frames):
    chord = np.eye(12)[0]
    sequences = Sequences.pack([np.tile(chord, (n, 1)) for n in (frames, 5, 2000)], Graded(1, 0, 0))
    level = naive.levels(sequences[1], sequences[1], 0, 1)[0, 0]
    scores = align(sequences, [(0, 2, 0), (1, 2, 0)], compute=Compute(1, "cpu")).qmax
    assert np.rint(scores * sequences.settings.points[0]).tolist() == [frames * level, 5 * level]
