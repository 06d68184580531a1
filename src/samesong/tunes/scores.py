"""Melodies with their chords: five in the public domain, and any number of invented ones."""

import re
from dataclasses import dataclass

import numpy as np

_LETTERS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}

Line = tuple[tuple[tuple[int, ...], float], ...]  # MIDI pitches that sound together, and beats


@dataclass(frozen=True)
class Tune:
    """A melody and its chords (root first), both of the same number of whole bars."""

    melody: Line
    chords: Line
    beats_per_bar: int
    beats_per_minute: float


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
