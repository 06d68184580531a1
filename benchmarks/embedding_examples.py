"""Training examples for the embedding: passages that are the same music, made to sound unalike.

Two performances of a MIDI file, or of two files of one song, are aligned by samesong itself. Real
covers differ far more than those do, so each is then rearranged in its descriptors.
"""

import pickle
from itertools import combinations
from typing import NamedTuple

import numpy as np

from samesong.alignment import Sequences, best_path, recurrence_plot
from samesong.compute import Compute
from samesong.descriptors import DEFAULT_DESCRIPTORS, FRAME_SECONDS, Chromagram, Track
from samesong.matching.candidates.embedding import WINDOW_FRAMES, lowered, network_input
from samesong.matching.features import descriptor_sets
from samesong.matching.features.extractor import Extractor
from samesong.matching.scoring.model import default_model
from samesong.matching.tracks.segments import Segment, cut

LEAST_SCORE = 3.0  # of a pair whose alignment is trusted
LEAST_SECONDS = 30.0  # of its path
PAIRS_AT_ONCE = 200

TEMPO, RUBATO = 0.1, 0.1  # deviations of the logarithm of the pace: overall, and at most locally
PHRASING = 1.5  # the most that the melody's timing deviates from the band's, in steps
ALONE = 0.55  # the share of the pairs that have one chroma alone, as from another tool
OTHER_SET = 0.05  # the share of the performances that have some other set of descriptors
# Such chroma is often sampled and not averaged: that share of it, and the most noise that it gains.
SAMPLED, GRAIN = 0.7, 0.6
STRENGTH = 0.4  # scales the highest level of each kind of interference
CLIP_SECONDS = 10, 36
SUBSTITUTES = (3, -3, 4, -4, 5, 7)  # semitones from a bass note to one that may replace it


class Aligned(NamedTuple):
    """Two performances by number, and `(cells, 2)` seconds at which they play the same music.

    The first lies `shift` semitones above the second.
    """

    performances: tuple[int, int]
    seconds: np.ndarray
    shift: int


class Example(NamedTuple):
    """The network's input for two performances in one key, and `(cells, 2)` matching frames."""

    work: int
    inputs: list
    frames: np.ndarray


def aligned_pairs(songs, file):
    """Every pair of performances of one work that aligns well. They are kept in `file`."""
    if not file.exists():
        rows = np.split(np.argsort(songs.works), np.cumsum(np.bincount(songs.works)))
        pairs = np.array([pair for some in rows for pair in combinations(some, 2)])
        parts = np.array_split(pairs, len(pairs) // PAIRS_AT_ONCE)
        file.write_bytes(pickle.dumps([one for part in parts for one in _align(songs, part)]))
    return [Aligned(*one) for one in pickle.loads(file.read_bytes())]


def _align(songs, pairs):
    rows, places = np.unique(pairs, return_inverse=True)
    model, parts = default_model(), [Segment(songs.tracks[row], 0) for row in rows]
    settings, plot_settings = model.features, model.features.plot_settings
    extractor = Extractor(settings, descriptor_sets.ALL, parts, Compute(threads=1))
    features = extractor.extract(places, lambda some: np.zeros(len(some), bool))
    for row in np.flatnonzero(model.scores(features) >= LEAST_SCORE):
        stretches = np.take(settings.search.stretches, features.stretches[row])
        tracks = (songs.tracks[number] for number in pairs[row])
        packed = Sequences.pack(map(settings.plot_view.frames, tracks, stretches), plot_settings)
        path = best_path(recurrence_plot(packed, 0, 1, int(features.shift[row])), plot_settings)
        seconds = (path.cells[::3] + plot_settings.window / 2) * settings.plot_view.seconds
        seconds = (seconds * stretches).astype("f4")
        if len(seconds) and np.ptp(seconds, axis=0).min() >= LEAST_SECONDS:
            yield tuple(pairs[row].tolist()), seconds, int(features.shift[row])


def example(songs, pair, random, is_clip):
    """If it `is_clip`, the first performance is cut down to one passage before anything else."""
    is_alone, tracks, places = random.random() < ALONE, [], []
    for number, seconds in zip(pair.performances, pair.seconds.T, strict=True):
        other = songs.tracks[random.integers(len(songs))]
        track, times = rearranged(songs.tracks[number], other, is_alone, random)
        tracks.append(track)
        places.append(times.searchsorted(seconds) * track.duration / len(times))
    frames = (np.column_stack(places) / FRAME_SECONDS).astype(int)
    if is_clip:
        cell, half = random.integers(len(frames)), random.uniform(*CLIP_SECONDS) / 2
        tracks[0] = cut(tracks[0], places[0][cell] - half, places[0][cell] + half).track
        frames = np.array([[WINDOW_FRAMES // 2, frames[cell, 1]]])
    first, second = map(network_input, tracks)
    return Example(songs.works[pair.performances[0]], [first, lowered(second, -pair.shift)], frames)


def rearranged(track, other, is_alone, random):
    """The track with a new pace, balance and bass line, and with noise and parts of `other`.

    With it comes the time in the original of each of its steps.
    """
    step, length = track.descriptors["hpcp"].step, len(track.descriptors["hpcp"].values)

    def drift(every, count, columns=()):
        """Normal deviates that change every so many steps."""
        drawn = random.standard_normal((count // every + 2, *columns), "f4")
        return drawn.repeat(every, axis=0)[random.integers(every) :][:count]

    pace = TEMPO * random.normal() + random.uniform(0, RUBATO) * drift(20, 2 * length)
    rows = np.cumsum(np.exp(pace))
    rows = rows[rows < length]
    sung = rows + random.uniform(0, PHRASING) * drift(6, len(rows))
    voices = _energies(track, (rows, sung, rows), "clip")
    count, harmony = len(rows), voices[0].mean(axis=0)

    changed = drift(8, count) > random.uniform(0.3, 3)
    voices[2, changed] = np.roll(voices[2, changed], random.choice(SUBSTITUTES), axis=1)

    # The other song is put in this one's key, as other parts of one arrangement would be.
    beside = _energies(other, [random.integers(length) - np.arange(count)] * 3, "wrap")
    theirs = beside[0].mean(axis=0)
    beside = np.roll(beside, max(range(12), key=lambda s: harmony @ np.roll(theirs, s)), axis=2)
    passing = np.exp(1.2 * drift(2, count, (12,))) * harmony**2 / (harmony**2).mean() / 2
    noise = np.exp(drift(1, count, (12,))) / 1.6
    sources = np.concatenate([voices, beside, passing[None], noise[None]])

    # Each descriptor hears each source at a level that differs from track to track, and in time.
    levels = np.hstack([np.eye(3) + 0.08, 0.25 * np.eye(3), np.full((3, 2), 0.25)])
    if is_alone:
        levels = np.array([[1, 0.5, 0.5, 0.2, 0.1, 0.1, 0.3, 0.2]])
    levels[:, 3:] *= random.uniform(0, STRENGTH)
    levels = levels * np.exp(random.normal(0, 0.9, levels.shape))
    swells = np.exp(0.5 * drift(40, count, (8,)) + 0.4 * drift(4, count, (8,)))
    mixed = np.einsum("ds,stp->dtp", levels.astype("f4"), sources * swells.T[..., None])
    smear = random.uniform(0, 0.3) ** 2 * (np.eye(12, k=1) + np.eye(12, k=-11))
    hearing = (np.eye(12) + smear + smear.T) * np.exp(random.normal(0, 0.2, 12))
    mixed = (mixed @ hearing.astype("f4")) ** (random.uniform(0.5, 1.6) if is_alone else 0.5)
    if is_alone and random.random() < SAMPLED:
        mixed = mixed[:, ::2] * np.exp(random.uniform(0, GRAIN) * drift(1, count, (12,))[::2])
        mixed = mixed.repeat(2, axis=1)[:, :count]
    mixed = (255 * mixed / (mixed.max(axis=2, keepdims=True) + 1e-9)).astype("u1")

    names = DEFAULT_DESCRIPTORS[:1] if is_alone else DEFAULT_DESCRIPTORS
    if not is_alone and random.random() < OTHER_SET:
        names = descriptor_sets.names_of(random.integers(1, descriptor_sets.ALL))
    grams = {n: Chromagram(mixed[DEFAULT_DESCRIPTORS.index(n)], step) for n in names}
    return Track(grams, count * step), rows * step


def _energies(track, rows, mode):
    """`(3, steps, 12)`: the squares of these rows of each descriptor, with a mean of 1."""
    taken = [
        track.descriptors[name].values.take(some.astype(int), axis=0, mode=mode)
        for name, some in zip(DEFAULT_DESCRIPTORS, rows, strict=True)
    ]
    energies = np.square(taken, dtype="f4")
    return energies / (energies.mean(axis=(1, 2), keepdims=True) + np.float32(1e-3))
