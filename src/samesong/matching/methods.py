"""A method is views and a way to fuse their scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samesong.matching.collection import Collection, Comparison


@dataclass(frozen=True)
class Method:
    """`fuse` gives the `(n, n)` scores of a collection, from its scores in `views`."""

    name: str
    views: tuple[Comparison, ...]
    fuse: Callable[[Collection], NDArray[np.floating[Any]]]

    @property
    def descriptors(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for view in self.views for name in view.descriptors))
