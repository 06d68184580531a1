"""Find cover versions of songs, whatever their key, tempo or arrangement."""

from typing import TYPE_CHECKING

from samesong import lazy

if TYPE_CHECKING:
    from samesong.alignment import pairwise as pairwise
    from samesong.compute import Compute as Compute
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
    "Compute": "compute",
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
__getattr__ = lazy.loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
