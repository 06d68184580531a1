import numpy as np
import pytest

from samesong import describe
from samesong.descriptors import envelopes
from samesong.descriptors.track import ENVELOPE_DECIBELS, ENVELOPE_SECONDS, Envelopes
from tests.naive import descriptors as naive

RATE = 44_100


def test_the_kernel_sums_what_its_definition_does():
    magnitudes = np.random.default_rng(0).random((7, 1025), np.float32)
    sums = np.empty((7, 7), np.float32)
    envelopes._sum_bands(magnitudes, envelopes._EDGES, envelopes._COMB, sums)
    np.testing.assert_allclose(sums, naive.band_sums(magnitudes), rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(("band", "hertz"), [*enumerate([55, 220, 700, 2000, 5000, 9000, 14_000])])
def test_a_burst_shows_in_its_band_at_its_time(band, hertz):
    seconds = np.arange(6 * RATE) / RATE
    burst = np.sin(2 * np.pi * hertz * seconds) * np.exp(-(((seconds - 4) / 0.1) ** 2))
    hum = 0.01 * np.sin(2 * np.pi * 300 * seconds)
    levels = (describe((burst + hum, RATE)).envelopes.values * ENVELOPE_DECIBELS)[:, :7]
    assert levels.max(axis=0).argmax() == band
    loudest = np.flatnonzero(levels[:, band] >= levels[:, band].max() - 6)
    assert (loudest.mean() + 0.5) * ENVELOPE_SECONDS == pytest.approx(4, abs=0.025)


def test_any_values_survive_packing():
    values = np.random.default_rng(0).integers(-128, 128, (500, 8), np.int8)
    packed = Envelopes.of(values, b"\1\2\3")
    np.testing.assert_array_equal(packed.values, values)
    assert packed.spectrum == b"\1\2\3"
