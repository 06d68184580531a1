"""Which songs a long recording plays, and when.

1. Windows of the recording are scored as queries: long ones first, and then shorter ones wherever
   nothing has been recognised yet.
2. A window's best matches become *claims* on the timeline, each with its evidence at every step.
3. The whole timeline is decoded at once, which settles where each claim holds, if anywhere.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from samesong import progress
from samesong.descriptors import Track
from samesong.matching.candidates import budget
from samesong.matching.fingerprints.playback import LEAST_SECONDS
from samesong.matching.match import Match, Span
from samesong.matching.retrieval import timeline
from samesong.matching.retrieval.cascade import Cascade, best_rows
from samesong.matching.retrieval.claims import Claimant, Extent
from samesong.matching.retrieval.covers import Cover, CoverFinder, joined, overlap
from samesong.matching.retrieval.timeline import Claim, Row
from samesong.matching.scoring import lyric_gain, thresholds
from samesong.matching.tracks.segments import cut, starts


class Sweep(NamedTuple):
    """Windows of so many `seconds`, in gaps of at least `least` seconds.

    Each has this `share` of a search's candidates, and its best `seeds` are followed up.
    """

    seconds: float
    least: float
    share: float
    seeds: int


LONG = Sweep(100.0, 0.0, 1.0, 3)  # short enough to lie mostly within one song
MEDIUM = Sweep(55.0, 20.0, 0.5, 3)
SHORT = Sweep(16.0, LEAST_SECONDS + 1, 0.125, 2)  # in which only the same performance stands out
BEHIND_SPEECH = Sweep(30.0, 12.0, 0.25, 2)

WINDOWS_AT_ONCE = 32
# A match is followed up as a cover if it scores within this of the threshold, since it may pass
# once it has been extended to the whole song. It is tested as a master from `MASTER_SCORE` on.
PROMISING, MASTER_SCORE = 1.5, 4.5
# A cover is dropped if masters, or better covers of other tracks, have this share of it.
RIVAL_SHARE = 0.5
KEPT_SHARE = 0.7  # a cover that is left with less of its span has to pass the threshold again
UNSURE_SECONDS = 20.0  # at each end of a cover, where it may have run on into a short excerpt


@dataclass(frozen=True)
class Play:
    """A setlist entry: the track with index `track` is played from `start` to `end` seconds."""

    start: float
    end: float
    track: int
    match: Match


class _Seed(NamedTuple):
    """A window that resembles a track, and the score that a cover needs there."""

    score: float
    track: int
    window: Extent
    needed: float


def locate(
    recording: Track, cascade: Cascade, lookup: lyric_gain.Lookup = lambda lyrics: {}
) -> list[Play]:
    """Find which of a collection's tracks a long recording plays, and when.

    Parameters
    ----------
    recording
        A concert or a DJ set, for example.
    cascade
        The tracks to look for, and the means to score them.
    lookup
        Gives what shared lyrics add to each track's score. Lyrics count only for a passage whose
        music also matches a little, since only the music shows where it starts and ends.

    Returns
    -------
    list of Play
        The setlist, in order of time. A song that is not in the collection leaves a gap.
    """
    if not len(cascade.tracks):
        return []
    locator = _Locator(recording, cascade, lookup)
    seeds = locator.sweep(LONG, locator.gaps())
    seeds += locator.sweep(MEDIUM, locator.gaps())
    locator.sweep(BEHIND_SPEECH, locator.gaps(), hearing=1)
    locator.grow_covers(seeds)
    if len(recording.fingerprint):
        locator.sweep(SHORT, locator.gaps())
    return locator.setlist()


class _Locator:
    """The claims on one recording so far: on tracks' own performances, and on covers."""

    def __init__(self, recording: Track, cascade: Cascade, lookup: lyric_gain.Lookup) -> None:
        self._recording, self._cascade, self._lookup = recording, cascade, lookup
        self.claimant = Claimant(cascade.model, recording)
        self._boundaries = timeline.boundaries(recording)
        self._masters: list[Claim] = []
        self._covers: list[Cover] = []
        self._taken: list[Extent] = []  # where the masters hold
        self._spans: dict[_Seed, Span] = {}  # where each seed that is no master aligned best

    def gaps(self) -> list[Extent]:
        """The stretches that are neither a master nor well inside a cover."""
        spans = (cover.extent for cover in self._covers)
        insides = [(start + UNSURE_SECONDS, end - UNSURE_SECONDS) for start, end in spans]
        return _gaps([*self._taken, *(e for e in insides if e[0] < e[1])], self._recording.duration)

    def sweep(self, sweep: Sweep, gaps: Sequence[Extent], hearing: int = 0) -> list[_Seed]:
        """Claim the masters that these gaps play, and return the seeds that may be covers."""
        windows = [
            (first + start, min(first + start + sweep.seconds, last))
            for first, last in gaps
            if last - first >= sweep.least
            for start in starts(last - first, sweep.seconds)
        ]
        if hearing:
            windows = [window for window in windows if self.claimant.is_spoken(sum(window) / 2)]
        others = []
        with progress.task("Locating", len(windows)) as advance, progress.listening(None):
            for first in range(0, len(windows), WINDOWS_AT_ONCE):
                some = windows[first : first + WINDOWS_AT_ONCE]
                for seed in sorted(self._seeds(some, sweep, hearing), reverse=True):
                    others += [seed] * self._try_master(seed, hearing)
                advance(len(some))
        return [seed for seed in others if seed.score >= seed.needed - PROMISING]

    def _seeds(self, windows: list[Extent], sweep: Sweep, hearing: int) -> Iterator[_Seed]:
        parts = [cut(self.claimant.hearings[hearing], *window).track for window in windows]
        scores = self._cascade.score_queries(parts, round(sweep.share * budget.SEARCH_CANDIDATES))
        levels = thresholds.for_locate(self._cascade.model.null, scores)
        for window, part, row, needed in zip(windows, parts, scores, levels, strict=True):
            if gains := self._lookup(part.words):
                self._cascade.add_lyrics(row, part, gains)
            for track in best_rows(row, sweep.seeds):
                if row[track] >= min(needed - PROMISING, MASTER_SCORE):
                    yield _Seed(float(row[track]), track, window, needed)

    def _try_master(self, seed: _Seed, hearing: int) -> bool:
        """Claim a seed's own performance if it is played. Say whether the seed is still open."""
        if self._free_seconds(seed.window) < min(LEAST_SECONDS, np.ptp(seed.window)):
            return False
        song = self._cascade.tracks[seed.track]
        aligned = self.claimant.align(song, seed.window, hearing)
        free = [s for s in aligned.spans if self._free_seconds(s.query) > np.ptp(s.query) / 2]
        if not free:
            return False
        aligned = replace(aligned, spans=tuple(free))
        if claim := self.claimant.master(seed.track, song, aligned, hearing):
            self._masters.append(claim)
            self._taken += [
                (row.start, row.end) for row in timeline.decode([claim], self._boundaries)
            ]
            return False
        self._spans[seed] = free[0]
        return True

    def _free_seconds(self, extent: Extent) -> float:
        gaps = _gaps(self._taken, self._recording.duration)
        return sum(max(overlap(gap, extent), 0) for gap in gaps)

    def grow_covers(self, seeds: list[_Seed]) -> None:
        """Claim the covers that these seeds lead to, between the masters."""
        finder, passed = CoverFinder(self.claimant, self._boundaries), []
        for seed, span in self._grown(finder, seeds).items():
            if cover := finder.cover(seed.track, self._cascade.tracks[seed.track], span):
                score = self._with_lyrics(cover.claim.match.score, seed.track, cover.extent)
                match = replace(cover.claim.match, score=score, threshold=seed.needed)
                passed += [Cover(replace(cover.claim, match=match), cover.extent)] * (
                    score >= seed.needed
                )
        # Several recordings may explain one passage, as the versions of a song do. The best stays.
        self._covers = []
        for cover in sorted(passed, key=lambda cover: -cover.claim.match.score):
            rivals = [c.extent for c in self._covers if c.claim.track != cover.claim.track]
            self._covers += [cover] * (_share(cover.extent, rivals) <= RIVAL_SHARE)

    def _grown(self, finder: CoverFinder, seeds: list[_Seed]) -> dict[_Seed, Span]:
        """The span of each performance that the seeds lead to, under the best of its seeds."""
        gaps, found = _gaps(self._taken, self._recording.duration), dict[_Seed, Span]()
        with progress.task("Following songs", len(seeds)) as advance, progress.listening(None):
            for seed in sorted(seeds, reverse=True):
                span, earlier = self._spans[seed], [s for s in found if s.track == seed.track]
                gap = max(gaps, key=lambda gap: overlap(gap, span.query), default=(0.0, 0.0))
                is_new = _share(span.query, [found[s].query for s in earlier]) < KEPT_SHARE
                if is_new and _share(span.query, [gap]) > 0.5:
                    span = finder.grown(self._cascade.tracks[seed.track], span, gap)
                    same = (
                        s for s in earlier if overlap(found[s].query, span.query) > UNSURE_SECONDS
                    )
                    first = next(same, seed)
                    found[first] = joined(found.get(first, span), span)
                advance(1)
        return found

    def _with_lyrics(self, score: float, track: int, extent: Extent) -> float:
        words = self._recording.words and self._recording.words.between(*extent)
        return score + self._lookup(words).get(track, 0.0) * (score >= lyric_gain.SUPPORT)

    def setlist(self) -> list[Play]:
        """Decode the timeline, again without any cover that is left with too little to pass."""
        covers = (c for c in self._covers if _share(c.extent, self._taken) <= RIVAL_SHARE)
        extents = {cover.claim: cover.extent for cover in covers}
        boundaries, claims = self._boundaries.copy(), [*self._masters, *extents]
        boundaries[[timeline.step_of(second) for extent in self._taken for second in extent]] = 1
        while True:
            rows = timeline.decode(claims, boundaries)
            plays = [self._play(row, extents.get(row.claim)) for row in rows]
            standing = {row.claim for row, play in zip(rows, plays, strict=True) if play}
            if not (failed := {row.claim for row in rows} - standing):
                return list(filter(None, plays))
            claims = [claim for claim in claims if claim not in failed]

    def _play(self, row: Row, alone: Extent | None) -> Play | None:
        """A row with its own score, or None if that is too low for a cover.

        `alone` is where a cover's score so far was measured. A master has only one window's.
        """
        match, track, extent = row.claim.match, row.claim.track, (row.start, row.end)
        if alone is None:
            (score,) = self.claimant.scores(self._cascade.tracks[track], [extent])
            match = replace(match, score=max(score, match.score))
        elif _share(alone, [extent]) < KEPT_SHARE:
            found = self.claimant.align(self._cascade.tracks[track], extent)
            if (score := self._with_lyrics(found.score, track, extent)) < match.threshold:
                return None
            match = replace(found, score=score)
        return Play(row.start, row.end, track, match)


def _share(extent: Extent, others: Sequence[Extent]) -> float:
    """How much of an extent the others cover."""
    return sum(max(overlap(extent, other), 0) for other in others) / (extent[1] - extent[0])


def _gaps(taken: Sequence[Extent], duration: float) -> list[Extent]:
    gaps, reached = [], 0.0
    for start, end in sorted([*taken, (duration, duration)]):
        gaps += [(reached, start)] * (start > reached)
        reached = max(reached, end)
    return gaps
