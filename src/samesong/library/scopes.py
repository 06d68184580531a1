"""Completing the lists of neighbours in a scope: the whole library, or the paths of one `groups`.

Work starts from whichever stored scope leaves least to do, and is kept a tile at a time.
"""

from contextlib import nullcontext
from pathlib import Path
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from samesong import matching, progress
from samesong.compute import Compute
from samesong.library.database import alone, transaction
from samesong.library.index import Index
from samesong.library.neighbours import Integers, Lists
from samesong.library.recordings import StoredTracks

TILE = 128  # recordings a side: several seconds of work, which is all that an interruption loses
SHORTLISTED_TILE = 1024  # the same where sketches come first
OTHER_SCOPES = 3  # kept besides the whole library's and the latest, the largest first
WHOLE_LIBRARY = b""


def furthest(db: Connection, name: bytes, digests: Integers, share: float) -> Lists:
    """The lists that leave least to do, from this scope or from any other that overlaps it.

    Those shortlisted among far more recordings than these have too few scores to serve.
    """
    query = (
        "SELECT number, share FROM scopes WHERE scoring = ? AND share >= ? ORDER BY name = ? DESC"
    )
    best, least = None, share if share == 1 else share / 2
    for scope, its_share in db.execute(query, (matching.SCORING, least, name)).fetchall():
        lists = Lists(db, scope, digests, its_share)
        if best is None or lists.pending() < best.pending():
            best = lists
        if not best.pending():
            break
    return best or Lists(db, None, digests, share)


def complete(
    db: Connection,
    folder: Path | None,
    name: bytes,
    tracks: StoredTracks,
    index: Index | None,
    compute: Compute,
) -> "matching.Neighbours":
    """Compare what is pending in a scope. The work is kept if the library's `folder` is given.

    With no `index`, every pair is scored in full.
    """
    share = matching.scored_share(len(tracks)) if index else 1.0
    digests = np.array(tracks.digests, np.int64)
    lists = furthest(db, name, digests, share)
    if not (lists.pending() or lists.unfollowed().any()):
        return lists.neighbours()
    with alone(folder) if folder else nullcontext():
        if folder:
            lists = furthest(db, name, digests, share)  # another process may have got on with it
        lists.share = min(lists.share, share)
        sketches = index.sketches(tracks) if index and share < 1 else None
        while (pending := lists.pending()) or lists.unfollowed().any():
            scope = _restart(db, name, lists) if folder else None
            with progress.task("Comparing", pending) as advance, progress.within(advance):
                for pairs in lists.tiles(SHORTLISTED_TILE if sketches else TILE):
                    kept = pairs
                    if sketches:
                        kept = matching.survivors(tracks, sketches, pairs, share, compute)
                    scores = matching.score_pairs(tracks, kept, compute)
                    _keep(db, scope, lists, lists.merge(kept, scores))
            if (new := lists.unfollowed()).any():
                _keep(db, scope, lists, _follow(lists, new, tracks, compute))
            lists.rejoin()
    return lists.neighbours()


def _follow(
    lists: Lists, new: NDArray[np.bool_], tracks: StoredTracks, compute: Compute
) -> Integers:
    """Score the pairs that meet through a third recording, and return the rows that changed."""
    pairs = matching.second_hand(lists.neighbours(), new)
    with progress.task("Following links", len(pairs)) as advance, progress.within(advance):
        for first in range(0, len(pairs), TILE):
            some = pairs[first : first + TILE]
            lists.merge(some, matching.score_pairs(tracks, some, compute))
    lists.reached[new] = lists.turns[new] + 1
    return np.union1d(pairs, np.flatnonzero(new))


def _keep(db: Connection, scope: int | None, lists: Lists, rows: Integers) -> None:
    if scope is not None:
        with transaction(db, revises=False):
            lists.save(db, scope, rows)


def _restart(db: Connection, name: bytes, lists: Lists) -> int:
    """Store these lists as the scope's, and drop the stale and the smallest scopes."""
    with transaction(db, revises=False):
        db.execute("DELETE FROM scopes WHERE name = ? OR scoring != ?", (name, matching.SCORING))
        db.execute(
            "DELETE FROM scopes WHERE number IN (SELECT number FROM scopes WHERE name != ? "
            "ORDER BY (SELECT count(*) FROM neighbours WHERE scope = number) DESC "
            "LIMIT -1 OFFSET ?)",
            (WHOLE_LIBRARY, OTHER_SCOPES),
        )
        query = "INSERT INTO scopes (name, scoring, share) VALUES (?, ?, ?) RETURNING number"
        ((scope,),) = db.execute(query, (name, matching.SCORING, lists.share))
        lists.save(db, scope, np.arange(len(lists.digests)))
    return int(scope)
