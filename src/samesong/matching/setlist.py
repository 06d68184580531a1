"""Which songs a long recording plays, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import words
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.evidence import explain
from samesong.matching.pieces import Piece, cut, windows
from samesong.matching.ranking import add_gains, scores_against, search_bar
from samesong.matching.sketches import Sketch

WINDOW_SECONDS = 100.0  # short enough to lie mostly within one song
PROMISING = 1.5  # a window this far under the bar may clear it once it has grown to its song
CANDIDATES = 3  # tracks followed up for one window
GROWTH_SECONDS = 150.0  # added either side of a match to find the rest of it
MARGIN_SECONDS = 5.0  # around a match when it is scored
OVERLAP = 0.3  # of a segment, which a better one may cover before it is dropped
JOIN_SECONDS = 45.0  # between two segments of one track that are one performance


@dataclass(frozen=True)
class Segment:
    """The track with this number is played between two seconds of the recording."""

    start: float
    end: float
    track: int
    score: float


def locate(
    recording: Track,
    tracks: Sequence[Track],
    compute: Compute | None = None,
    *,
    sketches: Sequence[Sketch] | None = None,
    lookup: words.Lookup = lambda heard: {},
) -> list[Segment]:
    """The setlist in order of time. A song that `tracks` lacks leaves a gap.

    Each window nominates tracks. A nomination grows to the whole passage that matches, which is
    scored as a search would score it; where passages overlap, the best stays. Given the tracks'
    `sketches`, each window is scored against a shortlist of its own. Words that `lookup` finds
    add to a passage whose music supports them, since only the music gives its ends.
    """
    if not len(tracks):
        return []
    parts = windows(recording, WINDOW_SECONDS)
    bars, nominated = [], []
    scores = scores_against([part.track for part in parts], tracks, compute or Compute(), sketches)
    for window, row in enumerate(scores):
        bars.append(search_bar(row, len(tracks)))
        if gains := lookup(parts[window].track.words):
            add_gains(row, parts[window].track, tracks, gains, compute or Compute())
        nominated += [
            (-row[track], window, int(track))
            for track in np.argsort(-row, kind="stable")[:CANDIDATES]
            if row[track] >= bars[window] - PROMISING
        ]
    found: list[Segment] = []
    with progress.task("Locating", len(nominated)) as advance, progress.listening(None):
        for _, window, track in sorted(nominated):
            middle = parts[window].start + parts[window].track.duration / 2
            if not any(s.track == track and s.start <= middle <= s.end for s in found):
                segment = _follow(recording, parts[window], tracks[track], track)
                if segment and segment.score >= words.SUPPORT:
                    passage = cut(recording, segment.start, segment.end).track
                    gain = lookup(passage.words).get(track, 0.0)
                    segment = replace(segment, score=segment.score + gain)
                if segment and segment.score >= bars[window]:
                    found.append(segment)
            advance(1)
    return _arrange(found)


def _follow(recording: Track, window: Piece, song: Track, number: int) -> Segment | None:
    """The window's match, or the passage that it grows to if that scores more."""
    if not (seed := _match(window, song, number)):
        return None
    around = cut(recording, seed.start - GROWTH_SECONDS, seed.end + GROWTH_SECONDS)
    if not (grown := _match(around, song, number)) or not _overlap(grown, seed):
        return seed
    passage = cut(recording, grown.start - MARGIN_SECONDS, grown.end + MARGIN_SECONDS)
    score = max(seed.score, (_match(passage, song, number) or seed).score)
    return Segment(grown.start, grown.end, number, score)


def _match(piece: Piece, song: Track, number: int) -> Segment | None:
    """The strongest span, with those that follow on from it."""
    scorer = ENSEMBLE.prepare([piece.track, song], Compute(device="cpu"))
    (alignment,) = scorer.alignments(np.array([[0, 1]]))
    spans = [span.query for span in explain(scorer, alignment, repeats=True).spans]
    if not spans:
        return None
    start, end = spans[0]
    for first, last in sorted(spans[1:], key=lambda span: abs(span[0] - spans[0][0])):
        if max(first - end, start - last) < JOIN_SECONDS:
            start, end = min(start, first), max(end, last)
    return Segment(piece.start + start, piece.start + end, number, float(alignment["score"]))


def _overlap(a: Segment, b: Segment) -> float:
    return max(min(a.end, b.end) - max(a.start, b.start), 0.0)


def _arrange(found: list[Segment]) -> list[Segment]:
    """Give each moment to the best segment, and join the neighbouring ones of one track."""
    kept: list[Segment] = []
    for segment in sorted(found, key=lambda segment: -segment.score):
        rivals = [other for other in kept if other.track != segment.track]
        if sum(_overlap(segment, other) for other in rivals) > OVERLAP * (
            segment.end - segment.start
        ):
            continue
        start = max([segment.start, *(o.end for o in rivals if o.start <= segment.start < o.end)])
        end = min([segment.end, *(o.start for o in rivals if start < o.start < segment.end)])
        kept.append(Segment(start, end, segment.track, segment.score))
    setlist: list[Segment] = []
    for segment in sorted(kept, key=lambda segment: segment.start):
        if (
            setlist
            and (last := setlist[-1]).track == segment.track
            and segment.start - last.end < JOIN_SECONDS
        ):
            end, score = max(last.end, segment.end), max(last.score, segment.score)
            setlist[-1] = Segment(last.start, end, last.track, score)
        else:
            setlist.append(segment)
    return setlist
