"""Which of a library's tracks are versions of a query, given what the user has decided."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from sqlite3 import Connection

from samesong.descriptors import Track
from samesong.library.cache import known_works
from samesong.library.cache.matcher import Matcher
from samesong.library.decisions import records
from samesong.library.decisions.constraints import Constraints, Pairs
from samesong.library.ingest import transcription
from samesong.library.store import entries, lyric_index, own_works
from samesong.library.store.masters import Masters
from samesong.library.store.recordings import StoredTracks
from samesong.matching import Match
from samesong.matching.fingerprints.overlap import audible_seconds, same_master
from samesong.matching.retrieval import search as retrieval


def search(
    db: Connection, query: Track, top: int, keep_unrelated: bool, matcher: Matcher
) -> list[Match]:
    """Return the `top` matching files, best first.

    The user's decisions on the query's sound, or on a copy of it, overrule the verdicts. A
    confirmed recording is scored even if retrieval did not find it.
    """
    tracks = matcher.memory.tracks(db)
    decided, rejected = records.about(db, query)
    if query.words:
        transcription.warn_of_missing_lyrics(db)
    found, thirds = _ranked(query, tracks, top + len(decided), keep_unrelated, matcher, decided)
    decided = _through_excerpts(db, query, found, rejected) | decided
    for digest in decided.keys() & found.keys():
        if not decided[digest]:
            parted = replace(found[digest], same_performance=False, cents=None)
            found[digest] = replace(parted, verdict="unrelated", probability=0.0)
        elif found[digest].verdict != "same-recording":
            found[digest] = replace(found[digest], verdict="version", probability=1.0)
    files = entries.by_digest(db, [*found, *thirds.values()])
    for digest in thirds.keys() - decided.keys():
        third = entries.within_reach(files[thirds[digest]])
        found[digest] = replace(found[digest], via=third.path, via_id=third.id)
    matches = [
        (match, entry)
        for digest, match in found.items()
        for entry in sorted(files[digest], key=lambda entry: entry.missing)
        if keep_unrelated or match.verdict != "unrelated"
    ]
    best = sorted(matches, key=lambda found: found[0].verdict == "unrelated")[:top]
    facts = ("id", "path", "work", "damage", "missing", "changed")
    return [replace(match, **{f: getattr(entry, f) for f in facts}) for match, entry in best]


def _through_excerpts(
    db: Connection, query: Track, found: Mapping[int, Match], rejected: list[Track]
) -> dict[int, bool]:
    """Extend the user's rejections to excerpts, and return False for each digest ruled out.

    A match is ruled out if it is an excerpt of a `rejected` track. A query that is an excerpt of a
    library track also inherits that track's rejections.
    """
    if not db.execute("SELECT 1 FROM decisions WHERE NOT same").fetchone():
        return {}
    tracks = dict(zip(found, StoredTracks(db, list(found)), strict=True))
    others = [digest for digest, match in found.items() if match.verdict != "same-recording"]
    ruled_out, rejected = set(), list(rejected)
    for digest in found.keys() - others:
        if _is_part_of_any(query, [tracks[digest]]):
            decided, sounds = records.about(db, tracks[digest])
            ruled_out |= {other for other, same in decided.items() if not same}
            rejected += sounds
    return {d: False for d in others if d in ruled_out or _is_part_of_any(tracks[d], rejected)}


def _is_part_of_any(track: Track, wholes: list[Track]) -> bool:
    seconds = audible_seconds(track)
    return any(seconds < audible_seconds(whole) and same_master(track, whole) for whole in wholes)


def _ranked(
    query: Track,
    tracks: StoredTracks,
    top: int,
    keep_unrelated: bool,
    matcher: Matcher,
    decided: Mapping[int, bool],
) -> tuple[dict[int, Match], dict[int, int]]:
    """The matches by the recordings' digests, best first, before any decision overrules them.

    With them comes the digest of the third version that connects each, where there is one.
    """
    db, digests = tracks.db, tracks.digests
    known = known_works.load(tracks, matcher, bool(query.words))

    def decisions(rows: Sequence[int]) -> tuple[Pairs, Pairs]:
        if not (constraints := Constraints(db)):
            return [], []
        return constraints.pairs(
            Masters.of_library(db), {digests[r]: n for n, r in enumerate(rows)}
        )

    def catalogue(rows: Sequence[int]) -> list[list[int]]:
        files = entries.by_digest(db, (digests[row] for row in rows))
        named = (entry.work for row in rows for entry in files[digests[row]] if entry.work)
        works = dict.fromkeys(own_works.spellings(work)[0] for work in named)
        return [[bisect_left(digests, d) for d in own_works.recordings_of(db, w)] for w in works]

    with matcher.cascade(tracks) as cascade:
        found = retrieval.search(
            query,
            cascade,
            top=top,
            keep_unrelated=keep_unrelated,
            gains=lyric_index.query_gains(tracks, query),
            works=known,
            decided={bisect_left(digests, digest): same for digest, same in decided.items()},
            decisions=decisions,
            catalogue=catalogue,
        )
    matches = {digests[one.track]: one.match for one in found}
    thirds = {digests[one.track]: digests[one.via] for one in found if one.via is not None}
    for digest, match in matches.items():
        if query.words and match.words is None and lyric_index.load(tracks.db, digest):
            matches[digest] = replace(match, words=0.0)
    return matches, thirds
