"""Short edits and added parts, for `recordings.py`. Each takes `(channels, length)` at `RATE`."""

import numpy as np
from scipy import signal

RATE = 44_100
WORD_SECONDS = 0.25, 0.4
CROSSFADE_SECONDS = 0.005
HIT = np.arange(RATE // 3) / RATE  # the seconds of a drum's stroke


def word(song, rng):
    """The samples of a moment at which the music sounds, a second or more from either end."""
    length = round(rng.uniform(*WORD_SECONDS) * RATE)
    while True:
        start = rng.randrange(RATE, song.shape[1] - RATE - length)
        if song[:, start : start + length].std() > song.std() / 4:
            return slice(start, start + length)


def replaced(song, place, new):
    ramp = np.arange(new.shape[1]) / (CROSSFADE_SECONDS * RATE)
    share = np.minimum(1, np.minimum(ramp, ramp[::-1]))
    edited = song.copy()
    edited[:, place] += share * (new - song[:, place])
    return edited


def muted(song, rng):
    place = word(song, rng)
    return replaced(song, place, 0 * song[:, place])


def reversed_word(song, rng):
    place = word(song, rng)
    return replaced(song, place, song[:, place][:, ::-1])


def added(song, part, decibels):
    return (song + part * song.std() / part.std() * 10 ** (decibels / 20)).astype(np.float32)


def strokes(song, starts, stroke):
    part = np.zeros(song.shape[1] + len(HIT))
    for start in starts:
        part[start : start + len(HIT)] += stroke()
    return part[: song.shape[1]]


def kick(song, rng):
    starts = range(rng.randrange(RATE // 2), song.shape[1], round(rng.uniform(0.4, 0.6) * RATE))
    thump = np.sin(2 * np.pi * 55 * HIT) * np.exp(-14 * HIT) * np.minimum(1, 200 * HIT)
    return added(song, strokes(song, starts, lambda: thump), -6)


def hats(song, starts, rng):
    noise = np.random.default_rng(rng.randrange(1000))
    high_pass = signal.butter(6, rng.uniform(5000, 12_000), "high", fs=RATE, output="sos")

    def stroke():
        return signal.sosfilt(high_pass, noise.normal(size=len(HIT))) * np.exp(-50 * HIT)

    return added(song, strokes(song, starts, stroke), -15)


def hi_hat(song, rng):
    step = round(rng.uniform(0.2, 0.3) * RATE)
    return hats(song, range(rng.randrange(step), song.shape[1], step), rng)


def hi_hat_in_time(song, rng):
    """On the song's own onsets, so that it moves with the music below it."""
    hop = 441
    blocks = np.diff(song[0])[: (song.shape[1] - 1) // hop * hop].reshape(-1, hop)
    rises = np.diff(np.log(blocks.std(axis=1) + 1e-4))
    onsets, _ = signal.find_peaks(rises, distance=0.2 * RATE / hop)
    return hats(song, (onsets + 1) * hop, rng)


def sub_bass(song, rng):
    seconds = np.arange(song.shape[1]) / RATE
    notes = np.array([rng.uniform(30, 70) for _ in range(int(seconds[-1]) + 1)])
    phase = 2 * np.pi * np.cumsum(notes[seconds.astype(int)]) / RATE
    return added(song, np.sin(phase) * np.sin(np.pi * seconds) ** 2, -6)


def whistle(song, rng):
    seconds = np.arange(song.shape[1]) / RATE
    phase = 2 * np.pi * rng.uniform(4000, 14_000) * seconds + 20 * np.sin(30 * seconds)
    return added(song, np.sin(phase) * np.sin(np.pi * seconds / 2) ** 2, -15)


KINDS = {
    "a word muted": muted,
    "a word reversed": reversed_word,
    "a kick drum added": kick,
    "a hi-hat added": hi_hat,
    "a hi-hat added in time": hi_hat_in_time,
    "a sub-bass added": sub_bass,
    "a whistle added": whistle,
}
