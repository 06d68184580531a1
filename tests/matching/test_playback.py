"""An altered master is the same performance, and no other performance is."""

import numpy as np
import pytest
from scipy import signal

import samesong
from samesong import tunes
from samesong.audio import RATE as DECODED_RATE
from samesong.audio import Audio
from samesong.descriptors.background import background
from samesong.descriptors.spectrogram import Spectrogram, encode
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.retrieval.search import search
from tests.matching.conftest import performance, version
from tests.sounds import talk

RATE = tunes.SAMPLE_RATE
CLIP = performance(1, 0)[0][10 * RATE : 40 * RATE]


def heard(samples, rate=RATE):
    return samesong.describe((samples, rate), spectrogram=True)


def through_a_room(samples, rate=RATE):
    random = np.random.default_rng(0)
    response = random.normal(size=rate) * np.logspace(0, -3, rate)
    response = response / np.linalg.norm(response) + np.eye(1, rate)[0]
    band = signal.butter(4, (300, 3400), "bandpass", fs=rate, output="sos")
    sound = signal.fftconvolve(signal.sosfilt(band, samples), response)[: len(samples)]
    return sound + random.normal(0, sound.std() / 4, len(sound))


def talked_over(samples, rate=RATE):
    return samples + 10 ** (10 / 20) * samples.std() * talk(len(samples) / rate, rate)


@pytest.mark.parametrize("speed", [0.75, 0.985, 1.04, 1.35])
def test_another_speed_is_measured(speed):
    match = samesong.compare((CLIP, speed * RATE), version(1, 0))
    assert (match.verdict, match.same_performance, match.probability) == ("version", True, 1)
    assert match.tempo == pytest.approx(speed, rel=0.005)
    assert match.cents == pytest.approx(1200 * np.log2(speed), abs=10)
    assert match.semitones == round(12 * np.log2(speed))
    assert match.evidence.startswith(f"the same performance, {abs(match.cents)} cents")


def test_a_master_through_a_small_speaker_into_a_room():
    match = samesong.compare((through_a_room(CLIP), RATE), version(1, 0))
    assert (match.verdict, match.same_performance) == ("version", True)
    assert abs(match.cents) <= 10 and match.tempo == pytest.approx(1, rel=0.005)


def test_a_copy_is_the_same_performance_too():
    match = samesong.compare((CLIP / 2, RATE), version(1, 0))
    assert (match.verdict, match.same_performance, match.cents) == ("same-recording", True, 0)


def test_a_track_with_no_spectrogram_is_still_recognised_near_its_pitch():
    assert samesong.compare(
        samesong.describe((through_a_room(CLIP), RATE)), version(1, 0)
    ).same_performance


@pytest.mark.parametrize("take", [1, 2, 3])
def test_another_arrangement_is_not_even_in_strict_time(take):
    match = samesong.compare(performance(1, take), version(1, 0))
    assert (match.verdict, match.same_performance, match.cents) == ("version", False, None)


def test_the_music_behind_speech_is_found_and_is_no_copy():
    tracks = [version(tune, take) for tune in range(4) for take in (1, 0)]
    first, *others = search(heard(talked_over(CLIP)), Cascade(tracks))
    assert (first.track, first.match.verdict, first.match.same_performance) == (3, "version", True)
    assert [found.track for found in others] in ([], [2])
    for pair in (
        [(talked_over(CLIP), RATE), version(1, 0)],
        [version(1, 0), (talked_over(CLIP), RATE)],
    ):
        assert samesong.compare(*pair).verdict == "version"


def test_speech_alone_matches_nothing_and_music_alone_has_no_background():
    assert search(heard(talk(30, RATE)), Cascade([version(tune, 0) for tune in range(8)])) == []
    assert background(heard(performance(2, 0)[0])) is None


def test_a_spectrogram_keeps_magnitudes_to_a_decibel():
    magnitudes = np.geomspace(1e-8, 10, 2048, dtype=np.float32).reshape(-1, 256)
    ratios = Spectrogram(encode(magnitudes)).magnitudes(0, 8) / magnitudes
    assert 10 ** (-1.1 / 20) < ratios.min() <= ratios.max() <= 1


def test_real_masters_and_real_covers(covers):
    entries, tracks = covers
    count, found = len(entries) // 2, []
    for number, speed in zip(range(0, count, 4), np.linspace(0.75, 1.35, count), strict=False):
        sound = np.concatenate(list(Audio(entries[number].files[0])))
        clip = sound[len(sound) // 3 :][: 30 * DECODED_RATE]
        altered = heard(through_a_room(clip, DECODED_RATE), speed * DECODED_RATE)
        spoken = samesong.compare((talked_over(clip, DECODED_RATE), DECODED_RATE), tracks[number])
        found += [samesong.compare(altered, tracks[number]).same_performance]
        found += [spoken.verdict == "version"]
        assert not samesong.compare((clip, DECODED_RATE), tracks[count + number]).same_performance
    assert np.mean(found) >= 0.9
