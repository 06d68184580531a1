"""The descriptors by name."""

from samesong.descriptors import bass, beat, cochlear, hpcp, mld
from samesong.descriptors.chroma import Profile, Salience
from samesong.errors import InputError

_DESCRIPTORS: dict[str, tuple[type[Profile], Salience]] = {}
_BUILT_IN: set[str] = set()  # libraries store these, so their meaning is fixed


def register(name: str, salience: Salience, *, profile: type[Profile] = Profile) -> None:
    """Add a descriptor, for `describe` to make when it is asked for by `name`.

    `salience` takes a `Spectrum` and returns the strength of each pitch bin in each of its frames,
    from a C upward. `profile` tunes that, folds it to twelve pitch classes and pools it into steps.
    """
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is a built-in descriptor: choose another name")
    _DESCRIPTORS[name] = profile, salience


def start(name: str) -> Profile:
    """An empty profile of the descriptor called `name`."""
    if name not in _DESCRIPTORS:
        raise InputError(f"no descriptor {name!r}: choose from {', '.join(_DESCRIPTORS)}")
    profile, salience = _DESCRIPTORS[name]
    return profile(salience)


register("hpcp", hpcp.salience)
register("melody", mld.salience)
register("bass", bass.salience)
register("cochlear", cochlear.salience)
register("beat", hpcp.salience, profile=beat.BeatProfile)

_BUILT_IN.update(_DESCRIPTORS)
