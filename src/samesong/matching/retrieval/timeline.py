"""Decoding a long recording's timeline: which one claim, if any, holds at each step.

This is the Viterbi algorithm, with a state for each claim and one for "nothing known". A claim
gains at each step where the recording agrees with it and loses where it does not, and nothing known
gains 0. Each new row costs `ROW_COST`, so a row needs some seconds of evidence, and a short lapse
does not end it. A step is one row of a fingerprint, 0.371 s.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import Track
from samesong.descriptors.salience import moving_mean
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.matching.match import Match

Floats = NDArray[np.float64]

ROW_COST = 5.0  # about what three seconds of the very same sound gain
PAUSE_DECIBELS = 25.0  # a pause is this far under the recording's median level
# A change of sound is measured between so many steps on either side. It hints at another song from
# the first of these multiples of the recording's median change, and is sure at the second.
CHANGE_STEPS, CHANGE_RANGE = 25, (1.3, 3.5)


@dataclass(frozen=True, eq=False)
class Claim:
    """That the recording plays a track, in the way that `match` says.

    Attributes
    ----------
    first, gains
        The evidence at each step, from the step `first` on.
    pull
        What a row gains by starting or ending at a sure boundary. It is 0 if the gains alone show
        where the ends are.
    """

    track: int
    match: Match
    first: int
    gains: Floats
    pull: float = 0.0


class Row(NamedTuple):
    """A claim that holds from `start` to `end` seconds."""

    start: float
    end: float
    claim: Claim


def step_of(seconds: float) -> int:
    return round(seconds / FINGERPRINT_SECONDS)


def decode(claims: Sequence[Claim], boundaries: Floats) -> list[Row]:
    """The rows with the greatest total gain, in order of time.

    `boundaries`, `(steps + 1,)`, is how surely a song may begin or end before each step, 0 to 1.
    """
    marks, waiting = boundaries, sorted(claims, key=lambda claim: -claim.first)
    running: dict[Claim, tuple[float, int]] = {}  # each one's best total, and where its row began
    total, last_rows = 0.0, dict[int, tuple[int, Claim]]()  # the row that ends at each step
    first = max(min((claim.first for claim in claims), default=0), 0)
    last = min(max((claim.first + len(claim.gains) for claim in claims), default=0), len(marks) - 1)
    for step in range(first, last):
        while waiting and waiting[-1].first <= step:
            running[waiting.pop()] = -np.inf, step
        before = total
        for claim, carried in list(running.items()):
            if step - claim.first >= len(claim.gains):
                del running[claim]
                continue
            gained, start = max(carried, (before - ROW_COST + claim.pull * marks[step], step))
            gained += claim.gains[step - claim.first]
            running[claim] = gained, start
            if (ended := gained + claim.pull * marks[step + 1]) > total:
                total, last_rows[step + 1] = ended, (start, claim)
    rows, step = [], last
    while step > first:
        if step in last_rows:
            start, claim = last_rows[step]
            rows.append(Row(start * FINGERPRINT_SECONDS, step * FINGERPRINT_SECONDS, claim))
            step = start
        else:
            step -= 1
    return rows[::-1]


def pauses(recording: Track) -> Floats:
    """The middle of each quiet stretch, in seconds, preceded by 0 and followed by the duration."""
    levels = recording.fingerprint.max(axis=1, initial=0).astype(np.float64)
    floor = np.median(levels) - PAUSE_DECIBELS / FINGERPRINT_DECIBELS if len(levels) else 0
    edges = np.flatnonzero(np.diff(levels < floor, prepend=False, append=False))
    return np.asarray(
        np.r_[0, edges.reshape(-1, 2).mean(axis=1) * FINGERPRINT_SECONDS, recording.duration]
    )


def boundaries(recording: Track) -> Floats:
    """For `decode`: 1 at the ends and in the pauses, and otherwise how much the sound changes."""
    marks = np.zeros(int(recording.duration / FINGERPRINT_SECONDS) + 1)
    levels, reach = recording.fingerprint[: len(marks) - 1].astype(np.float32), CHANGE_STEPS // 2
    if len(levels) > 2 * CHANGE_STEPS:
        sound = np.hstack([levels, 2 * abs(np.gradient(levels, axis=0))])  # and how restless it is
        means = moving_mean(sound, reach)
        changes = np.linalg.norm(means[CHANGE_STEPS:] - means[:-CHANGE_STEPS], axis=1)
        ratios = changes / (np.median(changes) + 1e-9)
        marks[reach + 1 :][: len(ratios)] = np.interp(ratios, CHANGE_RANGE, (0, 1))
    marks[[min(step_of(pause), len(marks) - 1) for pause in pauses(recording)]] = 1
    return marks
