"""The library's lyrics: an inverted index of hashed n-grams, and listening to fill it.

The lists of neighbours hold the music's scores alone. So lyrics can be added at any time and cost
no comparison that was made before, and they nominate tracks whatever those lists hold.
"""

import json
import logging
import os
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from sqlite3 import Connection
from typing import TYPE_CHECKING

import numpy as np

from samesong import lyrics, progress
from samesong.compute import Compute
from samesong.errors import AudioError, Skipped, UnavailableError
from samesong.library import adding, entries, scanning
from samesong.library.database import transaction
from samesong.library.entries import Entry
from samesong.lyrics import Lyrics, Words
from samesong.lyrics.words import GRAM

if TYPE_CHECKING:
    from samesong.lyrics.listener import Listener

NOMINEES = 32  # of one query: those whose words are most alike


def model(db: Connection, asked: Lyrics | None) -> str | None:
    """The model that the caller names, or else the library's own."""
    row = db.execute("SELECT value FROM settings WHERE name = 'lyrics'").fetchone()
    return os.fsdecode(row[0]) if row and asked in (None, True) else lyrics.model_of(asked)


def listener(db: Connection, asked: Lyrics | None, compute: Compute) -> "Listener | None":
    try:
        return lyrics.listener_for(model(db, asked), compute)
    except UnavailableError as error:
        if asked:
            raise
        raise UnavailableError(
            f"the library uses lyrics (--no-lyrics goes without), and {error}"
        ) from error


def remember(db: Connection, asked: Lyrics | None, compute: Compute) -> None:
    """Make a model the library's own, once it has proved to load."""
    if asked and (name := model(db, asked)) and name != model(db, None):
        listener(db, asked, compute)
        with transaction(db):
            _set_model(db, name)


def _set_model(db: Connection, name: str) -> None:
    db.execute("REPLACE INTO settings VALUES ('lyrics', ?)", (os.fsencode(name),))


def store(db: Connection, digest: int, words: Words) -> None:
    """Call inside a transaction. A recording that another writer has removed gets nothing."""
    query = "SELECT number FROM recordings WHERE digest = ?"
    for (number,) in db.execute(query, (digest,)).fetchall():
        db.execute("DELETE FROM words WHERE recording = ?", (number,))
        db.execute("INSERT INTO words VALUES (?, ?, ?)", (number, lyrics.VERSION, len(words)))
        rows = ((number, *gram) for gram in words.grams.tolist())
        db.executemany("INSERT INTO grams VALUES (?, ?, ?, ?)", rows)


def load(db: Connection, digest: int) -> Words | None:
    """None if the recording has not been listened to."""
    query = "SELECT number FROM recordings JOIN words ON recording = number WHERE digest = ?"
    if not (row := db.execute(query, (digest,)).fetchone()):
        return None
    query = "SELECT hash, weight, second FROM grams WHERE recording = ? ORDER BY 1, 2, 3"
    return Words(np.array(db.execute(query, row).fetchall(), GRAM))


def copy(source: Connection, db: Connection) -> None:
    """Give a scratch library the words that another has for its recordings, and its model."""
    with transaction(db):
        if name := model(source, None):
            _set_model(db, name)
        for (digest,) in db.execute("SELECT digest FROM recordings").fetchall():
            if (words := load(source, digest)) is not None:
                store(db, digest, words)


def unheard(db: Connection, among: Sequence[Entry] | None = None) -> list[Entry]:
    """The files, of these or of all, whose recordings are still to be listened to."""
    heard = f"SELECT recording FROM words WHERE words.version >= {lyrics.VERSION}"
    waiting = entries.select(db, f"number NOT IN ({heard})")
    digests = None if among is None else {entry.digest for entry in among}
    return [entry for entry in waiting if digests is None or entry.digest in digests]


def mention_unheard(db: Connection) -> None:
    query = "SELECT (SELECT count(*) FROM recordings) - (SELECT count(*) FROM words)"
    if count := db.execute(query).fetchone()[0]:
        logging.getLogger("samesong").warning(
            "The library lacks the lyrics of %d of its tracks: run `samesong add --lyrics`.", count
        )


def listen(
    db: Connection, waiting: Sequence[Entry], asked: Lyrics | None, compute: Compute
) -> tuple[Skipped, ...]:
    """Keep each recording's words as soon as they are heard, from a file that still holds it."""
    files = {entry.digest: entry for entry in waiting if _holds(db, entry)}
    if absent := len({entry.digest for entry in waiting}) - len(files):
        logging.getLogger("samesong").info(
            "Missing or changed, so judged on the music alone: %d of the tracks.", absent
        )
    if not files or not (listening := listener(db, asked, compute)):
        return ()
    paths, seconds = [e.path for e in files.values()], [e.duration for e in files.values()]
    results, skipped = listening.each(type(listening).hear, paths, seconds), []
    with progress.task("Listening", len(files)) as advance, closing(results):
        for entry, words in zip(files.values(), results, strict=True):
            if isinstance(words, AudioError):
                skipped.append(Skipped(entry.path, words.reason))
            else:
                with transaction(db):
                    store(db, entry.digest, words)
            advance(1)
    logging.getLogger("samesong").info("Tracks listened to: %d.", len(files) - len(skipped))
    return tuple(skipped)


class Lookup:
    """What a query's words add to the scores of some recordings, by their place in `digests`."""

    def __init__(self, db: Connection, digests: Sequence[int]) -> None:
        self._db, self._digests = db, digests

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {digest: row for row, digest in enumerate(self._digests)}

    def __call__(self, words: Words | None) -> dict[int, float]:
        from samesong.matching.words import gain_of

        if not words:
            return {}
        asked = json.dumps(words.distinct[["hash", "weight"]].tolist())
        hits = [hit for hit in self._db.execute(_HITS, (asked,)) if hit[0] in self._rows]
        digests, shared, sizes = np.array(hits, np.int64).reshape(-1, 3).T
        gains = gain_of(shared, len(words), sizes)
        best = np.lexsort((digests, -gains))[:NOMINEES]
        return {self._rows[digests[hit]]: float(gains[hit]) for hit in best if gains[hit] > 0}


def pair_gains(db: Connection, digests: Sequence[int]) -> dict[tuple[int, int], float]:
    """The gain of each (lower, higher) pair of places in which one nominates the other."""
    if not db.execute("SELECT 1 FROM grams LIMIT 1").fetchone():
        return {}
    lookup, gains = Lookup(db, digests), {}
    with progress.task("Comparing words", len(digests)) as advance:
        for row, digest in enumerate(digests):
            for other, gain in lookup(load(db, digest)).items():
                if other != row:
                    gains[min(row, other), max(row, other)] = gain
            advance(1)
    return gains


# CROSS JOIN fixes the order of the loops: from the query's n-grams, through the index.
_HITS = """
WITH asked AS MATERIALIZED (
    SELECT json_extract(value, '$[0]') AS hash, json_extract(value, '$[1]') AS weight
    FROM json_each(?)
), hits AS (
    SELECT recording, min(min(grams.weight, asked.weight)) AS weight
    FROM asked CROSS JOIN grams USING (hash) GROUP BY recording, hash
), totals AS (SELECT recording, sum(weight) AS shared FROM hits GROUP BY recording)
SELECT digest, shared, size
FROM totals CROSS JOIN words USING (recording) CROSS JOIN recordings ON number = recording
"""


def _holds(db: Connection, entry: Entry) -> bool:
    file = scanning.look_at(entry.path)
    known = adding.recognise(db, file) if file else None
    return known is not None and known.digest == entry.digest
