import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import samesong
from samesong.alignment import (
    Graded,
    Sequences,
    Settings,
    align,
    cpu,
    key_profiles,
    likeliest_shifts,
    quantise,
    recurrence_plot,
)
from samesong.compute import Compute
from samesong.errors import InputError
from tests.naive import alignment as naive

PENALTIES = [(0.5, 0.5), (0.5, 0.7), (1, 0.25), (0.33, 0.01), (0, 0), (100, 100), (5, 0.5)]


def related_sequences(rng, lengths, dimensions=12):
    """Noisy, unevenly paced readings of one sequence, in random keys."""
    source = rng.random((2 * max(lengths) + 1, dimensions)) ** 3
    readings = [source[np.cumsum(rng.choice(3, n, p=[0.1, 0.8, 0.1]))] for n in lengths]
    noisy = [frames + rng.uniform(0, 0.6) * rng.random(frames.shape) for frames in readings]
    return [naive.transpose(frames, rng.integers(12)) for frames in noisy]


def random_case(seed):
    rng = np.random.default_rng(seed)
    window, kappa = int(rng.choice([1, 2, 6, 9, 20, 64])), rng.choice([0.01, 0.095, 0.3, 0.9])
    settings = Settings(window, kappa, *PENALTIES[seed % len(PENALTIES)])
    lengths = rng.choice([0, 1, window, 63, 64, 65, 90, 128, 129, 150], 3)
    sequences = Sequences.pack(related_sequences(rng, lengths, rng.choice([12, 24, 36])), settings)
    shifts = [naive.likeliest_shift(sequences[0], sequences[1]), rng.integers(12), 0]
    return sequences, list(zip([0, 2, 2], [1, 1, 2], shifts, strict=True))


def assert_naive(sequences, jobs, compute=None):
    scores = align(sequences, jobs, compute=compute or Compute(device="cpu"))
    expected = [naive.scores(sequences[q], sequences[r], s, sequences.settings) for q, r, s in jobs]
    np.testing.assert_array_equal(np.column_stack([scores.qmax, scores.dmax]), expected)


@pytest.mark.parametrize("seed", range(42))
def test_equals_naive(seed):
    assert_naive(*random_case(seed))


@pytest.mark.parametrize("seed", range(14))
def test_bands_equal_naive(seed, monkeypatch):
    monkeypatch.setattr(cpu, "WHOLE_CELLS", 2500 * (seed % 2) + 1)
    assert_naive(*random_case(seed))


@pytest.mark.parametrize("penalties", [(0.5, 0.5), (0.33, 0.33), (0.5, 0.71)])
def test_scores_that_outgrow_a_byte_and_two(penalties):
    frames = related_sequences(np.random.default_rng(1), [700, 280])
    assert_naive(Sequences.pack(frames, Settings(9, 0.095, *penalties)), [(0, 0, 0), (0, 1, 3)])


def test_hours_neither_overflow_nor_exhaust_memory():
    frames = np.random.default_rng(0).random((34_000, 12))  # 4.4 hours
    scores = samesong.pairwise([frames], device="cpu")
    assert scores.qmax[0, 0] == len(frames) - 8
    assert scores.dmax[0, 0] >= scores.qmax[0, 0]


def test_pairwise_finds_the_key():
    frames = related_sequences(np.random.default_rng(2), [70, 90, 40, 0, 5])
    packed = Sequences.pack(frames, Settings())
    scores = samesong.pairwise(frames)
    for a, b in np.ndindex(5, 5):
        shift = naive.likeliest_shift(packed[a], packed[b])
        expected = naive.scores(packed[a], packed[b], shift, Settings())
        assert [scores.qmax[a, b], scores.dmax[a, b]] == expected


def test_threads_change_nothing():
    frames = related_sequences(np.random.default_rng(3), [400] * 20)
    one, many = (samesong.pairwise(frames, threads=n, device="cpu") for n in (1, 3))
    np.testing.assert_array_equal([one.qmax, one.dmax], [many.qmax, many.dmax])


def test_silence_and_steady_tones_match_nothing():
    tone = np.tile(np.eye(12)[0], (200, 1))
    scores = samesong.pairwise([np.zeros((200, 12)), np.ones((200, 12)), tone, tone, []])
    assert not scores.qmax.any() and not scores.dmax.any()


def test_no_sequences():
    assert samesong.pairwise([]).qmax.shape == (0, 0)


@pytest.mark.parametrize(
    ("sequences", "options", "message"),
    [
        ([np.ones((5, 12)), np.ones((12, 5))], {}, r"sequence 1 must have shape"),
        ([np.full((5, 12), np.nan)], {}, "sequence 0 holds NaN"),
        ([np.ones((5, 12)), np.ones((5, 24))], {}, "sequence 1 has 24 dimensions"),
        (["song.mp3"], {}, "sequence 0 is not an array of numbers"),
        ([], {"window": 0}, "window"),
        ([], {"kappa": 1.5}, "kappa"),
        ([], {"gap_onset": 0.333}, "gap_onset must be a multiple of 0.01"),
        ([], {"gap_extension": -1}, "gap_extension"),
        ([], {"threads": 0}, "threads"),
        ([], {"device": "tpu"}, "device"),
    ],
)
def test_bad_input_is_named(sequences, options, message):
    with pytest.raises(InputError, match=message):
        samesong.pairwise(sequences, **options)


@pytest.mark.parametrize("pair", [(0, 2), (-2, 0)])
def test_jobs_must_name_sequences(pair):
    sequences = Sequences.pack([np.ones((20, 12))] * 2, Settings())
    with pytest.raises(InputError, match="jobs must name sequences 0 to 1"):
        align(sequences, [(*pair, 0)])
    with pytest.raises(InputError, match="jobs must name sequences 0 to 1"):
        recurrence_plot(sequences, *pair, 0)
    with pytest.raises(InputError, match="pairs must name sequences 0 to 1"):
        likeliest_shifts(key_profiles(sequences), [pair])


@pytest.mark.parametrize("jobs", [[(0, 0)] * 3, [(0, 0, 0.5)], ["0"]])
def test_jobs_must_be_rows_of_three_whole_numbers(jobs):
    with pytest.raises(InputError, match="rows of three whole numbers"):
        align(Sequences.pack([np.ones((5, 12))], Settings()), jobs)


def some_scores():
    plots = [random_case(seed) for seed in range(42)]
    graded = [(replace(case, settings=Graded(case.settings.window)), jobs) for case, jobs in plots]
    scores = [align(*case, compute=Compute(device="cpu")) for case in plots + graded]
    return [[score.qmax.tolist(), score.dmax.tolist()] for score in scores]


def test_same_scores_without_vector_instructions(tmp_path):
    program = "from tests.alignment.test_jobs import some_scores; print(some_scores())"
    environment = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    root = __file__.rpartition("tests")[0]
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, cwd=root)
    assert json.loads(output) == some_scores()


def test_the_type_and_order_of_an_array_change_nothing():
    frames = np.random.default_rng(5).random((50, 36), np.float32)
    kept = frames.copy()
    frames.flags.writeable = False
    for other in (frames, frames.tolist(), np.asfortranarray(frames), frames.astype(">f8")):
        np.testing.assert_array_equal(quantise(other, 6), quantise(kept, 6))
    np.testing.assert_array_equal(kept, frames)
