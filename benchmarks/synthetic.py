"""Synthetic tracks: the descriptors of invented songs, made with no audio and from no recording.

A song is a few sections, each a loop of common chords under a melody, repeated in some order. Its
descriptors hear those notes through noise. The constants were set so that these tracks are as
easily mistaken for real recordings as other real recordings are: `shortlist.py` shows the tails.
A pair such as `SECONDS` is a median and the deviation of the logarithm.
"""

import numpy as np

from samesong.descriptors import Chromagram, Track
from samesong.descriptors.track import FINGERPRINT_BANDS, FINGERPRINT_SECONDS

STEP = 0.231875  # seconds, as in the real descriptors
SECONDS = 230.0, 0.3
BAR_SECONDS = 2.2, 0.3
BAR = 8  # slots, which are half beats
SECTION = 8 * BAR
MOST_SECTIONS = 4
LOOP_BARS = 2, 2, 4, 4, 4, 8  # after which a section's chords repeat
CHORD_SLOTS = (4, 4, 8), (4, 8, 8, 8), (8,), (8, 8, 16), (8, 16, 16)  # at each pace
NOTE_SLOTS = 1, 1, 1, 2, 2, 2, 3, 4, 6, 12
LEAPS = -2, -1, -1, -1, 0, 0, 0, 1, 1, 1, 2  # of the melody, in degrees of the scale
CHORD_NOTES = 0.4  # of the melody, which are moved to the nearest note of their chord
RESTS = 0.6  # the most of the time in which a melody is silent
WALKING = 0.5  # the most of its beats on which a bass leaves the root

# The scale, and each chord's root, third and share of the time.
MAJOR = (
    (0, 2, 4, 5, 7, 9, 11),
    (0, 5, 7, 9, 2, 4, 10, 2, 5, 4, 8),
    (4, 4, 4, 3, 3, 3, 4, 4, 3, 4, 4),
    (9, 5, 4.5, 2, 1.5, 1, 1, 0.4, 0.3, 0.3, 0.3),
)
MINOR = (
    (0, 2, 3, 5, 7, 8, 10),
    (0, 10, 8, 3, 5, 7, 7, 5),
    (3, 4, 4, 4, 3, 4, 3, 4),
    (9, 3.5, 3, 2.5, 2.5, 1.5, 1, 1),
)
MINOR_SHARE = 0.2
TASTE = 2.5  # how closely a song keeps to those shares, as a Dirichlet's concentration
SECTION_TASTE = 20  # and a section to its song's

# How strongly each descriptor hears the chord, melody, bass, other notes of the key, and noise.
HEARING = {
    "hpcp": (0.35, 1.5, 0.89, 0.42, 0.23),
    "melody": (0.13, 1.6, 0.01, 0.19, 0.19),
    "bass": (0.31, 0.0, 1.66, 0.01, 0.16),
}
# What it hears beside a note: the semitones next to it, the major third, the fifth and the fourth.
LEAKS = {
    "hpcp": (0.05, 0.03, 0.12, 0.04),
    "melody": (0.14, 0.0, 0.06, 0.06),
    "bass": (0.18, 0.01, 0.0, 0.09),
}
BALANCE, COLOUR = 0.4, 0.6  # how tracks differ in those two, as deviations of the logarithm
NOISINESS = 1.1, 0.4

NOTE = np.eye(12, dtype="f4")
INTERVALS = (np.arange(12) - np.arange(12)[:, None]) % 12
BURSTS = np.random.default_rng(0).gamma(0.3, size=(1 << 16, 12)).astype("f4")
NOISE = sum(np.roll(BURSTS, lag, 0) * level for lag, level in enumerate((1.5, 0.3, 0.2, 0.2)))


def track(seed):
    random = np.random.default_rng([seed, 1])
    seconds = around(random, *SECONDS)
    steps = int(seconds / STEP)
    scale, roots, thirds, shares = map(np.array, MINOR if random.random() < MINOR_SHARE else MAJOR)
    shares = random.dirichlet(shares * TASTE)
    count = random.integers(MOST_SECTIONS) + 1
    sections = [section(random, scale, roots, thirds, shares) for _ in range(count)]
    slots = (np.arange(steps) * STEP * BAR / around(random, *BAR_SECONDS)).astype(int)
    form = random.integers(0, count, slots[-1] // SECTION + 1)
    key = random.integers(12)
    root, third, melody, bass = (np.hstack([sections[s] for s in form])[:, slots] + key) % 12
    sung = (random.random(steps) >= RESTS * random.random())[slots // 4, None]
    chord = NOTE[root] + 0.8 * NOTE[third] + NOTE[(root + 7) % 12]
    descriptors = hear(random, (chord, NOTE[melody] * sung, NOTE[bass]), (scale + key) % 12)
    sound = random.bytes(int(seconds / FINGERPRINT_SECONDS) * FINGERPRINT_BANDS)
    fingerprint = np.frombuffer(sound, "u1").reshape(-1, FINGERPRINT_BANDS) | 192
    return Track(descriptors, seconds, fingerprint=fingerprint)


def around(random, median, deviation):
    return float(median * np.exp(deviation * np.clip(random.normal(), -2.5, 2.5)))


def section(random, scale, roots, thirds, shares):
    """The root, third, melody and bass in each slot."""
    slots = np.arange(SECTION)

    def drawn(choices):
        return np.take(choices, random.integers(0, len(choices), SECTION))

    def held(lengths, loop):
        """The number of the note in each slot."""
        return slots.repeat(drawn(lengths))[slots % loop]

    loop = BAR * drawn(LOOP_BARS)[0]
    edges = np.cumsum(random.gamma(shares * SECTION_TASTE + 0.01))
    pace = CHORD_SLOTS[random.integers(len(CHORD_SLOTS))]
    chords = edges.searchsorted(random.random(SECTION) * edges[-1])[held(pace, loop)]
    root, third = roots[chords], roots[chords] + thirds[chords]
    notes = held(NOTE_SLOTS, max(loop, 4 * BAR))
    tune = scale[(random.integers(7) + np.cumsum(drawn(LEAPS))) % 7][notes]
    gaps = (np.array([root, third, root + 7]) - tune + 6) % 12 - 6
    melody = (
        tune + gaps[np.abs(gaps).argmin(0), slots] * (random.random(SECTION) < CHORD_NOTES)[notes]
    )
    walking = (random.random(SECTION) < WALKING * random.random())[slots // 2]
    return np.array([root, third, melody, np.where(walking, drawn(scale)[slots // 2], root)])


def hear(random, voices, scale):
    steps, noisiness = len(voices[0]), around(random, *NOISINESS)

    def noise():
        return NOISE[random.integers(len(NOISE) - steps) :][:steps] * noisiness

    voices, descriptors = (*voices, noise() * NOTE[scale].sum(axis=0)), {}
    for name, weights in HEARING.items():
        semitone, major, fifth, fourth = LEAKS[name] * np.exp(COLOUR * random.normal(size=4))
        heard = np.float32([1, semitone, 0, 0, major, fourth, 0, fifth, 0, 0, 0, semitone])
        levels = np.float32(weights * np.exp(BALANCE * random.normal(size=5)))
        mix = sum(level * voice for level, voice in zip(levels, (*voices, noise()), strict=True))
        values = mix @ heard[INTERVALS]
        descriptors[name] = Chromagram((values * (255 / values.max())).astype("u1"), STEP)
    return descriptors
