"""The descriptors of a query, taken from the library if it has them."""

from dataclasses import replace
from sqlite3 import Connection
from typing import TYPE_CHECKING

from samesong import descriptors
from samesong.audio.quality import Quality
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.library.ingest import transcription
from samesong.library.store import change_detection, identity, lyric_index, recordings
from samesong.library.store.entries import Entry
from samesong.library.store.recordings import StoredTracks
from samesong.lyrics import Lyrics
from samesong.matching.tracks.validation import check_comparable

if TYPE_CHECKING:
    from samesong.audio import Source


def describe(
    db: Connection,
    source: "Source | Track | Entry",
    lyrics: Lyrics | None,
    compute: Compute,
    spectrogram: bool,
) -> Track:
    """Return a query's descriptors, with its lyrics if they are in use.

    Each is read from the library if possible, and otherwise computed. An `Entry` is never
    transcribed, and only what is computed can have a `spectrogram`.
    """
    if isinstance(source, Track):
        return check_comparable(source)
    track = _music(db, source, compute, spectrogram)
    if not transcription.model(db, lyrics):
        return track
    words = lyric_index.load(db, recordings.digest_for(track))
    if words is None and not isinstance(source, Entry):
        listener = transcription.listener(db, lyrics, compute)
        words = listener.hear(source, track.duration) if listener else None
    return replace(track, words=words)


def _music(db: Connection, source: "Source | Entry", compute: Compute, spectrogram: bool) -> Track:
    """Return a query's musical descriptors, analysing it only if the library lacks them."""
    if isinstance(source, Entry):
        return _stored(db, source.digest, source.damage, source.as_added.quality)
    known = change_detection.at(db, source) if isinstance(source, identity.PATH_TYPES) else None
    if known and not (known.outdated or known.unmeasured):
        return _stored(db, known.digest, known.content.damage, known.content.quality)
    return descriptors.describe(source, compute=compute, spectrogram=spectrogram)


def _stored(db: Connection, digest: int, damage: str | None, quality: bytes | None) -> Track:
    """Read a stored recording, and attach the damage and quality of one of its files."""
    track = StoredTracks(db, [digest])[0]
    return replace(track, warning=damage, quality=Quality.unpack(quality) if quality else None)
