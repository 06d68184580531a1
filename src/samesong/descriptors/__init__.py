"""Descriptors: sound in, sequences of frames out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
