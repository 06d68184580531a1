"""One recording against many."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching import chance, shortlist, words
from samesong.matching.ensemble import score_pairs
from samesong.matching.match import Match
from samesong.matching.neighbours import NEIGHBOURS
from samesong.matching.recording import same_master, shared_sound
from samesong.matching.sketches import Sketch
from samesong.matching.verdicts import PAIR_CHANCE, judge

SEARCH_CHANCE = 0.005  # of a match for a query that has no version, whatever the library's size
SOUNDED = 10  # the best are checked for the same sound at any score: a short clip scores little
TRACKS_AT_ONCE = 256


def scores_against(
    queries: Sequence[Track],
    tracks: Sequence[Track],
    compute: Compute,
    sketches: Sequence[Sketch] | None = None,
    top: int = 1,
) -> NDArray[np.float32]:
    """`(queries, tracks)` scores. Only a few tracks are in memory at a time.

    Given the tracks' `sketches`, all but each query's finalists for the `top` places score −∞.
    """
    if sketches is None:
        chosen = np.ones((len(queries), len(tracks)), np.bool_)
    else:
        chosen = shortlist.finalists(queries, sketches, top, compute)
    scores = np.full(chosen.shape, -np.inf, np.float32)
    rows = np.flatnonzero(chosen.any(axis=0))
    with progress.task("Comparing", int(chosen.sum())) as advance, progress.within(advance):
        for first in range(0, len(rows), TRACKS_AT_ONCE):
            some = rows[first : first + TRACKS_AT_ONCE]
            pairs = np.argwhere(chosen[:, some])
            scores[pairs[:, 0], some[pairs[:, 1]]] = score_pairs(
                [*queries, *(tracks[row] for row in some.tolist())],
                pairs + np.array([0, len(queries)]),
                compute,
            )
    return scores


def add_gains(
    scores: NDArray[np.float32],
    query: Track,
    tracks: Sequence[Track],
    gains: Mapping[int, float],
    compute: Compute,
) -> None:
    """Raise a query's `scores` by what words add, first aligning any track that has no score."""
    unscored = [row for row in gains if scores[row] == -np.inf]
    with progress.listening(None):
        (scores[unscored],) = scores_against([query], [tracks[row] for row in unscored], compute)
    scores[list(gains)] = words.fuse(scores[list(gains)], list(gains.values()))


def search_bar(scores: NDArray[np.float32], tracks: int) -> float:
    """The score that makes a version, given a query's `scores` with some of so many `tracks`."""
    bar = float(chance.bar(min(SEARCH_CHANCE / tracks, PAIR_CHANCE)))
    others = shortlist.witnessed(tracks, int(np.isfinite(scores).sum()) / tracks)
    return bar + float(chance.excess(np.sort(scores)[::-1][:NEIGHBOURS], others, bar))


def search(
    query: Track,
    tracks: Sequence[Track],
    *,
    top: int = 10,
    keep_unrelated: bool = False,
    gains: Mapping[int, float] | None = None,
    sketches: Sequence[Sketch] | None = None,
    compute: Compute | None = None,
) -> list[tuple[int, Match]]:
    """The numbers of the `top` tracks that match, best first, each with its match.

    Given the tracks' `sketches`, only a shortlist is read from `tracks`. `gains` are what words add
    for the tracks that they nominate, which are scored whatever the shortlist holds.
    """
    if not len(tracks):
        return []
    gains, compute = gains or {}, compute or Compute()
    (scores,) = scores_against([query], tracks, compute, sketches, top)
    bar = search_bar(scores, len(tracks))
    if gains:
        add_gains(scores, query, tracks, gains, compute)
    order = np.argsort(-scores, kind="stable").tolist()
    masters = [row for row in order[:SOUNDED] if same_master(query, tracks[row])]
    same = sorted(masters, key=lambda row: not _same_recording(query, tracks[row]))
    others = [row for row in order[: top + len(same)] if row not in same]
    wanted = same + [row for row in others if keep_unrelated or scores[row] >= bar]
    return [
        (row, judge(query, tracks[row], bar=bar, gain=gains.get(row)).match) for row in wanted[:top]
    ]


def _same_recording(query: Track, reference: Track) -> bool:
    overlap = shared_sound(query, reference)
    return bool(overlap and overlap.same_recording)
