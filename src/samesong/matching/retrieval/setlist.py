"""Which songs a long recording plays, and when."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.descriptors import Track
from samesong.descriptors.track import FINGERPRINT_DECIBELS, FINGERPRINT_SECONDS
from samesong.matching.pair.evidence import where_played
from samesong.matching.retrieval.cascade import Cascade, best_rows
from samesong.matching.scoring import lyric_gain, thresholds
from samesong.matching.scoring.model import ScoreModel
from samesong.matching.scoring.scorer import ON_CPU, score_pairs
from samesong.matching.tracks.segments import Segment, cut, windows

WINDOW_SECONDS = 100.0  # short enough to lie mostly within one song
# A window's match is followed up if it scores within this of the threshold, since it may pass once
# it has been extended to the whole song.
PROMISING = 1.5
CANDIDATES = 3  # the most tracks that are followed up for one window
GROWTH_SECONDS = 150.0  # searched on each side of a window's match, for the rest of the song
MARGIN_SECONDS = 5.0  # added at each end of a match when it is scored, unless a pause is near
PAUSE_REACH = 90.0  # seconds from a match within which a pause may be its song's start or end
PAUSE_DECIBELS = 25.0  # a pause is this far under the recording's median level
# The part of a match beyond a pause may belong to the next song. It is kept only if it lasts over
# `STRAY_SECONDS` and scores `STRAY_SCORE` alone. A nearby span needs that score to be joined on.
STRAY_SECONDS = 30.0
STRAY_SCORE = 4.0
OVERLAP = 0.3  # a play is dropped if better plays of other tracks cover more than this share of it
JOIN_SECONDS = 45.0  # two plays of one track with a shorter gap are one performance


@dataclass(frozen=True)
class Play:
    """A setlist entry: the track with index `track` is played from `start` to `end` seconds."""

    start: float
    end: float
    track: int
    score: float


def locate(
    recording: Track, cascade: Cascade, lookup: lyric_gain.Lookup = lambda lyrics: {}
) -> list[Play]:
    """Find which of a collection's tracks a long recording plays, and when.

    The recording is cut into overlapping windows, and each is scored as a query. A window's best
    matches are then extended to the whole passage that matches, and that passage is scored. Where
    passages overlap, the best stays.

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
    tracks, model = cascade.tracks, cascade.model
    if not len(tracks):
        return []
    parts, seeds = windows(recording, WINDOW_SECONDS), []
    scores = cascade.score_queries([part.track for part in parts])
    needed = thresholds.for_locate(model.null, scores)
    for window, row in enumerate(scores):
        if gains := lookup(parts[window].track.words):
            cascade.add_lyrics(row, parts[window].track, gains)
        seeds += [
            (-row[track], window, track)
            for track in best_rows(row, CANDIDATES)
            if row[track] >= needed[window] - PROMISING
        ]
    found: list[Play] = []
    pauses = _pauses(recording)
    with progress.task("Locating", len(seeds)) as advance, progress.listening(None):
        for _, window, track in sorted(seeds):
            middle = parts[window].start + parts[window].track.duration / 2
            if not any(p.track == track and p.start <= middle <= p.end for p in found):
                play = _grow(model, recording, pauses, parts[window], tracks[track], track)
                if play and play.score >= lyric_gain.SUPPORT:
                    passage = cut(recording, play.start, play.end).track
                    play = replace(play, score=play.score + lookup(passage.words).get(track, 0.0))
                if play and play.score >= needed[window]:
                    found.append(play)
            advance(1)
    return _arrange(found)


def _pauses(recording: Track) -> NDArray[np.float64]:
    """The middle of each quiet stretch, in seconds, preceded by 0 and followed by the duration."""
    levels = recording.fingerprint.max(axis=1, initial=0).astype(np.float64)
    floor = np.median(levels) - PAUSE_DECIBELS / FINGERPRINT_DECIBELS if len(levels) else 0
    edges = np.flatnonzero(np.diff(levels < floor, prepend=False, append=False))
    return np.asarray(
        np.r_[0, edges.reshape(-1, 2).mean(axis=1) * FINGERPRINT_SECONDS, recording.duration]
    )


def _grow(
    model: ScoreModel,
    recording: Track,
    pauses: NDArray[np.float64],
    window: Segment,
    song: Track,
    number: int,
) -> Play | None:
    """Extend a window's match with `song` to the whole performance, and score that.

    `number` is the song's index in the collection. Returns None if no path aligns the two.
    """

    def score(start: float, end: float) -> float:
        passage = cut(recording, start, end).track
        return float(score_pairs(model, [passage, song], np.array([[0, 1]]), ON_CPU)[0])

    if not (seeds := _spans(model, window, song)):
        return None
    # Align again with more of the recording, and join on nearby spans that score well alone.
    first, last = seeds[0]
    spans = _spans(model, cut(recording, first - GROWTH_SECONDS, last + GROWTH_SECONDS), song)
    start, end = next((s for s in spans if s[0] < last and s[1] > first), seeds[0])
    for first, last in sorted(spans, key=lambda span: abs(span[0] - start)):
        if (
            0 <= max(first - end, start - last) + MARGIN_SECONDS < JOIN_SECONDS
            and score(first, last) >= STRAY_SCORE
        ):
            start, end = min(start, first), max(end, last)
    # Split the match at pauses, and drop the parts at its ends that are short or score poorly.
    parts = list(pairwise([start, *pauses[(pauses > start) & (pauses < end)].tolist(), end]))
    longest = max(parts, key=lambda part: part[1] - part[0])
    own = [
        part
        for part in parts
        if part == longest or (part[1] - part[0] > STRAY_SECONDS and score(*part) >= STRAY_SCORE)
    ]
    start, end = own[0][0], own[-1][1]
    # Also score it out to the nearest pauses, which may be the true ends of the performance.
    before, after = pauses[pauses <= start].max(), pauses[pauses >= min(end, pauses[-1])].min()
    whole = score(
        before if start - before < PAUSE_REACH else start - MARGIN_SECONDS,
        after if after - end < PAUSE_REACH else end + MARGIN_SECONDS,
    )
    return Play(start, end, number, max(whole, score(start, end)))


def _spans(model: ScoreModel, segment: Segment, song: Track) -> list[tuple[float, float]]:
    """The (start, end) seconds of the recording where a segment matches `song`, the best first."""
    (spans,) = where_played(model, segment.track, [song])
    return [(segment.start + start, segment.start + end) for start, end in spans]


def _overlap(a: Play, b: Play) -> float:
    return max(min(a.end, b.end) - max(a.start, b.start), 0.0)


def _arrange(found: list[Play]) -> list[Play]:
    """Resolve overlaps in favour of the higher score, and join successive plays of one track."""
    kept: list[Play] = []
    for play in sorted(found, key=lambda play: -play.score):
        rivals = [other for other in kept if other.track != play.track]
        if sum(_overlap(play, other) for other in rivals) > OVERLAP * (play.end - play.start):
            continue
        start = max([play.start, *(o.end for o in rivals if o.start <= play.start < o.end)])
        end = min([play.end, *(o.start for o in rivals if start < o.start < play.end)])
        kept.append(Play(start, end, play.track, play.score))
    setlist: list[Play] = []
    for play in sorted(kept, key=lambda play: play.start):
        if (
            setlist
            and (last := setlist[-1]).track == play.track
            and play.start - last.end < JOIN_SECONDS
        ):
            end, score = max(last.end, play.end), max(last.score, play.score)
            setlist[-1] = Play(last.start, end, last.track, score)
        else:
            setlist.append(play)
    return setlist
