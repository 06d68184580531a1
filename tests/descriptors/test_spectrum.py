import numpy as np
import pytest

from samesong.audio import RATE
from samesong.descriptors.salience import PITCH_BINS
from samesong.descriptors.spectrum import BLOCK_FRAMES, HOP, WINDOW, peak_pitches, spectra
from tests.naive import descriptors as naive
from tests.sounds import tone


@pytest.mark.parametrize("length", [HOP, BLOCK_FRAMES * HOP, BLOCK_FRAMES * HOP + 700, 500_001])
def test_streaming_equals_one_transform_however_it_is_cut(length):
    rng = np.random.default_rng(length)
    samples = rng.normal(size=length).astype(np.float32)
    found = list(spectra(np.split(samples, np.sort(rng.integers(0, length, 9)))))
    assert {len(spectrum.magnitudes) for spectrum in found[:-1]} <= {BLOCK_FRAMES}
    assert len(found[-1].magnitudes) <= BLOCK_FRAMES
    magnitudes = np.concatenate([spectrum.magnitudes for spectrum in found])
    np.testing.assert_allclose(magnitudes, naive.magnitudes(samples, WINDOW, HOP), atol=1e-6)


def test_peaks_equal_the_naive_ones():
    magnitudes = np.random.default_rng(0).random((8, WINDOW // 2 + 1), np.float32)
    expected = naive.peak_pitches(magnitudes, RATE / WINDOW)
    np.testing.assert_allclose(peak_pitches(magnitudes), expected, atol=0.01)


@pytest.mark.parametrize("note", [28, 33.3, 45.5, 69, 100.9])
def test_a_sine_is_placed_within_two_cents(note):
    (spectrum,) = spectra([tone(note, RATE, harmonics=1).astype(np.float32)])
    strong = spectrum.pitches[10] * (spectrum.pitches[10] > 0.01)
    assert 24 + np.average(np.arange(PITCH_BINS), weights=strong) / 3 == pytest.approx(
        note, abs=0.02
    )
    assert 0.84 < strong.sum() < 1.01
