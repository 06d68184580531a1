"""From a window of a long recording that resembles a track, to a claim on the whole performance."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.descriptors import Track
from samesong.descriptors.background import background, talked_over
from samesong.descriptors.spectrum import HOP_SECONDS
from samesong.descriptors.track import FINGERPRINT_SECONDS
from samesong.matching.fingerprints.playback import Playback, find_playback, follow
from samesong.matching.match import Match, Span, nearest_semitones
from samesong.matching.pair.evidence import explain
from samesong.matching.retrieval.timeline import Claim, Floats, pauses, step_of
from samesong.matching.scoring.model import ScoreModel
from samesong.matching.scoring.scorer import ON_CPU, Scorer, score_pairs
from samesong.matching.tracks.segments import cut

Extent = tuple[float, float]  # a start and an end, in seconds of the recording

# The track's own performance.
FOLLOWED_SECONDS = 900.0  # each way from where it was recognised
# A step gains the cosine of the two fingerprints' changes less this. The same sound has about 0.9,
# or 0.5 halfway through a crossfade, and other sound about 0. Silence in both gains a little.
EVEN_COSINE, SILENCE_GAIN = 0.3, 0.03
# It is the same recording if the median cosine is so high, with no more change of speed and cents.
COPY_COSINE, COPY_SPEED, COPY_CENTS = 0.85, 0.002, 5

# Another performance.
GROWTH_SECONDS = 150.0  # searched on each side of a window's match, for the rest of the song
MARGIN_SECONDS = 5.0  # added at each end of a match when it is scored, unless a pause is near
PAUSE_REACH = 90.0  # seconds from a match within which a pause may be its song's start or end
# The part of a match beyond a pause may belong to the next song. It is kept only if it lasts over
# `STRAY_SECONDS` and scores `STRAY_SCORE` alone. A nearby span needs that score to be joined on.
STRAY_SECONDS, STRAY_SCORE = 30.0, 4.0
JOIN_SECONDS = 45.0  # spans with a shorter gap are one performance, unless the song starts again
# A step of the match gains this for each unit of its score. An alignment seldom reaches the very
# ends of a performance, so the claim goes on for some seconds at a small loss, to find a boundary.
SCORE_GAIN, FRINGE_SECONDS, FRINGE_GAIN, PULL = 0.02, 25.0, -0.03, 2.0


class Claimant:
    """Makes claims on one recording.

    Its `hearings` are the recording, and then its `background` if it is talked over anywhere.
    """

    def __init__(self, model: ScoreModel, recording: Track) -> None:
        self.model, self.pauses = model, pauses(recording)
        self.hearings = [recording, *filter(None, [background(recording)])]
        spectrogram = recording.spectrogram if len(self.hearings) > 1 else None
        self._spoken = talked_over(spectrogram) if spectrogram else np.zeros(1, np.bool_)

    def is_spoken(self, seconds: ArrayLike) -> NDArray[np.bool_]:
        """Whether the recording is talked over around each of these times."""
        return self._spoken.take((np.asarray(seconds) / HOP_SECONDS).astype(int), mode="clip")

    def align(self, song: Track, extent: Extent, hearing: int = 0) -> Match:
        """A passage against a song, with spans in the recording's time and no verdict of its own.

        Several spans may play the same part of the song.
        """
        passage = cut(self.hearings[hearing], *extent)
        scorer = Scorer(self.model, [passage.track, song], ON_CPU)
        features, scores = scorer.measure(np.array([[0, 1]]))
        evidence = explain(scorer, features, repeats=True)
        spans = tuple(span.later(passage.start) for span in evidence.spans)
        return Match("version", float(scores[0]), evidence.semitones, evidence.tempo, spans)

    def score(self, song: Track, extent: Extent, hearing: int = 0) -> float:
        passage = cut(self.hearings[hearing], *extent).track
        return float(score_pairs(self.model, [passage, song], np.array([[0, 1]]), ON_CPU)[0])

    def master(self, track: int, song: Track, aligned: Match, hearing: int) -> Claim | None:
        """The claim that the recording plays this very performance, if it does where `aligned`."""
        recording, span = self.hearings[hearing], aligned.spans[0].query
        if not (found := find_playback(recording, song, span, aligned.tempo, aligned.semitones)):
            return None
        found, seconds, products, squares = follow(recording, song, found, FOLLOWED_SECONDS)
        steps = np.arange(int(seconds[0] / FINGERPRINT_SECONDS), step_of(seconds[-1]) + 1)
        times = (steps + 0.5) * FINGERPRINT_SECONDS
        gains = _gains(times, seconds, products, squares)
        if len(self.hearings) > 1:
            other = follow(self.hearings[1 - hearing], song, found, FOLLOWED_SECONDS, refit=False)
            gains = np.where(self.is_spoken(times) == hearing, gains, _gains(times, *other[1:]))
        is_tested = (seconds >= span[0]) & (seconds <= span[1])
        cosine = 0 if hearing else np.median((products / (squares + 1e-9))[is_tested])
        return Claim(track, _played(aligned, found, cosine), int(steps[0]), gains)

    def cover(self, song: Track, seed: Span, gap: Extent) -> Match | None:
        """Extend a `seed` to the whole performance of a song, within a `gap`, and score that.

        The match's one span is the performance.
        """
        first, last = max(seed.query[0], gap[0]), min(seed.query[1], gap[1])
        around = max(first - GROWTH_SECONDS, gap[0]), min(last + GROWTH_SECONDS, gap[1])
        spans = self.align(song, around).spans
        inside = (s for s in spans if s.query[0] < last and s.query[1] > first)
        whole = next(inside, replace(seed, query=(first, last)))
        for span in sorted(spans, key=lambda span: abs(span.query[0] - whole.query[0])):
            if goes_on(whole, span, song) and self.score(song, span.query) >= STRAY_SCORE:
                whole = joined(whole, span)
        start, end = self._without_strays(song, *whole.query)
        # Also score it out to the nearest pauses, which may be the true ends of the performance.
        stops = np.r_[gap[0], self.pauses[(self.pauses > gap[0]) & (self.pauses < gap[1])], gap[1]]
        before = stops[stops <= start].max(initial=gap[0])
        after = stops[stops >= end].min(initial=gap[1])
        wider = (
            before if start - before < PAUSE_REACH else start - MARGIN_SECONDS,
            after if after - end < PAUSE_REACH else end + MARGIN_SECONDS,
        )
        found = self.align(song, (start, end))
        score, spans = (
            max(found.score, self.score(song, wider)),
            (Span((start, end), whole.reference),),
        )
        return replace(found, score=score, spans=spans) if found.spans else None

    def _without_strays(self, song: Track, start: float, end: float) -> Extent:
        """Split a match at pauses, and drop the outer parts that are short or score poorly."""
        inside = self.pauses[(self.pauses > start) & (self.pauses < end)]
        parts = list(pairwise([start, *inside.tolist(), end]))
        longest = max(parts, key=lambda part: part[1] - part[0])
        own = [
            part
            for part in parts
            if part == longest
            or (part[1] - part[0] > STRAY_SECONDS and self.score(song, part) >= STRAY_SCORE)
        ]
        return own[0][0], own[-1][1]


def cover_claim(track: int, match: Match) -> Claim:
    """The claim of a match from `Claimant.cover`."""
    first, last = map(step_of, match.spans[0].query)
    fringe = step_of(FRINGE_SECONDS)
    gains = np.full(last - first, SCORE_GAIN * match.score)
    return Claim(
        track, match, first - fringe, np.pad(gains, fringe, constant_values=FRINGE_GAIN), PULL
    )


def goes_on(first: Span, second: Span, song: Track) -> bool:
    """Whether two spans are parts of one performance: close, and not both most of the song."""
    apart = -overlap(first.query, second.query)
    is_again = overlap(first.reference, second.reference) > song.duration / 2
    return -MARGIN_SECONDS <= apart < JOIN_SECONDS - MARGIN_SECONDS and not is_again


def joined(first: Span, second: Span) -> Span:
    sides = (first.query, second.query), (first.reference, second.reference)
    return Span(*((min(a[0], b[0]), max(a[1], b[1])) for a, b in sides))


def overlap(first: Extent, second: Extent) -> float:
    """The seconds that two extents share, or minus those between them."""
    return min(first[1], second[1]) - max(first[0], second[0])


def _gains(times: Floats, seconds: Floats, products: ArrayLike, squares: ArrayLike) -> Floats:
    """The gain at each of the recording's `times`, from what `follow` returns."""
    gains = np.subtract(products, np.multiply(EVEN_COSINE + SILENCE_GAIN, squares)) + SILENCE_GAIN
    return np.asarray(np.interp(times, seconds, gains))


def _played(aligned: Match, found: Playback, cosine: float) -> Match:
    match = replace(aligned, same_performance=True)
    if (
        cosine >= COPY_COSINE
        and abs(found.speed - 1) <= COPY_SPEED
        and abs(found.cents) <= COPY_CENTS
    ):
        return replace(match, verdict="same-recording", semitones=0, tempo=1.0, cents=0)
    semitones = nearest_semitones(found.cents)
    return replace(match, semitones=semitones, tempo=found.speed, cents=found.cents)
