"""What is kept of a recording's lyrics."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# `second` is the middle of the window in which the n-gram was heard.
GRAM = np.dtype([("hash", "<u4"), ("weight", "u1"), ("second", "<u2")])
MEAN_WEIGHT = 16  # of a usual n-gram; rarer ones weigh more
# Half of what Whisper was trained on: a second costs a third less, and fewer lines are skipped.
WINDOW_SECONDS = 15


@dataclass(frozen=True, eq=False)
class Words:
    """Hashed n-grams of what is sung, as `GRAM`s in sorted order. An instrumental has none."""

    grams: NDArray[np.void]

    def __len__(self) -> int:
        """How many different n-grams there are."""
        return len(self.distinct)

    @cached_property
    def distinct(self) -> NDArray[np.void]:
        """Each n-gram once, at its least weight."""
        return self.grams[np.unique(self.grams["hash"], return_index=True)[1]]

    def between(self, start: float, end: float) -> "Words":
        """Those heard between two seconds, timed from the first."""
        grams = self.grams[(self.grams["second"] >= start) & (self.grams["second"] <= end)]
        grams["second"] -= int(start)
        return Words(grams)

    def outside(self, intervals: NDArray[np.float64]) -> "Words":
        """Those whose windows touch none of the rows of (start, end) in seconds."""
        starts, ends = intervals.T
        middles, reach = self.grams["second"][:, None], WINDOW_SECONDS / 2
        return Words(
            self.grams[~((middles > starts - reach) & (middles < ends + reach)).any(axis=1)]
        )
