"""Audio as uploaders alter it. It needs `ffmpeg`, built with Rubber Band, and `espeak-ng`."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import signal

from samesong import audio
from samesong.audio import RATE

SPEEDS, MOST_CENTS = (0.75, 1.35), 400
TELEPHONE_HERTZ = 300, 3400
DECAY_SECONDS, REVERBERATION_DECIBELS = (0.5, 2.0), (-3, 6)  # to −60 dB; over the direct sound
NOISE_DECIBELS = 5, 15  # under the music
VOICES = "en-us", "en-gb+f3", "en-gb-scotland", "en-us+f2", "en-gb+m3"
TEXT = Path(__file__).parents[1] / "LICENSE"  # what is spoken


class Altered(NamedTuple):
    samples: np.ndarray
    speed: float = 1.0
    cents: float = 0.0


def decoded(path):
    return np.concatenate(list(audio.Audio(path)))


def level(samples):
    return np.sqrt(np.mean(np.square(samples))) + 1e-9


def filtered(samples, filters):
    raw = ["-f", "f32le", "-ac", "1", "-ar", str(RATE)]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "-", "-af", filters, *raw, "-"]
    data = samples.astype("f4").tobytes()
    done = subprocess.run(command, input=data, capture_output=True, check=True)
    return np.frombuffer(done.stdout, "f4")


@cache
def _reading(voice):
    with tempfile.TemporaryDirectory() as folder:
        text, file = re.sub(r"\s+", " ", TEXT.read_text()), Path(folder, "speech.wav")
        subprocess.run(["espeak-ng", "-v", voice, "-w", file, text], check=True)
        return decoded(file)


def speech(count, random):
    """So many samples of one voice, which pauses only at punctuation, at a level of 1."""
    reading = _reading(VOICES[random.integers(len(VOICES))])
    return reading.take(np.arange(count) + random.integers(len(reading)), mode="wrap") / level(
        reading
    )


def _speed(random):
    return float(np.exp(random.uniform(*np.log(SPEEDS))))


def resampled(samples, random):
    rate = round(RATE * _speed(random))
    sound = filtered(samples, f"asetrate={rate},aresample={RATE}")
    return Altered(sound, rate / RATE, 1200 * np.log2(rate / RATE))


def stretched(samples, random):
    speed, tool = _speed(random), random.choice(["atempo=", "rubberband=tempo="])
    return Altered(filtered(samples, f"{tool}{speed}"), speed)


def pitched(samples, random):
    cents = random.uniform(-MOST_CENTS, MOST_CENTS)
    return Altered(filtered(samples, f"rubberband=pitch={2 ** (cents / 1200)}"), 1.0, cents)


def telephoned(samples, random):
    band = signal.butter(4, TELEPHONE_HERTZ, "bandpass", fs=RATE, output="sos")
    return Altered(signal.sosfilt(band, samples))


def reverberant(samples, random):
    count = int(random.uniform(*DECAY_SECONDS) * RATE)
    response = random.normal(size=count) * np.logspace(0, -3, count)
    response *= 10 ** (random.uniform(*REVERBERATION_DECIBELS) / 20) / np.linalg.norm(response)
    response[0] += 1
    return Altered(signal.oaconvolve(samples, response)[: len(samples)])


def noisy(samples, random):
    """With pink noise."""
    white = np.fft.rfft(random.normal(size=len(samples)))
    pink = np.fft.irfft(
        white / np.sqrt(np.arange(len(white)).clip(len(white) // 400)), len(samples)
    )
    gain = 10 ** (-random.uniform(*NOISE_DECIBELS) / 20)
    return Altered(samples + gain * level(samples) * pink / level(pink))


def rerecorded(samples, random):
    """Resampled, and then through a small speaker into a noisy room."""
    first = resampled(samples, random)
    sound = first.samples
    for step in (telephoned, reverberant, noisy):
        sound = step(sound, random).samples
    return first._replace(samples=sound)


def talked_over(samples, random, decibels):
    gain = level(samples) * 10 ** (decibels / 20)
    return Altered(samples + gain * speech(len(samples), random))


KINDS = {
    "Resampled": resampled,
    "Stretched": stretched,
    "Pitched": pitched,
    "Telephone band": telephoned,
    "Reverberation": reverberant,
    "Noise": noisy,
    "Resampled, band, reverberation and noise": rerecorded,
    "10 dB under speech": lambda samples, random: talked_over(samples, random, 10),
    "15 dB under speech": lambda samples, random: talked_over(samples, random, 15),
}


def clip(samples, kind, seconds, random):
    """So many seconds of a recording's altered sound, from anywhere in it."""
    needed = min(int(seconds * SPEEDS[1] * RATE), len(samples))
    start = random.integers(len(samples) - needed + 1)
    altered = KINDS[kind](samples[start : start + needed], random)
    sound = altered.samples[: int(seconds * RATE)]
    return altered._replace(samples=(0.9 * sound / abs(sound).max()).astype("f4"))
