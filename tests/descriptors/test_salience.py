import numpy as np
import pytest

from samesong.descriptors import salience
from samesong.descriptors.salience import PITCH_BINS
from tests.naive import descriptors as naive


@pytest.fixture(params=[1, 3, 50])
def pitches(request):
    rng = np.random.default_rng(request.param)
    return rng.normal(size=(request.param, PITCH_BINS)).clip(0).astype(np.float32)


@pytest.mark.parametrize("radius", [0, 2, 100])
def test_moving_mean(pitches, radius):
    expected = naive.moving_mean(pitches, radius)
    np.testing.assert_allclose(salience.moving_mean(pitches, radius), expected, atol=1e-6)


def test_whiten(pitches):
    np.testing.assert_allclose(salience.whiten(pitches, 0.5), naive.whiten(pitches, 0.5), 1e-4)
    assert not salience.whiten(pitches * 0, 0.5).any()


def test_held(pitches):
    np.testing.assert_array_equal(salience.held(pitches, 4), naive.held(pitches, 4))


def test_project(pitches):
    matrix = np.random.default_rng(0).normal(size=(PITCH_BINS, 37)).astype(np.float32)
    np.testing.assert_allclose(salience.project(pitches, matrix), pitches @ matrix, atol=1e-4)


def test_sharpened(pitches):
    expected = (pitches / pitches.max(axis=1, keepdims=True)) ** 3
    np.testing.assert_allclose(salience.sharpened(pitches, 3), expected, atol=1e-6)


def test_harmonics_point_to_their_missing_fundamental():
    partials = np.zeros(PITCH_BINS)
    partials[np.rint(90 + 36 * np.log2([2, 3, 4, 5])).astype(int)] = 1
    assert (partials @ salience.harmonic_sum(8, 0.85)).argmax() == 90
