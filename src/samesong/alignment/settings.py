"""The settings of an alignment, and the whole numbers that the kernels work in."""

import math
from dataclasses import dataclass
from numbers import Integral

from samesong.errors import InputError

MAX_WINDOW = 64  # frames; at this length a frame is already quantised to only ±21
MAX_PENALTY = 100.0  # points
LONGEST_FRAME = 112  # with frames no longer than this, byte products fit 16 bits
LEVEL_BITS = 7  # a level is a stack's dot product less this many bits
PENALTY_STEPS = 100  # penalties are multiples of 1/100 of a point


@dataclass(frozen=True)
class Settings:
    """How a cross recurrence plot is made and scored.

    `window` frames are stacked. A cell is a match when it is among the closest fraction `kappa` of
    both its row and its column. A match earns a point; the first cell of a gap costs `gap_onset`
    points and each further one `gap_extension`, both in steps of 0.01.
    """

    window: int = 9
    kappa: float = 0.095
    gap_onset: float = 0.5
    gap_extension: float = 0.5

    def __post_init__(self) -> None:
        _check_window(self.window)
        if not 0 < self.kappa < 1:
            raise InputError(f"kappa must lie between 0 and 1, not {self.kappa!r}")
        for name in ("gap_onset", "gap_extension"):
            steps = getattr(self, name) * PENALTY_STEPS
            if not 0 <= steps <= MAX_PENALTY * PENALTY_STEPS or abs(steps - round(steps)) > 1e-4:
                raise InputError(
                    f"{name} must be a multiple of 0.01 from 0 to {MAX_PENALTY:g}, "
                    f"not {getattr(self, name)!r}"
                )

    @property
    def points(self) -> tuple[int, int, int]:
        """A match, a gap's onset and its extension, in the coarsest unit that makes all whole."""
        onset = round(self.gap_onset * PENALTY_STEPS)
        extension = round(self.gap_extension * PENALTY_STEPS)
        unit = math.gcd(PENALTY_STEPS, onset, extension)
        return PENALTY_STEPS // unit, onset // unit, extension // unit


@dataclass(frozen=True)
class Graded:
    """An alignment with no plot, which keeps how alike the frames are and not only their rank.

    A cell earns the cosine between its stacks of `window` frames, taken as 0 if negative, less
    `floor`. A step off the diagonal costs `detour`. The score takes Qmax's place.
    """

    window: int = 1
    floor: float = 0.28
    detour: float = 0.2

    def __post_init__(self) -> None:
        _check_window(self.window)
        for name in ("floor", "detour"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {getattr(self, name)!r}")

    @property
    def points(self) -> tuple[int, int, int]:
        """A cosine of 1, the floor and a detour, in levels."""
        one = self.window * frame_length(self.window) ** 2 >> LEVEL_BITS
        return one, round(self.floor * one), round(self.detour * one)


def frame_length(window: int) -> int:
    """The greatest length of a quantised frame at which `window` dot products sum in 16 bits."""
    return min(LONGEST_FRAME, math.isqrt((2**15 - 1) // window))


def _check_window(window: int) -> None:
    if not isinstance(window, Integral) or not 1 <= window <= MAX_WINDOW:
        raise InputError(f"window must be 1 to {MAX_WINDOW} frames, not {window!r}")
