"""Descriptors: sound in, sequences of frames out."""

from typing import TYPE_CHECKING

from samesong import lazy
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, FRAME_SECONDS, Chromagram, Track

if TYPE_CHECKING:
    from samesong.descriptors.analysis import describe as describe
    from samesong.descriptors.batch import describe_files as describe_files
    from samesong.descriptors.pitch import melody as melody
    from samesong.descriptors.registry import register as register

VERSION = 1  # rises with every release that changes the values of a descriptor

# These load PyAV and Numba, which stored descriptors do not need.
_HOMES = {
    "describe": "analysis",
    "describe_files": "batch",
    "melody": "pitch",
    "register": "registry",
}
__all__ = ["DEFAULT_DESCRIPTORS", "FRAME_SECONDS", "VERSION", "Chromagram", "Track"]
__all__ += _HOMES
__getattr__ = lazy.loader(__name__, _HOMES)
