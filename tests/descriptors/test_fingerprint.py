from dataclasses import replace

import numpy as np
import pytest

from samesong import describe, tunes
from samesong.audio import RATE, Audio
from samesong.descriptors.fingerprint import STEP_HOPS, Fingerprinter
from samesong.descriptors.spectrum import HOP_SECONDS, spectra
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS


def test_a_step_is_whole_hops():
    assert pytest.approx(FINGERPRINT_SECONDS, rel=1e-9) == STEP_HOPS * HOP_SECONDS


def test_four_minutes_take_under_22_kilobytes():
    assert 20_000 < describe(tunes.perform("ode-to-joy", seconds=240)).fingerprint.nbytes <= 22_000


def test_levels_are_decibels_below_the_loudest_band():
    time = np.arange(5 * RATE) / RATE
    sound = 0.3 * np.sin(2 * np.pi * 420 * time) + 0.03 * np.sin(2 * np.pi * 2030 * time)
    levels = describe((sound, RATE)).fingerprint[6]
    assert (255 - np.sort(levels)[-2:]) * FINGERPRINT_DECIBELS == pytest.approx([20, 0], abs=0.4)


def test_the_size_of_blocks_does_not_matter():
    played = tunes.perform("ode-to-joy", seconds=20)
    fingerprinter = Fingerprinter()
    for spectrum in spectra(Audio(played)):
        for part in np.array_split(spectrum.magnitudes, 27):
            fingerprinter.add(replace(spectrum, magnitudes=part))
    assert np.array_equal(fingerprinter.finish(), describe(played).fingerprint)
