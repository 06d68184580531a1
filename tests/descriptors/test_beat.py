import numpy as np
import pytest

from samesong import describe
from samesong.audio import RATE
from samesong.descriptors import FRAME_SECONDS, beat
from samesong.descriptors.spectrum import HOP_SECONDS
from tests.naive import descriptors as naive
from tests.sounds import tone


@pytest.mark.parametrize("seed", range(5))
def test_linking_finds_the_best_train(seed):
    rng = np.random.default_rng(seed)
    totals, gaps, costs = rng.random(10), np.arange(2, 5), 2 * rng.random(3)
    expected = naive.beat_totals(totals, gaps, costs)
    beat._link(totals, gaps, costs, np.full(10, -1))
    np.testing.assert_allclose(totals, expected)


@pytest.mark.parametrize("tempo", [90, 120, 150])
def test_beats_fall_on_noisy_clicks(tempo):
    clicks = np.rint(3 + np.arange(40) * 60 / tempo / HOP_SECONDS).astype(int)
    onsets = np.random.default_rng(0).random(clicks[-1] + 3, np.float32)
    onsets[clicks] += 3
    np.testing.assert_array_equal(beat.beats(onsets), clicks)


@pytest.mark.parametrize("tempo", [96, 140])
def test_one_step_a_beat_at_any_tempo(tempo):
    notes = 60 + np.arange(40) * 7 % 12
    samples = np.concatenate([tone(note, RATE, seconds=60 / tempo) for note in notes])
    chromagram = describe((samples, RATE), descriptors=["beat"]).descriptors["beat"]
    assert chromagram.step == FRAME_SECONDS
    assert chromagram.values.argmax(axis=1)[:40].tolist() == (notes % 12).tolist()
    assert len(chromagram.values) <= 41
