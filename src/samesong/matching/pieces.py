"""Parts of a track. A long recording changes key and song, so it is compared piece by piece."""

import math
from dataclasses import dataclass

import numpy as np

from samesong.descriptors import Chromagram, Track

LONGEST_WHOLE = 600.0  # seconds; nearly every single song is shorter
PIECE_SECONDS = 360.0  # pieces overlap by half, so any three minutes lie within one


@dataclass(frozen=True)
class Piece:
    """The part of a recording that begins at its second `start`."""

    track: Track
    start: float


def cut(track: Track, start: float, end: float) -> Piece:
    """The descriptors between two seconds, to the nearest step, without the fingerprint."""
    start, end = max(start, 0.0), min(end, track.duration)
    descriptors = {
        name: Chromagram(gram.values[round(start / gram.step) : round(end / gram.step)], gram.step)
        for name, gram in track.descriptors.items()
    }
    words = track.words and track.words.between(start, end)
    return Piece(Track(descriptors, end - start, words=words), start)


def windows(track: Track, seconds: float) -> list[Piece]:
    """Pieces of one length that cover the track and overlap by at least half."""
    if track.duration <= seconds:
        return [Piece(track, 0.0)]
    count = math.ceil(2 * track.duration / seconds) - 1
    starts = np.linspace(0, track.duration - seconds, count).tolist()
    return [cut(track, start, start + seconds) for start in starts]


def pieces(track: Track) -> list[Piece]:
    """A song whole, and anything longer in windows."""
    return windows(track, PIECE_SECONDS if track.duration > LONGEST_WHOLE else LONGEST_WHOLE)
