"""A cache of the scores of single pairs, so each is aligned once.

It has the pairs that lyrics make candidates, and those of a two-hop expansion until it is complete.
"""

from contextlib import closing
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.library.cache.matcher import Matcher
from samesong.library.store.database import transaction
from samesong.library.store.recordings import StoredTracks

_DROP_STALE = """
DELETE FROM scores WHERE scoring != ?
OR first NOT IN (SELECT digest FROM recordings) OR second NOT IN (SELECT digest FROM recordings)
"""


def of_pairs(
    db: Connection,
    tracks: StoredTracks,
    matcher: Matcher,
    pairs: NDArray[np.int64],
    *,
    save: bool,
    label: str = "Comparing",
) -> NDArray[np.float32]:
    """Return the music's score for each of `(pairs, 2)` rows of `tracks`.

    Pairs that are not cached in `db` are scored now, and are cached if `save` is true. The progress
    of that has this `label`.
    """
    keys = _keys(tracks, matcher, pairs)
    query = "SELECT max(score) FROM scores WHERE first = ? AND second = ? AND scoring = ?"
    scores = np.array([db.execute(query, key).fetchone()[0] for key in keys], np.float32)
    if not len(new := np.flatnonzero(np.isnan(scores))):
        return scores
    if save and matcher.is_default:
        with transaction(db, revises=False):
            db.execute(_DROP_STALE, (matcher.model.key,))
    runs = matcher.exhaustive(tracks).score_in_runs(pairs[new])
    with progress.task(label, len(new)) as advance, closing(runs):
        for run, some in runs:
            scores[new[run]] = some
            if save:
                with transaction(db, revises=False):
                    values = [(*keys[pair], float(scores[pair])) for pair in new[run]]
                    db.executemany("REPLACE INTO scores VALUES (?, ?, ?, ?)", values)
            advance(len(some))
    return scores


def forget(
    db: Connection, tracks: StoredTracks, matcher: Matcher, pairs: NDArray[np.int64]
) -> None:
    """Call it inside a transaction."""
    query = "DELETE FROM scores WHERE first = ? AND second = ? AND scoring = ?"
    db.executemany(query, _keys(tracks, matcher, pairs))


def _keys(
    tracks: StoredTracks, matcher: Matcher, pairs: NDArray[np.int64]
) -> list[tuple[int, int, str]]:
    digests = np.asarray(tracks.digests)[pairs].tolist()
    return [(first, second, matcher.model.key) for first, second in digests]
