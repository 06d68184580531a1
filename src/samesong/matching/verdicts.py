"""Are these two the same song, and where?"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from samesong import descriptors, progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.lyrics import Lyrics, listener_for
from samesong.matching import chance, words
from samesong.matching.comparable import check_comparable
from samesong.matching.ensemble import ENSEMBLE, ON_CPU
from samesong.matching.evidence import Evidence, explain
from samesong.matching.match import Match, Span
from samesong.matching.recording import same_master, shared_sound

if TYPE_CHECKING:
    from samesong.audio import Source

PAIR_CHANCE = 2e-4  # of calling two unrelated tracks versions, when nothing else is compared
PAIR_BAR = float(chance.bar(PAIR_CHANCE))


@dataclass(frozen=True)
class Judgement:
    match: Match
    evidence: Evidence


def judge(
    query: Track,
    reference: Track,
    *,
    bar: float = PAIR_BAR,
    gain: float | None = None,
    compute: Compute = ON_CPU,
) -> Judgement:
    """A pair is a `version` if its score reaches `bar`. One pair is too little to share out.

    `gain` is what their words add, if that is known from a library's index.
    """
    if query.words and reference.words:
        gain = words.pair_gain(query, reference)
    with progress.listening(None):
        scorer = ENSEMBLE.prepare([query, reference], compute)
        (alignment,) = scorer.alignments(np.array([[0, 1]]))
    evidence, music = explain(scorer, alignment), float(alignment["score"])
    score = float(words.fuse(music, gain or 0))
    overlap = shared_sound(query, reference)
    if overlap and overlap.same_recording:
        match = Match("same-recording", score, 0, 1.0, (Span(overlap.query, overlap.reference),))
    elif gain and score >= bar and (music < words.SUPPORT or not evidence.paths):
        match = Match("same-words", score, 0, 1.0, ())
    elif score >= bar and evidence.paths:
        match = Match("version", score, evidence.semitones, evidence.tempo, evidence.spans)
    elif same_master(query, reference):  # an edit of a clip, which scores little
        match = Match("version", score, 0, 1.0, evidence.spans)
    else:
        match = Match("unrelated", score, evidence.semitones, evidence.tempo, evidence.spans)
    match = replace(match, words=gain, threshold=bar, damage=reference.warning)
    return Judgement(match, evidence)


def examine(
    query: "Source | Track",
    reference: "Source | Track",
    *,
    lyrics: Lyrics = False,
    compute: Compute = ON_CPU,
) -> Judgement:
    """What `compare` does, with the plot and the paths kept."""
    listener_for(lyrics, compute)  # load the model once, or fail before the analysis
    half = compute if lyrics else replace(compute, threads=max(compute.cores // 2, 1))

    def described(source: "Source | Track") -> Track:
        if isinstance(source, Track):
            return check_comparable(source)
        return descriptors.describe(source, lyrics=lyrics, compute=half)

    with ThreadPoolExecutor(min(compute.cores, 2)) as pool:
        judgement = judge(*pool.map(described, (query, reference)), compute=compute)
    path = os.fsdecode(reference) if isinstance(reference, str | bytes | os.PathLike) else None
    return replace(judgement, match=replace(judgement.match, path=path))


def compare(
    query: "Source | Track",
    reference: "Source | Track",
    *,
    lyrics: Lyrics = False,
    compute: Compute | None = None,
) -> Match:
    """Judge two recordings from themselves alone: paths, `(samples, sample_rate)` or tracks.

    `lyrics` also compares their words, as for `describe`.
    """
    return examine(query, reference, lyrics=lyrics, compute=compute or Compute()).match
