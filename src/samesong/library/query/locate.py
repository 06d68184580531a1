"""Which of a library's songs a long recording plays, and when."""

from sqlite3 import Connection

from samesong.descriptors import Track
from samesong.library.cache.matcher import Matcher
from samesong.library.decisions import records
from samesong.library.query.played import Played
from samesong.library.store import entries, lyric_index, recordings
from samesong.library.store.entries import Entry
from samesong.library.store.recordings import StoredTracks
from samesong.matching.retrieval import setlist


def locate(db: Connection, recording: Track, matcher: Matcher) -> list[Played]:
    """Find the setlist of a long recording.

    The recording itself is left out, and so is any track that the user has rejected against it.
    """
    everything = matcher.memory.tracks(db).digests
    itself = recordings.digest_for(recording)
    decided, _ = records.about(db, recording)
    digests = [digest for digest in everything if digest != itself and decided.get(digest, True)]
    with matcher.cascade(StoredTracks(db, digests)) as cascade:
        plays = setlist.locate(recording, cascade, lyric_index.Lookup(db, digests))
    files = entries.by_digest(db, (digests[play.track] for play in plays))
    return [_played(play, entries.within_reach(files[digests[play.track]])) for play in plays]


def _played(play: setlist.Play, entry: Entry) -> Played:
    names = ("verdict", "same_performance", "semitones", "cents", "tempo")
    how = {name: getattr(play.match, name) for name in names}
    return Played(float(play.start), float(play.end), float(play.match.score), entry, **how)
