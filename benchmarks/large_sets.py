"""The two large labelled sets, as tracks.

SHS100K-TEST is chroma of real recordings, labelled by Xu, Chen and Yang from SecondHandSongs. The
Songbook is performances of MIDI files from Colin Raffel's Lakh MIDI Dataset (CC BY 4.0).
"""

import csv
import os
import pickle
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from pathlib import Path

import numpy as np

import samesong
from samesong.descriptors import FRAME_SECONDS, Chromagram, Track
from samesong.evaluation import read_dataset
from samesong.matching.candidates import sketches

DATA = Path(os.environ.get("SAMESONG_DATA", Path(__file__).parents[2] / "shared" / "data"))
CHUNK = 200  # performances in each file of the cache


@dataclass(frozen=True)
class Labelled:
    """`works` numbers each track's work. Settings may be chosen on the tracks that are `seen`."""

    tracks: list
    works: np.ndarray
    seen: np.ndarray

    def __len__(self):
        return len(self.tracks)

    def __add__(self, other):
        arrays = (np.r_[self.works, other.works], np.r_[self.seen, other.seen])
        return Labelled(self.tracks + other.tracks, *arrays)

    def only(self, rows):
        return Labelled([self.tracks[row] for row in rows], self.works[rows], self.seen[rows])


def shs100k():
    """Settings are chosen on the works with even numbers."""
    arrays = np.load(DATA / "shs100k" / "hpcp.npz")
    tracks = [
        Track({"hpcp": Chromagram(frames, FRAME_SECONDS)}, len(frames) * FRAME_SECONDS)
        for frames in np.split(arrays["frames"], np.cumsum(arrays["lengths"])[:-1])
    ]
    return Labelled(tracks, arrays["work"], arrays["work"] % 2 == 0)


def songbook(cache, take=0, split=None):
    """Performed and analysed once, which takes 15 minutes on two cores, and kept in `cache`.

    Each `take` is another performance of every file, or of every file of one `split`.
    """
    folder = cache / f"{split or 'all'}-{take}"
    folder.mkdir(parents=True, exist_ok=True)
    songs = _songs()
    count = sum(split in (None, song["split"]) for song in songs)
    files = [folder / f"{first:05}.pickle" for first in range(0, count, CHUNK)]
    if missing := [file for file in files if not file.exists()]:
        perform = partial(_perform, take, split)
        perform(missing[0])  # alone, since the first use records the performer's bank of notes
        with ProcessPoolExecutor() as pool:
            list(pool.map(perform, missing[1:]))
    rows = [row for file in files for row in pickle.loads(file.read_bytes())]
    works, splits, _, tracks = zip(*rows, strict=True)
    numbers = np.unique([song["work"] for song in songs]).searchsorted(works)
    return Labelled(list(tracks), numbers, np.array(splits) == "train")


def covers50():
    """The two files of each of Covers50's works, in order of the work's name."""
    by_work = {}
    for entry in read_dataset(DATA / "covers80").entries:
        by_work.setdefault(entry.files[0].parent.name.lower(), []).append(entry.files[0])
    return dict(sorted(by_work.items()))


def without_titles(songs, titles):
    """The Songbook's `songs`, less those with about these titles. It has many of Covers50's."""
    names = np.unique([song["work"] for song in _songs()]).tolist()
    keys = (re.sub("[^a-z0-9]", "", title.lower()) for title in set(titles))
    alike = [names.index(name) for key in keys for name in get_close_matches(key, names, 3, 0.85)]
    return songs.only(np.flatnonzero(~np.isin(songs.works, alike)))


def _songs():
    with (DATA / "songbook" / "songs.csv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def coarse_triangle(tracks, compute, rows=256):
    """The coarse score of each track with each earlier one, in the lower half of a square."""
    drawn, scores = list(map(sketches.sketch, tracks)), np.zeros((len(tracks),) * 2, "f4")
    for first in range(0, len(tracks), rows):
        last = first + rows
        scores[first:last, :last] = sketches.coarse_scores(
            tracks[first:last], drawn[:last], compute
        )
    return scores


def _perform(take, split, file):
    sys.path.append(str(DATA.parent / "tools"))
    import songbook as performer

    def described(song):
        sound = performer.perform(song.midi, take), performer.RATE
        return samesong.describe(sound, compute=samesong.Compute(threads=1))

    songs = performer.songs(split)[int(file.stem) :][:CHUNK]
    rows = [(song.work, song.split, song.midi.name, described(song)) for song in songs]
    file.with_suffix(".part").write_bytes(pickle.dumps(rows))
    file.with_suffix(".part").rename(file)
