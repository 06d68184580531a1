import tracemalloc

import numpy as np
import pytest

from samesong import describe
from samesong.audio import RATE
from samesong.descriptors import Chromagram, register, registry
from samesong.descriptors.salience import band
from samesong.errors import InputError
from tests.sounds import BARS, likeness, music

ALL = ("hpcp", "melody", "bass", "cochlear", "beat")


@pytest.fixture(scope="module")
def clean():
    return describe((music(), RATE), descriptors=ALL)


def strongest(track, name):
    """The pitch classes of each bar, strongest first."""
    return np.argsort(-track.descriptors[name].pooled(0.99), axis=1)


def test_each_descriptor_hears_its_part(clean):
    assert strongest(clean, "bass")[:7, 0].tolist() == [bar[0] % 12 for bar in BARS[:7]]
    assert strongest(clean, "melody")[:7, 0].tolist() == [bar[-1] % 12 for bar in BARS[:7]]
    for name in ("hpcp", "cochlear"):
        for order, bar in zip(strongest(clean, name), BARS[:7], strict=False):
            assert set(order[:4]) >= {note % 12 for note in bar}


def test_shapes(clean):
    assert clean.duration == 8
    assert clean.hpcp.shape == clean.melody.shape == (16, 12)
    assert list(describe((music(), RATE)).descriptors) == ["hpcp", "melody", "bass"]
    assert 240 / clean.descriptors["hpcp"].step * 12 * 3 < 38_000  # bytes for four minutes


def test_a_descriptor_does_not_depend_on_the_others(clean):
    alone = describe((music(), RATE), descriptors=["bass"]).descriptors
    assert list(alone) == ["bass"]
    np.testing.assert_array_equal(alone["bass"].values, clean.descriptors["bass"].values)


@pytest.mark.parametrize(
    ("semitones", "shifts"),
    [(12 * np.log2(415 / 440), [-1]), (0.3, [0]), (0.5, [0, 1]), (-0.5, [-1, 0]), (2, [2])],
)
def test_any_tuning_is_one_transposition_of_every_descriptor(clean, semitones, shifts):
    track = describe((music(semitones=semitones), RATE))

    def lowered(shift):
        found = track.descriptors.items()
        rolled = {name: Chromagram(np.roll(c.values, -shift, 1), c.step) for name, c in found}
        return type(track)(rolled, track.duration)

    assert max(likeness(lowered(shift), clean) for shift in shifts) > 0.95


def test_each_song_of_a_concert_has_its_own_tuning():
    songs = [np.tile(music(semitones=semitones), 12) for semitones in (-0.3, 0.0, 0.3)]
    together = describe((np.concatenate(songs), RATE)).descriptors["hpcp"].pooled(1)
    for index, song in enumerate(songs):
        alone = describe((song, RATE)).descriptors["hpcp"].pooled(1)
        assert np.sum(together[96 * index :][32:64] * alone[32:64]) / 32 > 0.99


@pytest.mark.parametrize("level", [0, 1e-5])
def test_leading_silence_is_zero_and_keeps_the_times(clean, level):
    lead_in = np.random.default_rng(0).normal(0, level, 60 * RATE)
    track = describe((np.concatenate([lead_in, music()]), RATE))
    for name, chromagram in track.descriptors.items():
        seconds = chromagram.pooled(1)
        assert not seconds[:59].any()
        assert np.sum(seconds[60:67] * clean.descriptors[name].pooled(1)[:7]) / 7 > 0.95


def test_applause_does_not_change_the_tuning():
    song = music(semitones=0.4)
    applause = np.random.default_rng(0).normal(0, 0.2, 60 * RATE)
    late = describe((np.concatenate([applause, song]), RATE)).descriptors["hpcp"].pooled(1)
    assert np.sum(late[60:67] * describe((song, RATE)).descriptors["hpcp"].pooled(1)[:7]) / 7 > 0.95


def test_memory_grows_only_with_the_descriptors():
    def peak(minutes):
        samples = np.resize(music(), minutes * 60 * RATE)
        tracemalloc.start()
        describe((samples, RATE))
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert (peak(9) - peak(3)) / 6 < 500_000  # bytes a minute; the samples alone take 3,840,000


def test_a_registered_descriptor(monkeypatch):
    monkeypatch.setattr(registry, "_DESCRIPTORS", dict(registry._DESCRIPTORS))
    register("low", lambda spectrum: spectrum.pitches * band(70, 0.4))
    track = describe((music(), RATE), descriptors=["low"])
    assert strongest(track, "low")[:7, 0].tolist() == [bar[0] % 12 for bar in BARS[:7]]


@pytest.mark.parametrize(
    ("salience", "fault"),
    [
        (lambda spectrum: spectrum.pitches.T, "gave shape"),
        (lambda spectrum: spectrum.pitches.sum(axis=1), "gave shape"),
        (lambda spectrum: spectrum.magnitudes, "gave shape"),
        (lambda spectrum: spectrum.pitches * np.nan, "gave a value"),
        (lambda spectrum: np.log(spectrum.pitches + 1e-9), "gave a value"),
    ],
)
def test_a_faulty_descriptor_is_named(monkeypatch, salience, fault):
    monkeypatch.setattr(registry, "_DESCRIPTORS", dict(registry._DESCRIPTORS))
    register("mine", salience)
    with pytest.raises(InputError, match=f"descriptor 'mine' {fault}"):
        describe((music(), RATE), descriptors=["mine"])


def test_wrong_names_are_refused():
    with pytest.raises(InputError, match="no descriptor 'mfcc': choose from hpcp, melody"):
        describe((music(), RATE), descriptors=["mfcc"])
    with pytest.raises(InputError, match="built-in"):
        register("hpcp", lambda spectrum: spectrum.pitches)
