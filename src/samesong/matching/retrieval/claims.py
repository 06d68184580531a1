"""Passages of a long recording against a track, and the claim that it plays that very track."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from samesong.descriptors import Track
from samesong.descriptors.background import background, talked_over
from samesong.descriptors.spectrum import HOP_SECONDS
from samesong.descriptors.track import FINGERPRINT_SECONDS
from samesong.matching.fingerprints.playback import Playback, find_playback, follow
from samesong.matching.match import Match, nearest_semitones
from samesong.matching.pair.evidence import explain
from samesong.matching.retrieval.timeline import Claim, Floats, step_of
from samesong.matching.scoring.model import ScoreModel
from samesong.matching.scoring.scorer import ON_CPU, Scorer, score_pairs
from samesong.matching.tracks.segments import cut

Extent = tuple[float, float]  # a start and an end, in seconds of the recording

FOLLOWED_SECONDS = 900.0  # each way from where it was recognised
# A step gains the cosine of the two fingerprints' changes less this. The same sound has about 0.9,
# or 0.5 halfway through a crossfade, and other sound about 0. Silence in both gains a little.
EVEN_COSINE, SILENCE_GAIN = 0.3, 0.03
# It is the same recording if the median cosine is so high, and if it is off by no more than these
# cents, and these seconds over the passage that was tested.
COPY_COSINE, COPY_CENTS, COPY_SLIP = 0.85, 5, 0.12


class Claimant:
    """Makes claims on one recording.

    Its `hearings` are the recording, and then its `background` if it is talked over anywhere.
    """

    def __init__(self, model: ScoreModel, recording: Track) -> None:
        self.model = model
        self.hearings = [recording, *filter(None, [background(recording)])]
        spectrogram = recording.spectrogram if len(self.hearings) > 1 else None
        self._spoken = talked_over(spectrogram) if spectrogram else np.zeros(1, np.bool_)

    def is_spoken(self, seconds: ArrayLike) -> NDArray[np.bool_]:
        """Whether the recording is talked over around each of these times."""
        frames = (np.asarray(seconds) / HOP_SECONDS).astype(int)
        return np.asarray(self._spoken.take(frames, mode="clip"))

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

    def scores(self, song: Track, extents: Sequence[Extent]) -> list[float]:
        passages = [cut(self.hearings[0], *extent).track for extent in extents]
        pairs = np.array([(number + 1, 0) for number in range(len(passages))])
        return [*score_pairs(self.model, [song, *passages], pairs, ON_CPU).tolist()]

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


def _gains(times: Floats, seconds: Floats, products: ArrayLike, squares: ArrayLike) -> Floats:
    """The gain at each of the recording's `times`, from what `follow` returns."""
    gains = np.subtract(products, np.multiply(EVEN_COSINE + SILENCE_GAIN, squares)) + SILENCE_GAIN
    return np.asarray(np.interp(times, seconds, gains))


def _played(aligned: Match, found: Playback, cosine: float) -> Match:
    match = replace(aligned, same_performance=True)
    slip = abs(found.speed - 1) * np.ptp(aligned.spans[0].query)
    if cosine >= COPY_COSINE and abs(found.cents) <= COPY_CENTS and slip <= COPY_SLIP:
        return replace(match, verdict="same-recording", semitones=0, tempo=1.0, cents=0)
    semitones = nearest_semitones(found.cents)
    return replace(match, semitones=semitones, tempo=found.speed, cents=found.cents)
