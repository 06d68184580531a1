"""From a window of a long recording that resembles a song, to a claim that a cover is played.

An alignment shows roughly where a cover lies, but may stop short of its ends or run on into the
next song. The sound itself shows them better: one performance keeps its instruments, key and
chords. So the parts that surely are the song serve as a sample, and each step around them gains by
how much it sounds like that sample.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from samesong.descriptors import Track
from samesong.descriptors.salience import project
from samesong.descriptors.track import FINGERPRINT_SECONDS
from samesong.matching.fingerprints.peaks import relief
from samesong.matching.match import Match, Span
from samesong.matching.retrieval import timeline
from samesong.matching.retrieval.claims import Claimant, Extent
from samesong.matching.retrieval.timeline import Claim, Floats, step_of
from samesong.matching.tracks.segments import starts

GROWTH_SECONDS = 150.0  # searched on each side of a window's match, for the rest of the song
JOIN_SECONDS = 40.0  # spans with a shorter gap are one performance, unless the song starts again
MARGIN_SECONDS = 5.0  # by which two spans of one performance may overlap
# The part of a match beyond a pause may belong to the next song. It is kept only if it lasts over
# `PART_SECONDS` and scores `SURE_SCORE` alone. A nearby span needs that score to be joined on, and
# a part of that length needs it to be in the sample, unless it is the best.
PART_SECONDS, SURE_SCORE = 30.0, 4.0

FRINGE_SECONDS = 45.0  # on each side of the alignment, over which the claim goes on
# A step's *likeness* is the cosine of its spectral peaks with their best match in the sample, other
# than within so many steps of itself. It is about 0.8 in the same performance, and 0.55 in another.
NEARBY_STEPS = 8
# A step gains its likeness less this, and less more if the recording's other songs come within the
# margin of that, as those of one band may.
EVEN_LIKENESS, OTHERS_MARGIN = 0.68, 0.1
ALIGNED_GAIN = 0.05  # is added inside the alignment, and subtracted outside it
MOST_LOSS = 0.08  # inside the alignment, where a bridge may sound different, unless it is speech
PULL = 2.0  # see `Claim`


@dataclass(frozen=True)
class Cover:
    """A `claim`, and the `extent` where it would hold if it were the only one."""

    claim: Claim
    extent: Extent


class CoverFinder:
    """Makes claims on the covers in one recording, which has these `boundaries`."""

    def __init__(self, claimant: Claimant, boundaries: Floats) -> None:
        self._claimant, self._boundaries = claimant, boundaries
        recording = claimant.hearings[0]
        self._pauses, peaks = timeline.pauses(recording), relief(recording.fingerprint)
        self._peaks = peaks / (np.linalg.norm(peaks, axis=1, keepdims=True) + np.float32(1e-9))

    def grown(self, song: Track, seed: Span, gap: Extent) -> Span:
        """Extend a `seed` to all of a song's performance that aligns, within a `gap`."""
        first, last = max(seed.query[0], gap[0]), min(seed.query[1], gap[1])
        around = max(first - GROWTH_SECONDS, gap[0]), min(last + GROWTH_SECONDS, gap[1])
        spans = self._claimant.align(song, around).spans
        inside = (span for span in spans if overlap(span.query, (first, last)) > 0)
        whole = next(inside, replace(seed, query=(first, last)))
        for span in sorted(spans, key=lambda span: abs(span.query[0] - whole.query[0])):
            if _goes_on(whole, span, song) and self._is_sure(song, span.query):
                whole = joined(whole, span)
        return replace(whole, query=self._without_strays(song, *whole.query))

    def cover(self, track: int, song: Track, span: Span) -> Cover | None:
        """The claim on a performance that aligns in this `span`, and its score where it holds."""
        start, end = span.query
        parts = [
            (start + s, min(start + s + PART_SECONDS, end))
            for s in starts(end - start, PART_SECONDS)
        ]
        *scores, whole = self._claimant.scores(song, [*parts, span.query])
        least = min(SURE_SCORE, max(scores))
        sample = [part for part, score in zip(parts, scores, strict=True) if score >= least]
        steps = np.arange(max(step_of(start - FRINGE_SECONDS), 0), step_of(end + FRINGE_SECONDS))
        is_aligned = (steps >= step_of(start)) & (steps < step_of(end))
        gains = self._leads(steps, sample) + np.where(is_aligned, ALIGNED_GAIN, -ALIGNED_GAIN)
        is_forgiven = is_aligned & ~self._claimant.is_spoken(steps * FINGERPRINT_SECONDS)
        gains = gains.clip(np.where(is_forgiven, -MOST_LOSS, -np.inf))
        match = Match("version", whole, 0, 1.0, (span,))
        claim = Claim(track, match, int(steps[0]), gains, PULL)
        if not (rows := timeline.decode([claim], self._boundaries)):
            return None
        best = parts[int(np.argmax(scores))]
        extent = max(((row.start, row.end) for row in rows), key=lambda row: overlap(row, best))
        found = self._claimant.align(song, extent)
        match = replace(found, score=max(found.score, whole), spans=(span,))
        return Cover(replace(claim, match=match), extent)

    def _leads(self, steps: NDArray[np.int64], sample: list[Extent]) -> Floats:
        """How far each step's likeness passes the even one, or 0 if there is no fingerprint."""
        count = len(self._peaks)
        own = np.unique(np.concatenate([np.arange(*map(step_of, part)) for part in sample]))
        if (own := own[own < count]).size <= 2 * NEARBY_STEPS:
            return np.zeros(len(steps))
        others = np.setdiff1d(np.linspace(0, count - 1, 500).astype(int), steps)
        asked = np.r_[steps.clip(max=count - 1), others]
        cosines = project(self._peaks[asked], self._peaks[own].T)
        likeness = np.where(abs(asked[:, None] - own) > NEARBY_STEPS, cosines, 0).max(axis=1)
        usual = np.median(likeness[len(steps) :]) if len(others) else 0
        return np.asarray(likeness[: len(steps)] - max(EVEN_LIKENESS, usual + OTHERS_MARGIN), float)

    def _without_strays(self, song: Track, start: float, end: float) -> Extent:
        """Split a match at pauses, and drop the outer parts that are short or score poorly."""
        inside = self._pauses[(self._pauses > start) & (self._pauses < end)]
        parts = list(pairwise([start, *inside.tolist(), end]))
        longest = max(parts, key=lambda part: part[1] - part[0])
        own = [
            part
            for part in parts
            if part == longest or (part[1] - part[0] > PART_SECONDS and self._is_sure(song, part))
        ]
        return own[0][0], own[-1][1]

    def _is_sure(self, song: Track, extent: Extent) -> bool:
        return self._claimant.scores(song, [extent])[0] >= SURE_SCORE


def joined(first: Span, second: Span) -> Span:
    sides = (first.query, second.query), (first.reference, second.reference)
    return Span(*((min(a[0], b[0]), max(a[1], b[1])) for a, b in sides))


def overlap(first: Extent, second: Extent) -> float:
    """The seconds that two extents share, or minus those between them."""
    return min(first[1], second[1]) - max(first[0], second[0])


def _goes_on(first: Span, second: Span, song: Track) -> bool:
    """Whether two spans are parts of one performance: close, and not both most of the song."""
    is_again = overlap(first.reference, second.reference) > song.duration / 2
    return -MARGIN_SECONDS <= -overlap(first.query, second.query) < JOIN_SECONDS and not is_again
