"""The descriptors of random songs, for tests that need more tracks than they can analyse."""

import numpy as np

from samesong.descriptors import DEFAULT_DESCRIPTORS, Chromagram, Track

STEP = 0.25


def song(number, *, take=0, semitones=0, tempo=1.0, scale=None):
    """Two minutes of notes from a scale, by default its own. Takes differ in their noise."""
    notes, noise = np.random.default_rng(number), np.random.default_rng([number, take])
    beats = (np.arange(int(120 / STEP / tempo)) * STEP * tempo).astype(int)
    scale, descriptors = np.array(scale or notes.permutation(12)[:7]), {}
    for name, length in zip(DEFAULT_DESCRIPTORS, (2, 1, 2), strict=True):
        pitches = scale[notes.choice([0, 0, 0, 1, 2, 2, 3, 4, 4, 5, 6], 120)][beats // length]
        values = 150 * np.eye(12)[(pitches + semitones) % 12] + 100 * noise.random((len(beats), 12))
        descriptors[name] = Chromagram(values.astype(np.uint8), STEP)
    return Track(descriptors, len(beats) * STEP)


def joined(tracks):
    values = {
        name: np.vstack([track.descriptors[name].values for track in tracks])
        for name in DEFAULT_DESCRIPTORS
    }
    descriptors = {name: Chromagram(steps, STEP) for name, steps in values.items()}
    return Track(descriptors, sum(track.duration for track in tracks))
