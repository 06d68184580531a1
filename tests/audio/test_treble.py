import numpy as np
import pytest

from samesong.audio import TREBLE_SECONDS
from samesong.audio.treble import TrebleMeter


def measured(*parts):
    """Each part is `(samples, rate)`, and arrives in blocks of an awkward length."""
    meter = TrebleMeter()
    for samples, rate in parts:
        for start in range(0, len(samples), 10_007):
            meter.add(samples[start : start + 10_007].astype(np.float32), rate)
    return meter.finish()


def sine(hertz, rate, seconds=2):
    return np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate), rate


@pytest.mark.parametrize("rate", [32_000, 44_100, 96_000])
@pytest.mark.parametrize(("hertz", "band"), [(9000, 0), (14_000, 1)])
def test_a_tone_has_one_power_in_its_band_at_any_rate(rate, hertz, band):
    powers = measured(sine(hertz, rate))[10:150].mean(axis=0)
    assert powers[band] == pytest.approx(1 / 3, rel=0.05) and powers[1 - band] < 1e-4


def test_the_bass_does_not_leak_into_it():
    assert measured(sine(100, 44_100))[10:150].max() < 1e-7


def test_times_stay_right_across_a_rate_that_has_no_treble():
    powers = measured(sine(9000, 44_100), sine(1000, 16_000), sine(9000, 48_000))[:, 0]
    edges = (1 + np.flatnonzero(np.diff(powers > 1 / 6, append=False))) * TREBLE_SECONDS
    assert edges == pytest.approx([2, 4, 6], abs=0.015)
