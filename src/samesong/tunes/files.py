"""Performances as WAV files."""

import re
import struct
import wave
from pathlib import Path

import numpy as np

from samesong.outputs import check_output
from samesong.tunes.synthesiser import Samples, perform


def write_wav(path: Path, samples: Samples, sample_rate: int) -> Path:
    """Save mono samples between −1 and 1 as a 16-bit WAV file."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, sample_rate, len(samples), "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).round().astype("<i2").tobytes())
    return path


def write_demo(folder: Path) -> list[Path]:
    """Write versions of four tunes, and one tune alone, as `TUNE (ARRANGEMENT).wav`.

    Raises `InputError`, and writes nothing, if a file of the user's has one of those names.
    """
    folder.mkdir(parents=True, exist_ok=True)
    sounds = {}
    for tune, arrangement, semitones, tempo, seconds in (
        ("amazing-grace", "chapel", 0, 0.9, 58),
        ("amazing-grace", "ballad", 5, 1.05, 52),
        ("auld-lang-syne", "ballad", 2, 1.0, 46),
        ("greensleeves", "ballad", 0, 0.9, 54),
        ("greensleeves", "band", -3, 1.1, 48),
        ("greensleeves", "chapel", 2, 1.0, 50),
        ("korobeiniki", "dance", 0, 1.2, 44),
        ("korobeiniki", "chapel", -4, 1.0, 52),
        ("ode-to-joy", "chapel", -5, 1.0, 54),
        ("ode-to-joy", "band", -3, 1.12, 48),
    ):
        sound = perform(
            tune, semitones=semitones, tempo=tempo, arrangement=arrangement, seconds=seconds
        )
        path = folder / f"{tune} ({arrangement}).wav"
        check_output(path, "a tune from samesong's demo", _signature(*sound))
        sounds[path] = sound
    return [write_wav(path, *sound) for path, sound in sounds.items()]


def _signature(samples: Samples, sample_rate: int) -> bytes:
    """The header of `write_wav`'s file: an earlier copy has this very format and length."""
    fields = (1, sample_rate, 2 * sample_rate, 2, 16, b"data", 2 * len(samples))
    return rb"RIFF.{18}" + re.escape(struct.pack("<HIIHH4sI", *fields))
