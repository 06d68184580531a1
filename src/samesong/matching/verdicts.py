"""Are these two the same song, and where?"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from samesong import descriptors, progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import chance
from samesong.matching.ensemble import ENSEMBLE
from samesong.matching.evidence import Evidence, explain
from samesong.matching.match import Match, Span, Verdict
from samesong.matching.recording import shared_sound

if TYPE_CHECKING:
    from samesong.audio import Source

PAIR_CHANCE = 2e-4  # of calling two unrelated tracks versions, when nothing else is compared
PAIR_BAR = float(chance.bar(PAIR_CHANCE))


@dataclass(frozen=True)
class Judgement:
    match: Match
    evidence: Evidence


def judge(query: Track, reference: Track, *, bar: float = PAIR_BAR) -> Judgement:
    """A pair is a `version` if its score reaches `bar`. One pair is too little to share out."""
    with progress.listening(None):
        scorer = ENSEMBLE.prepare([query, reference], Compute(device="cpu"))
        (alignment,) = scorer.alignments(np.array([[0, 1]]))
    evidence, score = explain(scorer, alignment), float(alignment["score"])
    overlap = shared_sound(query, reference)
    if overlap and overlap.same_recording:
        whole = Span(overlap.query, overlap.reference)
        return Judgement(Match("same-recording", score, 0, 1.0, (whole,)), evidence)
    verdict: Verdict = "version" if score >= bar and evidence.paths else "unrelated"
    return Judgement(
        Match(verdict, score, evidence.semitones, evidence.tempo, evidence.spans), evidence
    )


def examine(
    query: "Source | Track", reference: "Source | Track", *, threads: int | None = None
) -> Judgement:
    """What `compare` does, with the plot and the paths kept."""
    with ThreadPoolExecutor(min(Compute(threads).cores, 2)) as pool:
        judgement = judge(*pool.map(_described, (query, reference)))
    path = os.fsdecode(reference) if isinstance(reference, str | bytes | os.PathLike) else None
    return replace(judgement, match=replace(judgement.match, path=path))


def compare(
    query: "Source | Track", reference: "Source | Track", *, threads: int | None = None
) -> Match:
    """Judge two recordings from themselves alone: paths, `(samples, sample_rate)` or tracks."""
    return examine(query, reference, threads=threads).match


def _described(source: "Source | Track") -> Track:
    return source if isinstance(source, Track) else descriptors.describe(source)
