"""Inputs of any size for timing: audio files of invented tunes, and libraries that hold them.

Each is made when it is first asked for, and kept in a folder.
"""

import shutil
from dataclasses import replace

import av
import numpy as np
import synthetic

import samesong
from samesong import tunes
from samesong.compute import Compute
from samesong.library.cache import neighbour_cache, neighbour_lists
from samesong.library.cache.matcher import Matcher
from samesong.library.cache.memory import Memory
from samesong.library.store import database
from samesong.library.store.recordings import StoredTracks
from samesong.lyrics.words import GRAM, MEAN_WEIGHT, Words
from samesong.matching.candidates import budget
from samesong.matching.scoring.model import default_model

SEED = 7_000_000  # of the first tune and the first synthetic track: no test or fit has seen them
SONG_SECONDS = 240
SONGS = 2  # that are both in every library and in the audio files
CODECS = {"mp3": "libmp3lame", "flac": "flac", "m4a": "aac"}
RATE, BIT_RATE = 44_100, 192_000
HISS = 0.002  # fills the bands that the tunes leave empty, as a microphone does
COVER_SHARE = 0.1  # of a library's tracks, which are given a score that links them in pairs
GRAMS, PHRASES = 450, 100_000  # n-grams in a song and in all: one pair in sixty gains by chance


class Workload:
    def __init__(self, folder):
        self.folder = folder.absolute()

    def audio(self, seconds, suffix="mp3", arrangement="band", first=0):
        """Songs one after another, from the one numbered `first`."""

        def make(path):
            starts = enumerate(range(0, seconds, SONG_SECONDS), first)
            songs = [perform(n, arrangement, min(SONG_SECONDS, seconds - at)) for n, at in starts]
            encode(np.concatenate(songs), path)

        return self._kept(f"{arrangement}-{first}-{seconds}.{suffix}", make)

    def clips(self, count):
        """A folder of different ten-second files."""

        def make(folder):
            folder.mkdir()
            for number in range(count):
                shutil.copy(self.audio(10, first=100 + number), folder)

        return self._kept(f"clips-{count}", make)

    def music(self, count):
        """The folder of a library's files. They are placeholders, which a rescan never decodes."""
        return self.folder / f"music-{count}"

    def file(self, count, number):
        return self.music(count) / f"artist {number // 50}/album {number // 10}/track {number}.mp3"

    def library(self, count, lyrics=False):
        """Other arrangements of the first songs, among synthetic tracks."""

        def entry(number):
            if not (path := self.file(count, number)).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(path.name)
            if number < SONGS:
                song = perform(number, "ballad", SONG_SECONDS)
                track = samesong.describe((song, tunes.SAMPLE_RATE))
            else:
                track = synthetic.track(SEED + number)
            tags = {"artist": f"Artist {number // 50}", "title": f"Song {number}"}
            return path, replace(track, tags=tags, words=invent_words(number) if lyrics else None)

        def make(folder):
            samesong.Library(folder).add_tracks(map(entry, range(count)))

        return self._kept(f"library-{count}{'-lyrics' * lyrics}", make)

    def _kept(self, name, make):
        path, drafts = self.folder / name, self.folder / "drafts"
        if not path.exists():
            drafts.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(drafts / name, ignore_errors=True)
            make(drafts / name)
            (drafts / name).rename(path)
        return path


def perform(number, arrangement, seconds):
    return tunes.perform(tunes.invent(SEED + number), arrangement=arrangement, seconds=seconds)[0]


def encode(samples, path):
    """As 44.1 kHz stereo, with one channel a little behind the other."""
    random, resampler = np.random.default_rng(0), av.AudioResampler("fltp", "stereo", RATE)
    channels = np.stack([samples, np.roll(samples, 40)])
    with av.open(path, "w") as file:
        codec = CODECS[path.suffix[1:]]
        coding = {"abr": "1"} if codec == "libmp3lame" else {}  # see tests/sounds.py for why ABR
        stream = file.add_stream(codec, RATE, coding, layout="stereo", bit_rate=BIT_RATE)
        for block in np.array_split(channels, len(samples) // tunes.SAMPLE_RATE, axis=1):
            frame = av.AudioFrame.from_ndarray(block.copy(), "fltp", "stereo")
            frame.sample_rate = tunes.SAMPLE_RATE
            for sound in map(av.AudioFrame.to_ndarray, resampler.resample(frame)):
                sound += HISS * random.standard_normal(sound.shape, np.float32)
                frame = av.AudioFrame.from_ndarray(sound, "fltp", "stereo")
                frame.sample_rate = RATE
                file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


def invent_words(number):
    random = np.random.default_rng(number)
    hashes = np.unique(random.integers(PHRASES, size=GRAMS))
    weights = MEAN_WEIGHT + hashes % 15 - 7
    return Words(np.array(list(zip(hashes, weights, 0 * hashes, strict=True)), GRAM))


def plant_scores(folder):
    """Store scores as a first `groups` would, which takes an hour on the largest library."""
    with database.opened(folder) as db:
        digests = np.array(StoredTracks(db).digests)
        count, random = len(digests), np.random.default_rng(0)
        lists = neighbour_lists.Lists(db, None, digests, budget.grouping_share(count))
        rows = np.arange(count)
        steps = range(1, min(round(lists.share * count), count) // 2 + 1)
        pairs = np.vstack([np.column_stack([rows, (rows + step) % count]) for step in steps])
        pairs = pairs[np.unique(np.sort(pairs) @ (count, 1), return_index=True)[1]]
        scores = random.normal(size=len(pairs)).astype("f4")
        covers = (pairs[:, 1] == pairs[:, 0] + 1) & (pairs[:, 0] % round(2 / COVER_SHARE) == 0)
        scores[covers] = 12
        lists.merge(pairs, scores)
        lists.reached[:] = lists.turns + 1
        matcher = Matcher(default_model(), Compute(), Memory(folder))
        neighbour_cache._restart(db, neighbour_cache.WHOLE_LIBRARY, matcher, lists)


def decide(library, count):
    """Confirm and reject so many pairs by turns, no track being in more than one."""
    ids = [entry.id for entry in library.tracks(offset=SONGS, limit=2 * count)]
    pairs = enumerate(zip(ids[::2], ids[1::2], strict=True))
    with database.opened(library.folder) as db, database.transaction(db):
        rows = [(*sorted(pair), number % 2 == 0) for number, pair in pairs]
        db.executemany("REPLACE INTO decisions VALUES (?, ?, ?)", rows)


def variations(track, count):
    """The same descriptors as so many recordings, told apart by a hair of their duration."""
    return (replace(track, duration=track.duration + 1e-6 * n) for n in range(1, count + 1))
