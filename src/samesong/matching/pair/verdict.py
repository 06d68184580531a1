"""The verdict on two recordings: whether they are the same song, and where they match."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from samesong import descriptors, progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.descriptors.background import background
from samesong.lyrics import Lyrics, listener_for
from samesong.matching.fingerprints.overlap import same_master, shared_sound
from samesong.matching.fingerprints.playback import Playback, find_playback
from samesong.matching.match import Match, Span, nearest_semitones
from samesong.matching.pair.evidence import Evidence, explain
from samesong.matching.scoring import lyric_gain, thresholds
from samesong.matching.scoring.model import ScoreModel, default_model
from samesong.matching.scoring.odds import Odds
from samesong.matching.scoring.scorer import ON_CPU, Scorer
from samesong.matching.tracks.validation import check_comparable

if TYPE_CHECKING:
    from samesong.audio import Source

# A pair under the threshold is a version all the same if it proves to be one performance. That is
# tested from this score on, if the two are aligned over this share of the shorter.
PLAYBACK_SCORE, PLAYBACK_SHARE = 3.5, 0.6


@dataclass(frozen=True)
class Judgement:
    """A `Match`, with the plot and the paths that its evidence was read from."""

    match: Match
    evidence: Evidence


def judge(
    query: Track,
    reference: Track,
    model: ScoreModel,
    threshold: float | None = None,
    *,
    gain: float | None = None,
    compute: Compute = ON_CPU,
) -> Judgement:
    """Score two analysed tracks, and give the verdict with its evidence.

    Parameters
    ----------
    threshold
        The score that makes a `version`. By default, that of two tracks compared alone.
    gain
        What shared lyrics add to the score. It is ignored if both tracks carry their own lyrics.
    """
    if threshold is None:
        threshold = thresholds.for_pair(model.null)
    if query.words and reference.words:
        gain = lyric_gain.pair_gain(query, reference)
    with progress.listening(None):
        scorer = Scorer(model, [query, reference], compute)
        features, scores = scorer.measure(np.array([[0, 1]]))
    evidence, music = explain(scorer, features), float(scores[0])
    score = float(lyric_gain.fuse(music, gain or 0))
    overlap = shared_sound(query, reference)
    aligned = Match("version", score, evidence.semitones, evidence.tempo, evidence.spans)
    exact = Match("version", score, 0, 1.0, evidence.spans, probability=1.0)
    exact = replace(exact, same_performance=True, cents=0)
    is_version = score >= threshold and bool(evidence.paths)
    if overlap and overlap.same_recording:
        spans = (Span(overlap.query, overlap.reference),)
        match = replace(exact, verdict="same-recording", spans=spans)
    elif playback := _playback(query, reference, aligned, is_version):
        semitones, cents = nearest_semitones(playback.cents), playback.cents
        match = replace(exact, semitones=semitones, tempo=playback.speed, cents=cents)
    elif gain and score >= threshold and (music < lyric_gain.SUPPORT or not evidence.paths):
        match = Match("same-words", score, 0, 1.0, ())
    elif same_master(query, reference):  # an edited copy, too short for the tests above
        match = exact
    elif is_version:
        match = replace(aligned, key_change=evidence.key_change)
    else:
        match = replace(aligned, verdict="unrelated")
    probability = match.probability or float(Odds.expected(model.null, 1).probability(score))
    match = replace(
        match, words=gain, threshold=threshold, probability=probability, damage=reference.warning
    )
    return Judgement(match, evidence)


def _playback(query: Track, reference: Track, aligned: Match, is_version: bool) -> Playback | None:
    """How the query plays the reference's own performance in their best span, if it does."""
    if not aligned.spans:
        return None
    start, end = span = aligned.spans[0].query
    shorter = min(query.duration, reference.duration / aligned.tempo)
    if is_version or (aligned.score >= PLAYBACK_SCORE and end - start >= PLAYBACK_SHARE * shorter):
        return find_playback(query, reference, span, aligned.tempo, aligned.semitones)
    return None


def certainty(match: Match) -> int:
    """What orders two verdicts on one pair: the same performance, then a match, then none."""
    return match.same_performance + (match.verdict != "unrelated")


def behind_speech(match: Match) -> Match:
    """A match with a track's `background`, as one with the track, which is more than a copy."""
    return replace(match, verdict="version") if match.verdict == "same-recording" else match


def judge_through_speech(
    query: Track,
    reference: Track,
    model: ScoreModel,
    threshold: float | None = None,
    *,
    compute: Compute = ON_CPU,
) -> Judgement:
    """Like `judge`, but if one of the two is talked over, the music behind the speech counts too.

    If both are, that music is most likely a bed or a jingle, and says nothing about the two.
    """
    plain = judge(query, reference, model, threshold, compute=compute)
    if plain.match.same_performance:
        return plain
    first, second = background(query), background(reference)
    if bool(first) == bool(second):
        return plain
    other = judge(first or query, second or reference, model, threshold, compute=compute)
    other = replace(other, match=behind_speech(other.match))
    return other if certainty(other.match) > certainty(plain.match) else plain


def examine(
    query: "Source | Track",
    reference: "Source | Track",
    *,
    lyrics: Lyrics = False,
    compute: Compute = ON_CPU,
    model: ScoreModel | None = None,
) -> Judgement:
    """Like `compare`, but also return the cross recurrence plot and its paths."""
    listener_for(lyrics, compute)  # load the model once, or fail before the analysis
    # The two recordings are analysed at once, each on half of the cores unless it is transcribed.
    half = compute if lyrics else replace(compute, threads=max(compute.cores // 2, 1))

    def described(source: "Source | Track") -> Track:
        if isinstance(source, Track):
            return check_comparable(source)
        return descriptors.describe(source, lyrics=lyrics, compute=half, spectrogram=True)

    with ThreadPoolExecutor(min(compute.cores, 2)) as pool:
        first, second = pool.map(described, (query, reference))
    judgement = judge_through_speech(first, second, model or default_model(), compute=compute)
    path = os.fsdecode(reference) if isinstance(reference, str | bytes | os.PathLike) else None
    return replace(judgement, match=replace(judgement.match, path=path))


def compare(
    query: "Source | Track",
    reference: "Source | Track",
    *,
    lyrics: Lyrics = False,
    compute: Compute | None = None,
    model: ScoreModel | None = None,
) -> Match:
    """Say whether two recordings are versions of one song, from those two alone.

    Parameters
    ----------
    query, reference
        Each is the path of an audio file, `(samples, sample_rate)`, or a `Track`.
    lyrics
        Whether to transcribe and compare what is sung: True, or a Whisper model's name or folder.
    compute
        Where the work runs. By default, on every core.
    model
        A score model to use in place of the default one.

    Returns
    -------
    Match
        The verdict and the score, with the key, the tempo and the passages that match.
    """
    compute = compute or Compute()
    return examine(query, reference, lyrics=lyrics, compute=compute, model=model).match
