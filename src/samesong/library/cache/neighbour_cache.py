"""The neighbour cache, which keeps each recording's best scores between calls to `groups`.

A *scope* is a set of recordings that are grouped together: the whole library, or the paths given to
one call. Each has its own neighbour lists. Work starts from whichever stored scope leaves the
fewest pairs to compare, and is saved after each block of pairs.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from sqlite3 import Connection

import numpy as np

from samesong import progress
from samesong.library.cache import pair_scores
from samesong.library.cache.matcher import Matcher
from samesong.library.cache.neighbour_lists import Integers, Lists
from samesong.library.store.database import alone, transaction
from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates import budget
from samesong.matching.retrieval.cascade import MANY_CANDIDATES, MANY_PAIRS, Cascade
from samesong.matching.works.neighbours import Neighbours

# Recordings along each side of a tile. An interruption loses one tile: several seconds of work.
TILE = 128
# Recordings whose candidates are scored as one block, in under a second.
TURNS = 16
# How many scopes are kept besides the whole library's and the latest. The largest are chosen.
OTHER_SCOPES = 3
WHOLE_LIBRARY = b""


def furthest(db: Connection, name: bytes, key: str, digests: Integers, share: float) -> Lists:
    """Load the stored lists that leave the fewest pairs of these recordings to compare.

    They may come from any scope with the same score model, though the one called `name` wins a tie.
    `share` is the fraction of pairs that should be scored in full. A scope is usable if it scored
    at least half of that fraction, or every pair if `share` is 1.
    """
    query = (
        "SELECT number, share FROM scopes WHERE scoring = ? AND share >= ? ORDER BY name = ? DESC"
    )
    best, least = None, share if share == 1 else share / 2
    for scope, its_share in db.execute(query, (key, least, name)).fetchall():
        lists = Lists(db, scope, digests, its_share)
        if best is None or lists.pending() < best.pending():
            best = lists
        if not best.pending():
            break
    return best or Lists(db, None, digests, share)


def pending(db: Connection, matcher: Matcher) -> int:
    """How many pairs of the whole library are yet to be compared."""
    digests = np.array(StoredTracks(db).digests, np.int64)
    share = budget.grouping_share(len(digests))
    return furthest(db, WHOLE_LIBRARY, matcher.key, digests, share).pending()


def complete(
    db: Connection, folder: Path | None, name: bytes, tracks: StoredTracks, matcher: Matcher
) -> Neighbours:
    """Compare the pending pairs of the scope `name`, and return every track's best scores.

    If the library's `folder` is given, the work is saved, and only one caller does it at a time.
    """
    share = 1.0 if matcher.is_exhaustive else budget.grouping_share(len(tracks))
    digests, key = np.array(tracks.digests, np.int64), matcher.key
    lists = furthest(db, name, key, digests, share)
    if not (lists.pending() or lists.unexpanded().any()):
        return lists.neighbours()
    lock = alone(folder) if folder else nullcontext()
    with lock, matcher.cascade(tracks) as cascade:
        # Another process may have done some of the work while this one waited for the lock.
        if folder:
            lists = furthest(db, name, key, digests, share)
        lists.share = min(lists.share, share)
        while lists.pending() or lists.unexpanded().any():
            scope = _restart(db, name, matcher, lists) if folder else None
            compare = _compare_candidates if cascade.index else _compare_all
            compare(lists, cascade, partial(_keep, db, scope, lists))
            if lists.unexpanded().any():
                _expand(db, scope, lists, tracks, matcher)
            lists.rejoin()
    return lists.neighbours()


def _compare_all(lists: Lists, cascade: Cascade, keep: Callable[[Integers], None]) -> None:
    count, tiles = lists.pending(), ((pairs, pairs) for pairs in lists.tiles(TILE))
    blocks = cascade.score_blocks(tiles, is_long=count >= MANY_PAIRS)
    with progress.task("Comparing", count) as advance, closing(blocks):
        for pairs, scores in blocks:
            lists.pass_tile(pairs)
            keep(lists.merge(pairs, scores))
            advance(len(pairs))


def _compare_candidates(lists: Lists, cascade: Cascade, keep: Callable[[Integers], None]) -> None:
    """Score each waiting recording against its candidates.

    The next candidates are found while earlier ones are scored. A pair that is scored twice changes
    nothing, so neither that overlap nor an interruption can change the result.
    """
    waiting = lists.waiting()
    is_long = len(waiting) * budget.GROUP_CANDIDATES >= MANY_CANDIDATES
    blocks = cascade.score_blocks(_candidate_blocks(lists, cascade, waiting), is_long=is_long)
    with progress.task("Comparing", len(waiting)) as advance, closing(blocks):
        for (rows, pairs), scores in blocks:
            lists.reached[rows] = lists.turns[rows]
            keep(np.union1d(lists.merge(pairs, scores), rows))
            advance(len(rows))


def _candidate_blocks(
    lists: Lists, cascade: Cascade, waiting: Integers
) -> Iterator[tuple[tuple[Integers, Integers], Integers]]:
    """A few rows at a time with their pairs, and those pairs again as the block to be scored."""
    assert cascade.index is not None
    chosen: dict[int, Integers] = {}  # the candidates of each row that has had its turn
    for first in range(0, len(waiting), TURNS):
        rows, pairs = waiting[first : first + TURNS], []
        found = cascade.index.for_members(rows.tolist(), budget.GROUP_CANDIDATES, cascade.compute)
        for row, others in zip(rows.tolist(), found, strict=True):
            chosen[row] = others
            pairs += [(row, other) for other in others.tolist() if row not in chosen.get(other, ())]
        block = np.array(pairs, np.int64).reshape(-1, 2)
        yield (rows, block), block


def _expand(
    db: Connection, scope: int | None, lists: Lists, tracks: StoredTracks, matcher: Matcher
) -> None:
    """Score the pairs that two-hop expansion finds.

    They follow from the lists, which must therefore stay as they are until all are scored.
    """
    new, save = lists.unexpanded(), scope is not None
    pairs = lists.neighbours().two_hop_pairs(matcher.model.null, new)
    scores = pair_scores.of_pairs(db, tracks, matcher, pairs, save=save, label="Following links")
    lists.reached[new] = lists.turns[new] + 1
    rows = np.union1d(lists.merge(pairs, scores), np.flatnonzero(new))
    if scope is not None:
        with transaction(db, revises=False):
            lists.save(db, scope, rows)
            pair_scores.forget(db, tracks, matcher, pairs)


def _keep(db: Connection, scope: int | None, lists: Lists, rows: Integers) -> None:
    if scope is not None:
        with transaction(db, revises=False):
            lists.save(db, scope, rows)


def _restart(db: Connection, name: bytes, matcher: Matcher, lists: Lists) -> int:
    """Store these lists as the scope `name`, and return its number.

    Scopes from other score models are deleted, and so are the smallest if there are too many.
    """
    with transaction(db, revises=False):
        if matcher.is_default:
            db.execute("DELETE FROM scopes WHERE scoring != ?", (matcher.key,))
        else:
            name += matcher.key.encode()  # so that it takes no default scope's place
        db.execute("DELETE FROM scopes WHERE name = ?", (name,))
        db.execute(
            "DELETE FROM scopes WHERE number IN (SELECT number FROM scopes WHERE name != ? "
            "ORDER BY (SELECT count(*) FROM neighbours WHERE scope = number) DESC "
            "LIMIT -1 OFFSET ?)",
            (WHOLE_LIBRARY, OTHER_SCOPES),
        )
        query = "INSERT INTO scopes (name, scoring, share) VALUES (?, ?, ?) RETURNING number"
        ((scope,),) = db.execute(query, (name, matcher.key, lists.share))
        lists.save(db, scope, np.arange(len(lists.digests)))
    return int(scope)
