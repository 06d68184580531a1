"""Songs as a CD holds them, in stereo and with treble up to 20 kHz, and copies of them."""

from functools import cache

import numpy as np
from scipy import signal

from samesong import tunes
from samesong.audio import Audio
from tests import sounds

RATE = 44_100
CODECS = {
    ".flac": "flac",
    ".m4a": "aac",
    ".mkv": "flac",
    ".mp3": "libmp3lame",
    ".mp4": "aac",
    ".opus": "libopus",
    ".wav": "pcm_s16le",
}


@cache
def master(tune=0, seconds=24, arrangement="band", semitones=0):
    """`(2, length)`, which must not be changed. The band is in the middle, with some echo."""
    played, _ = tunes.perform(
        tunes.invent(tune), arrangement=arrangement, semitones=semitones, seconds=seconds
    )
    band = signal.resample_poly(played, 2, 1)
    # Noise that follows the band's own loudness, and falls away towards the treble.
    noise = np.random.default_rng(tune).normal(size=len(band))
    loudness = np.sqrt(signal.lfilter([0.002], [1, -0.998], band**2))
    middle = band + 0.05 * signal.lfilter([0.5], [1, -0.6], noise) * loudness**2 / loudness.mean()
    side = 0.25 * np.roll(band, 1500)
    song = np.stack([middle + side, middle - side])
    song = (0.7 * song / np.abs(song).max()).astype(np.float32)
    song.flags.writeable = False
    return song


def save(path, song, rate=RATE, **options):
    """In the usual codec of the path's suffix, unless another is given."""
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = options.pop("codec", CODECS[path.suffix])
    if codec == "libopus":
        song, rate = signal.resample_poly(song, 160, 147, axis=-1), 48_000
    return sounds.write(path, song, rate, codec, bits=16 if codec == "flac" else None, **options)


def decoded(path):
    """A file's channels and their rate."""
    chunks = list(Audio(path).chunks())
    return np.hstack([channels for channels, _ in chunks]), chunks[0][1]


def low_passed(song, hertz):
    spectrum = np.fft.rfft(song)
    spectrum[..., np.fft.rfftfreq(song.shape[-1], 1 / RATE) > hertz] = 0
    return np.fft.irfft(spectrum, song.shape[-1])


def between(start, end):
    """The index of some seconds of a song."""
    return np.s_[..., round(start * RATE) : round(end * RATE)]


def muted(song, start, seconds=0.3):
    edited = song.copy()
    edited[between(start, start + seconds)] = 0
    return edited


def reversed_at(song, start, seconds=0.3):
    edited, place = song.copy(), between(start, start + seconds)
    edited[place] = song[place][..., ::-1]
    return edited
