"""The settings of an alignment, and the whole numbers that the kernels work in."""

import math
from dataclasses import dataclass
from numbers import Integral

from samesong.errors import InputError

MAX_WINDOW = 64  # frames; at this length a frame is already quantised to only ±21
MAX_PENALTY = 100.0  # points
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
        if not isinstance(self.window, Integral) or not 1 <= self.window <= MAX_WINDOW:
            raise InputError(f"window must be 1 to {MAX_WINDOW} frames, not {self.window!r}")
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
