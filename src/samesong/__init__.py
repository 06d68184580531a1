"""Find cover versions of songs, whatever their key, tempo or arrangement."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samesong.alignment import pairwise as pairwise
    from samesong.descriptors import Track as Track
    from samesong.descriptors import describe as describe
    from samesong.descriptors import melody as melody
    from samesong.errors import SamesongError as SamesongError
    from samesong.evaluation import evaluate as evaluate
    from samesong.library import Library as Library
    from samesong.matching import Match as Match
    from samesong.matching import compare as compare

# Names load on first use, so that importing the package costs nothing.
_HOMES = {
    "Library": "library",
    "Match": "matching",
    "SamesongError": "errors",
    "Track": "descriptors",
    "compare": "matching",
    "describe": "descriptors",
    "evaluate": "evaluation",
    "melody": "descriptors",
    "pairwise": "alignment",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'samesong' has no attribute {name!r}")
    return getattr(import_module(f"samesong.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
