import numpy as np
import pytest

import samesong
from samesong.alignment import Graded, Sequences, Settings, align
from samesong.compute import Compute
from tests.alignment.test_jobs import related_sequences
from tests.naive import alignment as naive


def assert_equals_cpu(sequences, jobs, dmax=True):
    on_gpu, on_cpu = (
        align(sequences, jobs, dmax=dmax, compute=Compute(device=device))
        for device in ("cuda", "cpu")
    )
    assert on_cpu.qmax.any()
    np.testing.assert_array_equal([on_gpu.qmax, on_gpu.dmax], [on_cpu.qmax, on_cpu.dmax])


def pack(lengths, dimensions, settings):
    return Sequences.pack(
        related_sequences(np.random.default_rng(0), lengths, dimensions), settings
    )


def in_key(sequences, pairs):
    return [(q, r, naive.likeliest_shift(sequences[q], sequences[r])) for q, r in pairs]


@pytest.mark.parametrize(
    ("lengths", "dimensions", "settings"),
    [
        ((50, 75), 12, Settings()),
        ((37, 38), 36, Settings(6, 0.06)),
        ((33, 64), 24, Settings(1, 0.3, 0.5, 0.7)),
        ((45, 40), 12, Settings(2, 0.9, 0.33, 0.01)),
        ((70, 90), 12, Settings(64, 0.3, 0, 0)),
        ((40, 52), 48, Settings(8, 0.2, 100, 100)),
        ((44, 30), 12, Settings(3, 0.01, 5, 0.5)),
        ((70, 100), 36, Graded()),
        ((33, 66), 12, Graded(2, 0, 0)),
        ((60, 90), 24, Graded(20, 0.1, 1)),
    ],
)
def test_every_setting(launch, lengths, dimensions, settings):
    sequences = pack(lengths, dimensions, settings)
    assert_equals_cpu(sequences, in_key(sequences, [(0, 1), (1, 0)]))


def test_every_shift(launch):
    sequences = pack([20, 24], 24, Graded(floor=0.1))
    assert_equals_cpu(sequences, [(0, 1, shift) for shift in range(12)])


@pytest.mark.parametrize("penalties", [(0.5, 0.5), (0.3, 0.1)])
def test_paths_cross_lanes_and_passes(launch, penalties):
    frames, noise = related_sequences(np.random.default_rng(1), [290, 290])
    excerpts = [frames[105:150], frames[np.arange(220, 290, 2)], noise[100:140]]
    sequences = Sequences.pack([frames, *excerpts], Settings(2, 0.1, *penalties))
    assert_equals_cpu(sequences, in_key(sequences, [(1, 0), (2, 0), (3, 0), (1, 2)]))


def test_lines_too_long_for_shared_memory(launch, monkeypatch):
    monkeypatch.setattr(launch, "CLASSES", (1, 2))
    monkeypatch.setattr(launch, "SPILL_WORDS", 10 * launch.TILE_WORDS)
    monkeypatch.setattr(launch, "SPREAD", 1)
    sequences = pack([140, 70, 40, 20], 12, Settings(4))
    assert_equals_cpu(sequences, in_key(sequences, [(0, 1), (2, 0), (3, 0), (3, 1)]), dmax=False)


def test_pairwise_of_empty_short_silent_and_steady_sequences(launch):
    music = related_sequences(np.random.default_rng(2), [30, 9, 8])
    frames = [*music, [], np.zeros((12, 12)), np.tile(np.eye(12)[0], (12, 1))]
    on_gpu, on_cpu = (samesong.pairwise(frames, device=device) for device in ("cuda", "cpu"))
    np.testing.assert_array_equal([on_gpu.qmax, on_gpu.dmax], [on_cpu.qmax, on_cpu.dmax])
    assert not samesong.pairwise([[], music[2]], device="cuda").qmax.any()
