"""The descriptors by name."""

from collections.abc import Callable

from samesong.descriptors import bass, hpcp, mld
from samesong.descriptors.spectrum import Floats, Spectrum
from samesong.errors import InputError

Salience = Callable[[Spectrum], Floats]

_DESCRIPTORS: dict[str, Salience] = {}


def register(name: str, salience: Salience) -> None:
    """Add a descriptor. `salience` gives the strength of each pitch bin in each frame."""
    _DESCRIPTORS[name] = salience


def lookup(name: str) -> Salience:
    if name not in _DESCRIPTORS:
        raise InputError(f"no descriptor {name!r}: choose from {', '.join(_DESCRIPTORS)}")
    return _DESCRIPTORS[name]


register("hpcp", hpcp.salience)
register("melody", mld.salience)
register("bass", bass.salience)
