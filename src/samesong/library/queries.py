"""Questions about one recording: which tracks are versions of it, and which it plays where."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from samesong import descriptors, matching
from samesong.audio.quality import Quality
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.library import decisions, entries, identity, listening, recognition, recordings, words
from samesong.library.entries import Entry
from samesong.library.groups import within_reach
from samesong.library.index import Index
from samesong.library.recordings import StoredTracks
from samesong.lyrics import Lyrics
from samesong.matching.comparable import check_comparable

if TYPE_CHECKING:
    from samesong.audio import Source


@dataclass(frozen=True)
class Played:
    """A song of the library, heard in a long recording between two seconds."""

    start: float
    end: float
    score: float
    track: Entry

    @property
    def id(self) -> str:
        return self.track.id

    @property
    def path(self) -> str:
        return self.track.path

    def to_json(self) -> dict[str, Any]:
        times = {"start": round(self.start, 2), "end": round(self.end, 2)}
        return times | self.track.to_json() | {"score": round(self.score, 3)}


def describe(
    db: Connection, source: "Source | Track | Entry", lyrics: Lyrics | None, compute: Compute
) -> Track:
    """Analyse a query, unless the library has its descriptors, and listen to it likewise."""
    if isinstance(source, Track):
        return check_comparable(source)
    track = _music(db, source, compute)
    if not listening.model(db, lyrics):
        return track
    heard = words.load(db, recordings.digest_for(track))
    if heard is None and not isinstance(source, Entry):
        listener = listening.listener(db, lyrics, compute)
        heard = listener.hear(source, track.duration) if listener else None
    return replace(track, words=heard)


def _music(db: Connection, source: "Source | Entry", compute: Compute) -> Track:
    if isinstance(source, Entry):
        return _stored(db, source.digest, source.damage, source.as_added.quality)
    known = recognition.at(db, source) if isinstance(source, identity.PATH_TYPES) else None
    if known and not (known.outdated or known.unmeasured):
        return _stored(db, known.digest, known.content.damage, known.content.quality)
    return descriptors.describe(source, compute=compute)


def _stored(db: Connection, digest: int, damage: str | None, quality: bytes | None) -> Track:
    """A recording's track, with what is known of one of its files."""
    track = StoredTracks(db, [digest])[0]
    return replace(track, warning=damage, quality=Quality.unpack(quality) if quality else None)


def search(
    db: Connection,
    query: Track,
    top: int,
    keep_unrelated: bool,
    index: Index | None,
    compute: Compute,
) -> "list[matching.Match]":
    """The user's decisions on the query's sound, or on a copy of it, overrule the verdicts.

    With no `index`, every track is scored in full.
    """
    tracks = StoredTracks(db)
    decided, rejected = decisions.about(db, query)
    if query.words:
        listening.mention_unheard(db)
    found = _ranked(query, tracks, top + len(decided), keep_unrelated, index, compute)
    if unseen := [digest for digest, same in decided.items() if same and digest not in found]:
        found |= _ranked(query, StoredTracks(db, unseen), len(unseen), True, None, compute)
    decided = _through_excerpts(db, query, found, rejected) | decided
    for digest in decided.keys() & found.keys():
        if not decided[digest]:
            found[digest] = replace(found[digest], verdict="unrelated")
        elif found[digest].verdict != "same-recording":
            found[digest] = replace(found[digest], verdict="version")
    files = entries.by_digest(db, found)
    matches = [
        (match, entry)
        for digest, match in found.items()
        for entry in sorted(files[digest], key=lambda entry: entry.missing)
        if keep_unrelated or match.verdict != "unrelated"
    ]
    best = sorted(matches, key=lambda found: found[0].verdict == "unrelated")[:top]
    return [
        replace(match, id=e.id, path=e.path, damage=e.damage, missing=e.missing, changed=e.changed)
        for match, e in best
    ]


def _through_excerpts(
    db: Connection, query: Track, found: "Mapping[int, matching.Match]", rejected: list[Track]
) -> dict[int, bool]:
    """The matches that a rejection rules out because they, or the query, are part of its tracks."""
    if not db.execute("SELECT 1 FROM decisions WHERE NOT same").fetchone():
        return {}
    tracks = dict(zip(found, StoredTracks(db, list(found)), strict=True))
    others = [digest for digest, match in found.items() if match.verdict != "same-recording"]
    ruled_out, rejected = set(), list(rejected)
    for digest in found.keys() - others:
        if _is_part_of_any(query, [tracks[digest]]):
            decided, sounds = decisions.about(db, tracks[digest])
            ruled_out |= {other for other, same in decided.items() if not same}
            rejected += sounds
    return {d: False for d in others if d in ruled_out or _is_part_of_any(tracks[d], rejected)}


def _is_part_of_any(track: Track, wholes: list[Track]) -> bool:
    seconds = matching.audible_seconds(track)
    return any(
        seconds < matching.audible_seconds(whole) and matching.same_master(track, whole)
        for whole in wholes
    )


def locate(db: Connection, recording: Track, index: Index | None, compute: Compute) -> list[Played]:
    """It never names the recording itself, nor a track that the user has said is another song."""
    everything = StoredTracks(db).digests
    itself = recordings.digest_for(recording)
    decided, _ = decisions.about(db, recording)
    digests = [digest for digest in everything if digest != itself and decided.get(digest, True)]
    if not digests:
        return []
    tracks = StoredTracks(db, digests)
    segments = matching.locate(
        recording,
        tracks,
        compute,
        sketches=_sketches(tracks, index),
        lookup=words.Lookup(db, digests),
    )
    files = entries.by_digest(db, (digests[segment.track] for segment in segments))
    return [
        Played(float(s.start), float(s.end), float(s.score), within_reach(files[digests[s.track]]))
        for s in segments
    ]


def _sketches(tracks: StoredTracks, index: Index | None) -> "list[matching.Sketch] | None":
    return index.sketches(tracks) if index and matching.is_worthwhile(len(tracks)) else None


def _ranked(
    query: Track,
    tracks: StoredTracks,
    top: int,
    keep_unrelated: bool,
    index: Index | None,
    compute: Compute,
) -> "dict[int, matching.Match]":
    if not tracks:
        return {}
    found = matching.search(
        query,
        tracks,
        top=top,
        keep_unrelated=keep_unrelated,
        gains=words.query_gains(tracks, query),
        sketches=_sketches(tracks, index),
        compute=compute,
    )
    matches = {tracks.digests[row]: match for row, match in found}
    for digest, match in matches.items():
        if query.words and match.words is None and words.load(tracks.db, digest):
            matches[digest] = replace(match, words=0.0)
    return matches
