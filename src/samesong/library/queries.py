"""Questions about one recording: which tracks are versions of it, and which it plays where."""

from dataclasses import dataclass, replace
from sqlite3 import Connection
from typing import TYPE_CHECKING, Any

from samesong import descriptors, matching
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.library import decisions, entries, listening, recognition, recordings, scanning, words
from samesong.library.entries import Entry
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
        return StoredTracks(db, [source.digest])[0]
    known = recognition.at(db, source) if isinstance(source, scanning.PATH_TYPES) else None
    if known and not known.outdated:
        return StoredTracks(db, [known.digest])[0]
    return descriptors.describe(source, compute=compute)


def search(
    db: Connection,
    query: Track,
    top: int,
    keep_unrelated: bool,
    index: Index | None,
    compute: Compute,
) -> "list[matching.Match]":
    """The user's decisions on the query's sound overrule the verdicts.

    With no `index`, every track is scored in full.
    """
    tracks = StoredTracks(db)
    decided = decisions.about(db, query)
    if query.words:
        listening.mention_unheard(db)
    found = _ranked(query, tracks, top + len(decided), keep_unrelated, index, compute)
    if unseen := [digest for digest, same in decided.items() if same and digest not in found]:
        found |= _ranked(query, StoredTracks(db, unseen), len(unseen), True, None, compute)
    for digest in decided.keys() & found.keys():
        if not decided[digest]:
            found[digest] = replace(found[digest], verdict="unrelated")
        elif found[digest].verdict != "same-recording":
            found[digest] = replace(found[digest], verdict="version")
    files = entries.by_digest(db, found)
    matches = [
        replace(match, id=entry.id, path=entry.path)
        for digest, match in found.items()
        for entry in files[digest]
        if keep_unrelated or match.verdict != "unrelated"
    ]
    return sorted(matches, key=lambda match: match.verdict == "unrelated")[:top]


def locate(db: Connection, recording: Track, index: Index | None, compute: Compute) -> list[Played]:
    """A recording that is itself in the library is not named as its own setlist."""
    everything = StoredTracks(db).digests
    itself = recordings.digest_for(recording)
    digests = [digest for digest in everything if digest != itself]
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
        Played(float(s.start), float(s.end), float(s.score), files[digests[s.track]][0])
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
