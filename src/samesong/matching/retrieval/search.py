"""One recording against many."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from samesong import progress
from samesong.descriptors import Track
from samesong.descriptors.background import background
from samesong.matching.candidates import budget
from samesong.matching.clustering.grouping import RELATED
from samesong.matching.clustering.medleys import in_separate_parts
from samesong.matching.fingerprints.overlap import same_master, shared_sound
from samesong.matching.match import Match
from samesong.matching.pair.verdict import behind_speech, certainty, judge
from samesong.matching.retrieval import stated_works
from samesong.matching.retrieval.cascade import Cascade, Integers, Scores, best_rows
from samesong.matching.retrieval.nearby import Decisions, works_near
from samesong.matching.retrieval.weighing import Size, Weighed, weigh
from samesong.matching.scoring import thresholds
from samesong.matching.scoring.null_model import HIGH_SCORE
from samesong.matching.works.inference import Works

# So many of the best tracks have their fingerprints compared with the query's, whatever their
# scores, because a short clip scores little even against its own recording.
FINGERPRINTED = 10
# The query is scored against more versions of the works that it has most evidence with.
FOLLOWED_WORKS, FOLLOWED_VERSIONS = 4, 16
# A short and much altered master may score under the threshold of a large collection. So if a query
# lasts no longer than this, so many of its best tracks with such a score are judged all the same.
CLIP_SECONDS, CLIP_TRIES, CLIP_SCORE = 90.0, 2, 4.5


class Found(NamedTuple):
    """A track's number and its match. If that rests on a third version, `via` is its number."""

    track: int
    match: Match
    via: int | None = None


def search(
    query: Track,
    cascade: Cascade,
    *,
    top: int = 10,
    keep_unrelated: bool = False,
    gains: Mapping[int, float] | None = None,
    works: Works | None = None,
    decided: Mapping[int, bool] | None = None,
    decisions: Decisions = lambda rows: ((), ()),
    catalogue: stated_works.Catalogue = lambda rows: [],
) -> list[Found]:
    """The `top` matches among the cascade's tracks: the query's own performance, then its versions.

    If the query is talked over, the music behind the speech is searched for too.

    Parameters
    ----------
    keep_unrelated
        Whether the tracks that are no match are ranked too, after the others.
    gains
        What shared lyrics add to the scores of some tracks, by number.
    works
        What grouping has found out about the tracks. Without it, those near the query are grouped,
        keeping to the user's `decisions`.
    decided
        Whether the user has confirmed or rejected some tracks as the query's song. The first are
        returned whatever they score, for the caller to overrule, and the others lend no evidence.
    catalogue
        The works that the user has filed the tracks under.
    """
    if not len(cascade.tracks):
        return []
    known = _Known(gains or {}, works, decided or {}, decisions, catalogue)
    found = _search(query, cascade, top, keep_unrelated, known)
    if not any(one.match.same_performance for one in found) and (behind := background(query)):
        for one in _search(behind, cascade, top, False, known):
            found.append(one._replace(match=behind_speech(one.match)))
    best: dict[int, Found] = {}
    for one in sorted(found, key=lambda one: -certainty(one.match)):
        best.setdefault(one.track, one)
    return [one for n, one in enumerate(best.values()) if n < top or known.decided.get(one.track)]


class _Known(NamedTuple):
    """The arguments of `search` that say what is known about the tracks."""

    gains: Mapping[int, float]
    works: Works | None
    decided: Mapping[int, bool]
    decisions: Decisions
    catalogue: stated_works.Catalogue


def _search(
    query: Track, cascade: Cascade, top: int, keep_unrelated: bool, known: _Known
) -> list[Found]:
    tracks, (gains, works, decided, decisions, catalogue) = cascade.tracks, known
    (scores,) = cascade.score_queries([query], budget.search_candidates(top))
    if gains:
        cascade.add_lyrics(scores, query, gains)
    copies = [row for row in best_rows(scores, FINGERPRINTED) if same_master(query, tracks[row])]
    copies.sort(key=lambda row: not _is_same_recording(query, tracks[row]))
    stated = stated_works.likeliest(
        scores, thresholds.for_strengths(cascade.model.null, len(tracks)), catalogue
    )
    cascade.fill(scores, query, {row for work in stated for row in work})

    # From here on only the tracks that can be results count, so the rest cost no time.
    rows = np.union1d(np.flatnonzero(scores > -np.inf), np.array([*decided], np.int64))
    if works:
        size = Size(len(tracks), works.lone)
        rows = np.arange(len(tracks)) if keep_unrelated else works.around(rows)
        places = np.full(len(tracks), -1)
        places[rows] = np.arange(len(rows))
    else:
        near, works = works_near(scores, cascade, copies, decisions)
        size = Size(len(tracks), len(tracks) - len(near) + works.lone)
        rows = np.arange(len(tracks)) if keep_unrelated else np.union1d(rows, near)
        places = rows.searchsorted(near)
    cascade, scores, works = cascade.only(rows), scores[rows], works.moved(places, len(rows))
    confirmed, barred = ([row for row in decided if decided[row] == same] for same in (True, False))
    copies, confirmed, barred = (rows.searchsorted(x).tolist() for x in (copies, confirmed, barred))

    weighed = _weigh_in_full(query, cascade, scores, works, size, barred)
    filed = [rows.searchsorted(work) for work in stated]
    weighed = stated_works.lend(weighed, scores, filed, works.stand_ins, barred)
    versions = np.flatnonzero(weighed.strengths >= weighed.threshold)
    versions = versions[np.lexsort((-weighed.strengths[versions], -scores[versions]))]
    ranked = [*copies, *versions.tolist()]
    if keep_unrelated:
        ranked += np.argsort(-weighed.ranking(works), kind="stable")[: top + len(versions)].tolist()
    results = list(dict.fromkeys([*list(dict.fromkeys(ranked))[:top], *confirmed]))
    cascade.fill(scores, query, results)
    tries = best_rows(scores, CLIP_TRIES * (query.duration <= CLIP_SECONDS))
    tries = [row for row in tries if scores[row] >= CLIP_SCORE and row not in results]
    found = (
        _found(query, cascade, row, scores, gains.get(int(rows[row])), weighed, works)
        for row in (*results, *tries)
    )
    kept = (one for one in found if one.track in results or one.match.same_performance)
    return [_renumbered(one, rows) for one in kept]


def _weigh_in_full(
    query: Track, cascade: Cascade, scores: Scores, works: Works, size: Size, barred: list[int]
) -> Weighed:
    """Weigh a query, after filling in its `scores` with more versions of its likeliest works."""
    null = cascade.model.null
    cascade.fill(scores, query, _followed(weigh(null, scores, works, size, barred), works))
    weighed = weigh(null, scores, works, size, barred)
    if medleys := _misleading(query, cascade, weighed, works):
        return weigh(null, scores, works, size, barred + medleys)
    return weighed


def _renumbered(found: Found, rows: Integers) -> Found:
    via = None if found.via is None else int(rows[found.via])
    return Found(int(rows[found.track]), found.match, via)


def _followed(weighed: Weighed, works: Works) -> list[int]:
    """The surest versions of the works that the query has most evidence with."""
    rows = []
    for label in sorted(weighed.by_work, key=lambda work: -weighed.by_work[work])[:FOLLOWED_WORKS]:
        members = np.flatnonzero(works.labels == label)
        order = np.argsort(-works.memberships[members], kind="stable")
        rows += members[order[:FOLLOWED_VERSIONS]].tolist()
    return rows


def _misleading(query: Track, cascade: Cascade, weighed: Weighed, works: Works) -> list[int]:
    """The tracks that alone tie the query to a work, and play the two in separate parts.

    Such a track is a medley that grouping could not know, having only one of its songs.
    """
    found = []
    is_lent = (weighed.strengths >= weighed.threshold) & (weighed.alone < weighed.threshold)
    for label in np.unique(works.labels[works.stand_ins[is_lent]]).tolist():
        linked = np.flatnonzero((works.labels == label) & (weighed.links > 0)).tolist()
        if len(linked) == 1 and (partners := works.partners(linked[0])):
            third, partner = cascade.tracks[linked[0]], cascade.tracks[partners[0]]
            with progress.listening(None):
                if in_separate_parts(cascade.model, third, [query, partner]):
                    found += np.flatnonzero(works.stand_ins == linked[0]).tolist()
    return found


def _found(
    query: Track,
    cascade: Cascade,
    row: int,
    scores: Scores,
    gain: float | None,
    weighed: Weighed,
    works: Works,
) -> Found:
    """Judge one track. Its threshold is moved past its score if the other evidence overrules it."""
    score, strength = float(scores[row]), float(weighed.strengths[row])
    needed = weighed.threshold + float(weighed.offsets[row])
    if strength == -np.inf:  # it was no candidate, and is ranked by diffusion alone
        strength = min(score - float(weighed.offsets[row]), HIGH_SCORE)
    if (score >= needed) != (strength >= weighed.threshold):
        needed = score - (strength - weighed.threshold)
    match = judge(query, cascade.tracks[row], cascade.model, needed, gain=gain).match
    if match.probability < 1:  # which only the same performance has
        match = replace(match, probability=float(weighed.odds.probability(strength)))
    is_lent = weighed.alone[row] < weighed.threshold <= strength
    if not is_lent or match.same_performance or match.verdict == "same-words":
        return Found(row, match)
    match = replace(match, verdict="version")  # even if the two have no path at all
    via = weighed.lenders.get(row, _third_version(int(works.stand_ins[row]), weighed, works))
    if via is not None and match.score < RELATED:  # its own alignment may be a coincidence
        match = replace(match, semitones=0, tempo=1.0, spans=(), key_change=0)
    return Found(row, match, via)


def _third_version(track: int, weighed: Weighed, works: Works) -> int | None:
    """The version that the query matches best, of a track's close partners or else of its work."""
    others = np.flatnonzero(works.labels == works.labels[track])
    for some in (works.partners(track), others[others != track].tolist()):
        if linked := [other for other in some if weighed.links[other] > 0]:
            return max(linked, key=lambda other: float(weighed.links[other]))
    return None


def _is_same_recording(query: Track, reference: Track) -> bool:
    overlap = shared_sound(query, reference)
    return bool(overlap and overlap.same_recording)
