"""Sound from a file or an array, as a stream of mono blocks at 16 kHz."""

import os
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from samesong import lazy
from samesong.errors import InputError

if TYPE_CHECKING:
    from samesong.audio.stream import Audio as Audio

RATE = 16_000
TREBLE_SECONDS = 742 / 4 / RATE  # a step of the treble's power: a quarter of the spectrum's hop

Source = str | bytes | os.PathLike[str] | tuple[ArrayLike, float]

__all__ = ["RATE", "Audio", "Source"]
__getattr__ = lazy.loader(__name__, {"Audio": "stream"})  # PyAV, which a rescan does not need

LONGEST_PATH = 32_767  # characters, on Windows; other systems allow fewer


def path_name(path: object) -> str:
    """A path to audio as text. Raises `InputError` for anything that could not be a path."""
    usage = "audio must be a path or (samples, sample_rate)"
    if not isinstance(path, str | bytes | os.PathLike):
        raise InputError(f"{usage}, not {type(path).__name__}")
    name = os.fsdecode(path)
    if "\0" in name or len(name) > LONGEST_PATH:
        raise InputError(f"{usage}, not a file's content or a name with a NUL in it")
    try:
        os.fsencode(name)
    except UnicodeEncodeError as error:
        raise InputError(f"{name!a} is not a path: no file can have that name") from error
    return name
