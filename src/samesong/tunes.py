"""A small synthesiser that plays public-domain and invented tunes, for the demo and for tests."""

import re
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 22_050
RELEASE_SECONDS = 0.06
_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}

Line = tuple[tuple[tuple[int, ...], float], ...]  # MIDI pitches that sound together, and beats
Samples = NDArray[np.float32]


@dataclass(frozen=True)
class Tune:
    """A melody and its chords (root first), both of the same number of whole bars."""

    melody: Line
    chords: Line
    beats_per_bar: int
    beats_per_minute: float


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


def _written(text: str) -> Line:
    """Read notes (`F#4:1.5`) or chords (`Am:2`, `G7`). A length, in beats, holds until the next."""
    line, beats = [], 1.0
    for letter, accidental, kind, length in re.findall(r"([A-G])([#b]?)(\w?):?([\d.]*)", text):
        root = _LETTERS[letter] + {"": 0, "#": 1, "b": -1}[accidental]
        above = {"": (0, 4, 7, 12), "m": (0, 3, 7, 12), "7": (0, 4, 7, 10)}.get(kind)
        beats = float(length or beats)
        line.append((tuple(root + step for step in above or [12 * int(kind) + 12]), beats))
    return tuple(line)


_JOY = "E5:1 E5 F5 G5  G5 F5 E5 D5  C5 C5 D5 E5 "
_SLEEVES = "D5:2 B4:1  G4:1.5 A4:.5 B4:1 "
_SLEEVES_OPEN = _SLEEVES + "C5:2 A4:1  A4:1.5 G#4:.5 A4:1  B4:2 G#4:1 "
_SLEEVES_SHUT = _SLEEVES + "C5:1.5 B4:.5 A4:1  G#4:1.5 F#4:.5 G#4:1  A4:3 "
_GRACE = "G4:2 B4:.5 G4  B4:2 A4:1 "
_SYNE = "C5:1.5 A4:.5 A4:1 F4  G4:1.5 F4:.5 G4:1 "
_SYNE_SHUT = _SYNE + "A4:.5 G4  F4:1.5 D4:.5 D4:1 C4  F4:3 "
# A tune that starts on an upbeat has it at the end, where it leads into the next verse.
_SCORES = {
    "amazing-grace": (
        f"{_GRACE} G4:2 E4:1  D4:2 D4:1 {_GRACE} D5:5 B4:1  D5:1.5 B4:.5 D5 B4  G4:2 D4:1"
        f" E4:1.5 G4:.5 G4 E4  D4:2 D4:1 {_GRACE} G4:5 D4:1",
        "G:3 G7 C G  G Em D D7  G G7 C G  Em D G G", 3, 100,
    ),
    "auld-lang-syne": (
        f"F4:1.5 E4:.5 F4:1 A4  G4:1.5 F4:.5 G4:1 A4  F4:1.5 F4:.5 A4:1 C5  D5:3 D5:1 {_SYNE_SHUT}"
        f" D5:1 {_SYNE} D5  C5:1.5 A4:.5 A4:1 C5  D5:3 F5:1 {_SYNE_SHUT} C4:1",
        "F:4 C F Bb  F C Dm:2 Bb:1 C F:4 " * 2, 4, 100,
    ),
    "greensleeves": (
        f"C5:2 D5:1  E5:1.5 F5:.5 E5:1 {_SLEEVES_OPEN} E4:2 A4:1"
        f" C5:2 D5:1  E5:1.5 F5:.5 E5:1 {_SLEEVES_SHUT} A4:3"
        f" G5:3  G5:1.5 F#5:.5 E5:1 {_SLEEVES_OPEN} E4:3"
        f" G5:3  G5:1.5 F#5:.5 E5:1 {_SLEEVES_SHUT} A4:2 A4:1",
        "Am:3 C G Em Am F E E  Am C G Em Am E Am Am  C C G Em Am F E E  C C G Em Am E Am Am",
        3, 140,
    ),
    "korobeiniki": (
        "E5:1 B4:.5 C5 D5:1 C5:.5 B4  A4:1 A4:.5 C5 E5:1 D5:.5 C5  B4:1.5 C5:.5 D5:1 E5  C5 A4 A4:2"
        " D5:1.5 F5:.5 A5:1 G5:.5 F5  E5:1.5 C5:.5 E5:1 D5:.5 C5  B4:1 B4:.5 C5 D5:1 E5 C5 A4 A4:2",
        "E:4 Am E7 Am  Dm C E7 Am", 4, 112,
    ),
    "ode-to-joy": (
        f"{_JOY} E5:1.5 D5:.5 D5:2 {_JOY} D5:1.5 C5:.5 C5:2  D5:1 D5 E5 C5  D5 E5:.5 F5 E5:1 C5"
        f" D5 E5:.5 F5 E5:1 D5  C5 D5 G4:2 {_JOY} D5:1.5 C5:.5 C5:2",
        "C:4 G C G  C G C G:2 C  G C G C G E7 Am:1 D G:2  C:4 G C G:2 C", 4, 112,
    ),
}  # fmt: skip
TUNES = {
    name: Tune(_written(melody), _written(chords), bar, pace)
    for name, (melody, chords, bar, pace) in _SCORES.items()
}


def invent(seed: int) -> Tune:
    """A random tune of 32 bars. Different seeds give unrelated tunes."""
    random = np.random.default_rng(seed)
    bar, key = int(random.choice([3, 4, 4])), int(random.integers(12))
    scale = [key + 12 * octave + step for octave in range(9) for step in (0, 2, 4, 5, 7, 9, 11)]
    melody: list[tuple[tuple[int, ...], float]] = []
    chords: list[tuple[tuple[int, ...], float]] = []
    root, degree = 0, 35
    for _ in range(32):
        root = (root + int(random.integers(1, 6))) % 6
        chords.append((tuple(scale[root + step] for step in (0, 2, 4, 7)), bar))
        degree = 33 + (root + 2 * int(random.integers(3)) + 2) % 7  # a bar opens on a chord note
        left = float(bar)
        while left:
            beats = min(left, float(random.choice([0.5, 0.5, 1, 1, 1.5, 2])))
            melody.append(((scale[degree],), beats))
            degree = int(np.clip(degree + random.choice([-2, -1, -1, 1, 1, 2]), 31, 42))
            left -= beats
    return Tune(tuple(melody), tuple(chords), bar, float(random.uniform(88, 136)))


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


def write_wav(path: Path, samples: Samples, sample_rate: int) -> Path:
    """Save mono samples between −1 and 1 as a 16-bit WAV file."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).round().astype("<i2").tobytes())
    return path


def write_demo(folder: Path) -> list[Path]:
    """Write versions of four tunes, and one tune alone, as `TUNE (ARRANGEMENT).wav`."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for tune, arrangement, semitones, tempo, seconds in (
        ("amazing-grace", "chapel", 0, 0.9, 58),
        ("amazing-grace", "ballad", 5, 1.05, 52),
        ("auld-lang-syne", "ballad", 2, 1.0, 46),
        ("greensleeves", "ballad", 0, 0.9, 54),
        ("greensleeves", "band", -3, 1.1, 48),
        ("greensleeves", "chapel", 2, 1.0, 50),
        ("korobeiniki", "dance", 0, 1.2, 44),
        ("korobeiniki", "chapel", -4, 1.0, 52),
        ("ode-to-joy", "chapel", -5, 1.0, 54),
        ("ode-to-joy", "band", -3, 1.12, 48),
    ):
        sound = perform(
            tune, semitones=semitones, tempo=tempo, arrangement=arrangement, seconds=seconds
        )
        paths.append(write_wav(folder / f"{tune} ({arrangement}).wav", *sound))
    return paths
