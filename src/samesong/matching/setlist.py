"""Which songs a long recording plays, and when."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.matching import words
from samesong.matching.chance import EXCESS_RANGE
from samesong.matching.ensemble import ON_CPU, score_pairs
from samesong.matching.evidence import passages
from samesong.matching.pieces import Piece, cut, windows
from samesong.matching.ranking import add_gains, scores_against, search_bar
from samesong.matching.sketches import Sketch
from samesong.matching.verdicts import PAIR_BAR

WINDOW_SECONDS = 100.0  # short enough to lie mostly within one song
PROMISING = 1.5  # a window this far under the bar may clear it once it has grown to its song
CANDIDATES = 3  # tracks followed up for one window
GROWTH_SECONDS = 150.0  # added either side of a match to find the rest of it
MARGIN_SECONDS = 5.0  # around a match when it is scored, unless a pause is near
PAUSE_REACH = 90.0  # seconds from a match within which a pause may be its song's end
PAUSE_DECIBELS = 25.0  # under the recording's usual level
STRAY_SECONDS = 30.0  # an end of a match beyond a pause is kept only if it is longer,
STRAY_SCORE = 4.0  # and scores this much alone; so must a span that follows on
LENIENCY = 0.5  # under a search's bar, since a false match also has to beat the true ones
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
    parts, compute = windows(recording, WINDOW_SECONDS), compute or Compute()
    bars, nominated = [], []
    scores = scores_against([part.track for part in parts], tracks, compute, sketches)
    # A few tracks say little about one window's background, but all the windows together do.
    least = PAIR_BAR + float(np.clip(np.median(scores), 0, EXCESS_RANGE[1]))
    for window, row in enumerate(scores):
        bars.append(max(search_bar(row, len(tracks)), least) - LENIENCY)
        if gains := lookup(parts[window].track.words):
            add_gains(row, parts[window].track, tracks, gains, compute)
        nominated += [
            (-row[track], window, int(track))
            for track in np.argsort(-row, kind="stable")[:CANDIDATES]
            if row[track] >= bars[window] - PROMISING
        ]
    found: list[Segment] = []
    pauses = _pauses(recording)
    with progress.task("Locating", len(nominated)) as advance, progress.listening(None):
        for _, window, track in sorted(nominated):
            middle = parts[window].start + parts[window].track.duration / 2
            if not any(s.track == track and s.start <= middle <= s.end for s in found):
                segment = _follow(recording, pauses, parts[window], tracks[track], track)
                if segment and segment.score >= words.SUPPORT:
                    passage = cut(recording, segment.start, segment.end).track
                    gain = lookup(passage.words).get(track, 0.0)
                    segment = replace(segment, score=segment.score + gain)
                if segment and segment.score >= bars[window]:
                    found.append(segment)
            advance(1)
    return _arrange(found)


def _pauses(recording: Track) -> NDArray[np.float64]:
    """The seconds at which it falls quiet, with its start and its end."""
    levels = recording.fingerprint.max(axis=1, initial=0).astype(np.float64)
    floor = np.median(levels) - PAUSE_DECIBELS / FINGERPRINT_DECIBELS if len(levels) else 0
    edges = np.flatnonzero(np.diff(levels < floor, prepend=False, append=False))
    return np.asarray(
        np.r_[0, edges.reshape(-1, 2).mean(axis=1) * FINGERPRINT_SECONDS, recording.duration]
    )


def _follow(
    recording: Track, pauses: NDArray[np.float64], window: Piece, song: Track, number: int
) -> Segment | None:
    """Grow a window's match to the whole performance, and score that."""

    def score(start: float, end: float) -> float:
        passage = cut(recording, start, end).track
        return float(score_pairs([passage, song], np.array([[0, 1]]), ON_CPU)[0])

    if not (seeds := _spans(window, song)):
        return None
    first, last = seeds[0]
    spans = _spans(cut(recording, first - GROWTH_SECONDS, last + GROWTH_SECONDS), song)
    start, end = next((s for s in spans if s[0] < last and s[1] > first), seeds[0])
    for first, last in sorted(spans, key=lambda span: abs(span[0] - start)):
        if (
            0 <= max(first - end, start - last) + MARGIN_SECONDS < JOIN_SECONDS
            and score(first, last) >= STRAY_SCORE
        ):
            start, end = min(start, first), max(end, last)
    parts = list(pairwise([start, *pauses[(pauses > start) & (pauses < end)].tolist(), end]))
    longest = max(parts, key=lambda part: part[1] - part[0])
    own = [
        part
        for part in parts
        if part == longest or (part[1] - part[0] > STRAY_SECONDS and score(*part) >= STRAY_SCORE)
    ]
    start, end = own[0][0], own[-1][1]
    before, after = pauses[pauses <= start].max(), pauses[pauses >= min(end, pauses[-1])].min()
    whole = score(
        before if start - before < PAUSE_REACH else start - MARGIN_SECONDS,
        after if after - end < PAUSE_REACH else end + MARGIN_SECONDS,
    )
    return Segment(start, end, number, max(whole, score(start, end)))


def _spans(piece: Piece, song: Track) -> list[tuple[float, float]]:
    """Where in the recording a piece matches the song, the strongest first."""
    (spans,) = passages(piece.track, [song])
    return [(piece.start + start, piece.start + end) for start, end in spans]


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
