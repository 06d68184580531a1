import wave
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from samesong import tunes


def strongest_pitch(samples, rate):
    hertz = np.abs(np.fft.rfft(samples, 8 * rate)).argmax() / 8
    return 69 + 12 * np.log2(hertz / 440)


def lead_alone(tune, **options):
    players = tunes.ARRANGEMENTS["ballad"]
    whole, rate = tunes.perform(tune, arrangement=players, **options)
    backing, _ = tunes.perform(tune, arrangement=replace(players, lead=None), **options)
    return whole - backing, rate


@pytest.mark.parametrize("tune", [*tunes.TUNES.values(), tunes.invent(0), tunes.invent(1)])
def test_melody_and_chords_fill_the_same_bars_and_agree(tune):
    melody, chords = (
        [pitches for pitches, beats in line for _ in range(round(2 * beats))]
        for line in (tune.melody, tune.chords)
    )
    assert len(melody) % (16 * tune.beats_per_bar) == 0
    in_chord = [
        note % 12 in np.remainder(chord, 12) for (note,), chord in zip(melody, chords, strict=True)
    ]
    assert np.mean(in_chord[:: 2 * tune.beats_per_bar]) >= 0.85


@pytest.mark.parametrize(("semitones", "tempo"), [(0, 1), (-3, 1.25), (0.5, 0.8)])
def test_the_lead_plays_the_written_notes_in_the_key_and_tempo_asked(semitones, tempo):
    lead, rate = lead_alone("ode-to-joy", semitones=semitones, tempo=tempo, seconds=6)
    beat = round(rate * 60 / 112 / tempo)
    heard = [strongest_pitch(lead[i * beat : (i + 1) * beat], rate) for i in range(8)]
    assert heard == pytest.approx(np.add([76, 76, 77, 79, 79, 77, 76, 74], semitones), abs=0.15)


@pytest.mark.parametrize("arrangement", tunes.ARRANGEMENTS)
def test_a_performance_is_repeatable_and_neither_faint_nor_clipped(arrangement):
    samples, rate = tunes.perform(tunes.invent(3), arrangement=arrangement, seconds=20)
    again, _ = tunes.perform(tunes.invent(3), arrangement=arrangement, seconds=20)
    assert len(samples) == 20 * rate
    assert np.array_equal(samples, again)
    assert 0.2 < np.abs(samples).max() < 1


def test_seeds_invent_different_tunes():
    assert len({tunes.invent(seed).chords for seed in range(20)}) == 20


def test_the_demo_holds_versions_and_one_tune_alone(tmp_path):
    paths = tunes.write_demo(tmp_path / "demo")
    assert sorted(Counter(path.name.split()[0] for path in paths).values()) == [1, 2, 2, 2, 3]
    for path in paths:
        with wave.open(str(path)) as file:
            assert 40 <= file.getnframes() / file.getframerate() <= 60
