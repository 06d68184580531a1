"""Segments: the parts of a track that are aligned.

Long silences are cut out, so that padding changes no score. A long recording changes key and song,
so it is compared in overlapping segments. Each segment can map its own times back to the
recording's.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.descriptors import Chromagram, Track
from samesong.descriptors.spectrogram import Spectrogram
from samesong.descriptors.track import ENVELOPE_SECONDS, FINGERPRINT_SECONDS, Envelopes
from samesong.matching.tracks.silence import Intervals, complement, long_silences, total

LONGEST_WHOLE = 600.0  # seconds of sound that are aligned whole; nearly every song is shorter
SEGMENT_SECONDS = 360.0  # segments overlap by half, so any three minutes lie within one
# If a recording has more seconds of silence than this inside it, only that at its ends is cut out.
# A pair's plot is shown in the files' own time, so its size grows with the silence in a segment.
MOST_INNER_SILENCE = 3600.0


@dataclass(frozen=True)
class Segment:
    """A part of a recording, possibly with some intervals cut out of it.

    Attributes
    ----------
    track
        The part itself, with its own times starting from 0.
    start
        The time in the recording at which it begins, in seconds.
    splices
        For each interval that was cut out, the time of the join in the segment and the time in the
        recording at which the segment resumes.
    """

    track: Track
    start: float
    splices: tuple[tuple[float, float], ...] = ()

    def in_recording(self, seconds: ArrayLike) -> NDArray[np.float64]:
        """Convert times in the segment to times in the recording, both in seconds."""
        own, recorded = np.array([(0.0, self.start), *self.splices]).T
        offsets = (recorded - own)[own.searchsorted(np.asarray(seconds), "right") - 1]
        return np.asarray(np.add(seconds, offsets), np.float64)

    def only(self, kept: Intervals) -> "Segment":
        """A new segment made of the `kept` intervals, joined end to end. It has no lyrics."""
        edges = np.r_[0, np.diff(kept).cumsum()]  # of the intervals, in the new segment

        def rows(values: NDArray[np.uint8], step: float) -> NDArray[np.uint8]:
            # Lengths come from the rounded edges, so rounding errors do not add up over splices.
            firsts, counts = np.rint(kept[:, 0] / step), np.diff(np.rint(edges / step))
            slices = zip(firsts.astype(int), (firsts + counts).astype(int), strict=True)
            return np.concatenate([values[first:last] for first, last in slices])

        splices = []
        for (first, last), edge in zip(kept.tolist(), edges.tolist(), strict=False):
            splices.append((edge, float(self.in_recording(first))))
            splices += [(edge + at - first, to) for at, to in self.splices if first < at < last]
        descriptors = {
            name: Chromagram(rows(gram.values, gram.step), gram.step)
            for name, gram in self.track.descriptors.items()
        }
        fingerprint = rows(self.track.fingerprint, FINGERPRINT_SECONDS)
        track = Track(descriptors, float(edges[-1]), fingerprint=fingerprint)
        return Segment(track, splices[0][1], tuple(splices[1:]))

    def without(self, left_out: Intervals) -> "Segment":
        """The segment with some intervals cut out, or unchanged if that would leave nothing."""
        kept = complement(left_out, self.track.duration)
        return self.only(kept) if len(left_out) and len(kept) else self


def cut(track: Track, start: float, end: float) -> Segment:
    """The descriptors and lyrics between two times in seconds, to the nearest step.

    The fingerprint is dropped, so the scorer cannot discount shared sound as a jingle. The cut
    therefore matches a track even if they share only a passage of the same recording, which is what
    `locate` looks for.
    """
    start, end = max(start, 0.0), min(end, track.duration)
    part = Segment(track, 0.0).only(np.array([[start, end]])).track
    words = track.words and track.words.between(start, end)
    return Segment(Track(part.descriptors, part.duration, words=words), start)


def excerpt(track: Track, start: float, end: float) -> Segment:
    """Like `cut`, but with all that shows whether the part is another track's own sound."""
    first, last = (int(second / FINGERPRINT_SECONDS) for second in (start, end))
    segment = cut(track, first * FINGERPRINT_SECONDS, end)
    frames = slice(*(round(n * FINGERPRINT_SECONDS / ENVELOPE_SECONDS) for n in (first, last)))
    fine, whole = track.envelopes, track.spectrogram
    part = replace(
        segment.track,
        fingerprint=track.fingerprint[first:last],
        envelopes=fine and Envelopes.of(fine.values[frames], fine.spectrum),
        spectrogram=whole and Spectrogram(whole.codes[frames]),
    )
    return Segment(part, segment.start)


def segments(track: Track) -> list[Segment]:
    """Remove a track's long silences, and split what remains if it exceeds `LONGEST_WHOLE`."""
    silences = long_silences(track)
    inner = (silences[:, 0] > 0) & (silences[:, 1] < track.duration)
    if total(silences[inner]) > MOST_INNER_SILENCE:
        silences = silences[~inner]
    sound = Segment(track, 0.0).without(silences)
    if sound.track.duration <= LONGEST_WHOLE:
        return [sound]
    firsts = starts(sound.track.duration, SEGMENT_SECONDS)
    return [sound.only(np.array([[first, first + SEGMENT_SECONDS]])) for first in firsts]


def starts(duration: float, seconds: float) -> list[float]:
    """Evenly spaced starts of windows of `seconds` that cover `duration`, overlapping by half."""
    count = max(math.ceil(2 * duration / seconds) - 1, 1)
    return [*np.linspace(0, duration - seconds, count).clip(min=0).tolist()]
