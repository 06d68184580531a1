"""Which parts of a recording are listened to."""

from collections.abc import Iterable, Iterator

import numpy as np

from samesong.audio import RATE
from samesong.lyrics.mel import Floats
from samesong.lyrics.words import WINDOW_SECONDS

SECONDS = WINDOW_SECONDS
SONG_WINDOWS = 8
SONG_SECONDS = 600  # anything longer holds several songs, and is sampled evenly
INTRO = 0.06  # of a song
SUNG = 0.55  # of a song, after its intro: most of what follows has been sung before


def starts(duration: float) -> list[float]:
    """The second at which each window begins."""
    if duration > SONG_SECONDS:
        return [float(second) for second in range(0, int(duration) - SECONDS, 2 * SECONDS)]
    count = min(max(round(duration / SECONDS), 1), SONG_WINDOWS)
    span = min(max(count * SECONDS, SUNG * duration), duration)
    first = min(INTRO * duration, duration - span)
    return [first + k * max(span - SECONDS, 0) / max(count - 1, 1) for k in range(count)]


def cut(blocks: Iterable[Floats], seconds: Iterable[float]) -> Iterator[Floats]:
    """The window at each of these rising seconds, padded with silence. It reads no further."""
    stream, length = iter(blocks), SECONDS * RATE
    held, offset = np.zeros(0, np.float32), 0
    for second in seconds:
        first = int(second * RATE)
        while offset + len(held) < first + length and (block := next(stream, None)) is not None:
            past = min(first - offset, len(held))
            held, offset = np.concatenate([held[past:], block]), offset + past
        window = held[first - offset :][:length]
        yield np.pad(window, (0, length - len(window)))
