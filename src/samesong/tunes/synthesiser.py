"""Playing a tune in any key, tempo and arrangement."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle

import numpy as np
from numpy.typing import NDArray

from samesong.tunes.scores import TUNES, Line, Tune

SAMPLE_RATE = 22_050
RELEASE_SECONDS = 0.06

Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Instrument:
    partials: tuple[float, ...]  # the amplitude of each harmonic
    attack: float  # seconds
    decay: float  # per second; the upper harmonics die faster
    vibrato: float = 0.0  # semitones


@dataclass(frozen=True)
class Arrangement:
    """Who plays, and what in each bar. Patterns have one character for each half beat.

    A digit plays that note of the chord, `x` all of it, `-` holds and `.` rests. The drums are
    `k`ick, `s`nare and `h`i-hat. `lead=None` mutes the melody and changes nothing else.
    """

    lead: str | None
    backing: str
    pattern: str
    bass: str
    drums: str = "........"


INSTRUMENTS = {
    "bass": Instrument((1, 0.55, 0.25, 0.1, 0.05), 0.008, 1.5),
    "flute": Instrument((1, 0.4, 0.18, 0.06, 0.02), 0.05, 0.1, 0.12),
    "guitar": Instrument((0.8, 0.7, 0.5, 0.1, 0.3, 0.25, 0.15, 0.02, 0.08), 0.003, 2.5),
    "organ": Instrument((0.8, 0.6, 0.3, 0.4, 0, 0.15, 0, 0.15), 0.015, 0.0),
    "piano": Instrument((1, 0.6, 0.35, 0.25, 0.15, 0.1, 0.04, 0.04), 0.004, 1.4),
    "reed": Instrument((0.9, 0.1, 0.6, 0.12, 0.35, 0.08, 0.15), 0.03, 0.2, 0.05),
    "violin": Instrument(tuple(0.8 / n for n in range(1, 11)), 0.08, 0.0, 0.18),
}
ARRANGEMENTS = {
    "ballad": Arrangement("flute", "piano", "01232121", "0-------"),
    "band": Arrangement("reed", "guitar", "x-.xx-x.", "0--02-0-", "khshkksh"),
    "chapel": Arrangement("violin", "organ", "x-------", "0---0---"),
    "dance": Arrangement("piano", "reed", ".x.x.x.x", "0.2.0.2.", "khkhkhsh"),
}


def perform(
    tune: Tune | str,
    *,
    semitones: float = 0,
    tempo: float = 1.0,
    arrangement: Arrangement | str = "ballad",
    seconds: float = 45.0,
) -> tuple[Samples, int]:
    """Play a tune over and over for `seconds`, at `tempo` times its usual speed, in mono."""
    tune = TUNES[tune] if isinstance(tune, str) else tune
    players = ARRANGEMENTS[arrangement] if isinstance(arrangement, str) else arrangement
    beat = 60 / (tune.beats_per_minute * tempo)
    samples = np.zeros(round(seconds * SAMPLE_RATE), np.float32)
    touch = np.random.default_rng(0)  # no verse is played quite like the last
    note = cache(_note)
    for start, player, pitch, beats, gain in _notes(tune, players, seconds / beat):
        sound = note(player, pitch + semitones, beats * beat) if beats else _drum(player)
        place = samples[round((start * beat + touch.uniform(0, 0.008)) * SAMPLE_RATE) :]
        place[: len(sound)] += gain * touch.uniform(0.8, 1) * sound[: len(place)]
    return samples, SAMPLE_RATE


def _timed(line: Line, until: float) -> Iterator[tuple[float, tuple[int, ...], float]]:
    start = 0.0
    for pitches, beats in cycle(line):
        if start >= until:
            return
        yield start, pitches, beats
        start += beats


def _notes(
    tune: Tune, players: Arrangement, until: float
) -> Iterator[tuple[float, str, int, float, float]]:
    """Each note's first beat, player, pitch, beats (none for a drum) and gain; the melody last."""
    for start, chord, beats in _timed(tune.chords, until):
        first = round(2 * (start % tune.beats_per_bar))
        halves = slice(first, first + round(2 * beats))
        for player, pattern, lowest, gain in (
            (players.backing, players.pattern, 50, 0.08),
            ("bass", players.bass, 33, 0.13),
        ):
            voiced = [lowest + (chord[0] - lowest) % 12 + pitch - chord[0] for pitch in chord]
            restruck = re.sub("^-", pattern[0], pattern[halves])
            for stroke in re.finditer(r"([x\d])-*", restruck):
                pitches = voiced[:3] if stroke[1] == "x" else [voiced[int(stroke[1])]]
                for pitch in pitches:
                    at = start + stroke.start() / 2
                    yield at, player, pitch, len(stroke[0]) / 2, gain / len(pitches) ** 0.5
        for stroke in re.finditer("[ksh]", players.drums[halves]):
            yield start + stroke.start() / 2, stroke[0], 0, 0, 0.16
    if players.lead:
        for start, (pitch,), beats in _timed(tune.melody, until):
            yield start, players.lead, pitch, 0.94 * beats, 0.16


def _note(player: str, pitch: float, seconds: float) -> Samples:
    instrument, hertz = INSTRUMENTS[player], 440 * 2 ** ((pitch - 69) / 12)
    time = np.arange((seconds + RELEASE_SECONDS) * SAMPLE_RATE, dtype=np.float32) / SAMPLE_RATE
    waver = 35  # radians a second
    phase = 2 * np.pi * hertz * (time + instrument.vibrato * 0.058 / waver * np.sin(waver * time))
    fading = np.exp(-0.3 * instrument.decay * time)
    sound = np.zeros_like(time)
    for number, amplitude in reversed(list(enumerate(instrument.partials, 1))):
        audible = amplitude * (number * hertz < SAMPLE_RATE / 2)
        sound = fading * (sound + audible * np.sin(number * phase))
    edges = np.minimum(time / instrument.attack, time[::-1] / RELEASE_SECONDS)
    return np.asarray(sound * fading**2 * np.minimum(edges, 1), np.float32)


@cache
def _drum(name: str) -> Samples:
    time = np.arange(SAMPLE_RATE // 4) / SAMPLE_RATE
    noise = np.random.default_rng(0).uniform(-1, 1, len(time))
    sounds = {
        "k": 1.3 * np.sin(14 * np.log1p(70 * time)) * np.exp(-25 * time),
        "s": (0.7 * noise + 0.4 * np.sin(1200 * time)) * np.exp(-28 * time),
        "h": 0.2 * np.diff(noise, prepend=0) * np.exp(-70 * time),
    }
    return np.asarray(sounds[name], np.float32)
