"""Sound from a file or an array, as a stream of mono blocks at 16 kHz."""

import os
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from samesong import lazy

if TYPE_CHECKING:
    from samesong.audio.stream import Audio as Audio

RATE = 16_000

Source = str | bytes | os.PathLike[str] | tuple[ArrayLike, float]

__all__ = ["RATE", "Audio", "Source"]
__getattr__ = lazy.loader(__name__, {"Audio": "stream"})  # PyAV, which a rescan does not need
