"""The default candidate index. It narrows a collection down in two steps:

1. The inverted lists give the nearest neighbours of each of the query's windows. The tracks that
   own most of the nearest form a *pool*.
2. Each track of the pool gets a score from its sketch, and another from all its embeddings. The two
   err differently, so their sum chooses better than either.

Neither step depends on how the entries are divided among shards.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samesong import blas, progress
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.candidates import shards, sketches
from samesong.matching.candidates.embedding import DIMENSIONS, Floats, embed
from samesong.matching.candidates.entries import SCALE, as_bytes, entries_of, sketch_in, vectors_in
from samesong.matching.candidates.index import Positions
from samesong.matching.candidates.inverted_lists import CELLS, nearest_cells
from samesong.matching.candidates.shards import Shard
from samesong.matching.tracks.segments import segments

BEST_WINDOWS = 8  # of a query's, which count for each track: two minutes of music
EMBEDDING_WEIGHT = 10.0  # of their mean cosine, beside 1 for the sketches' coarse score
OTHER_KEY_COST = 0.07  # of a cosine, if the window is not in the key that suits it best
# Tracks with this mean cosine are likely the query's copies. A much-copied track would have no
# other candidates, so they come on top of those that are wanted, up to so many.
COPY_COSINE, MOST_COPIES = 0.9, 48
# A clip can gather votes from only a few windows, so they count so many times. Its entry is smaller
# than this, which is that of about 45 seconds.
CLIP_VOTES, CLIP_BYTES = 3, 750
LEAST_CELLS = 32  # that each window scans, however large the collection


@dataclass(frozen=True)
class Effort:
    """How hard the index looks for one query.

    Attributes
    ----------
    scanned
        Each window scans enough cells to hold about so many tracks' windows.
    hits
        The neighbours that are taken for each window.
    pool
        The size of the pool, as a multiple of the candidates that are wanted.
    rechecked
        The same for those whose sketches are aligned again, in more keys and tempos.

    A clip's few embeddings say little, so it gets as many times more of the first three as it has
    fewer windows than `BEST_WINDOWS`.
    """

    scanned: int
    hits: int
    pool: int
    rechecked: int


SEARCHING = Effort(scanned=8_000, hits=512, pool=28, rechecked=4)
GROUPING = Effort(scanned=750, hits=128, pool=22, rechecked=0)


class EmbeddingIndex:
    """The `Candidates` of a collection in which `tracks[i]` has the i-th of the rising `keys`.

    A track that no shard has is never found. A track is read only for its own query, or if its
    entry is lacking or damaged.
    """

    def __init__(self, held: Sequence[Shard], keys: NDArray[np.int64], tracks: Sequence[Track]):
        self.tracks, self._shards = tracks, held
        self._positions = shards.positions(held, keys)
        self._wanted = [np.packbits(some >= 0, bitorder="little") for some in self._positions]
        self._places = np.full((2, len(keys)), -1, np.int32)  # each track's shard and row
        self._is_clip = np.zeros(len(keys), np.bool_)
        for number, some in enumerate(self._positions):
            rows = np.flatnonzero(some >= 0)
            self._is_clip[some[rows]] = held[number].sizes[rows] < CLIP_BYTES
            self._places[0, some[rows]], self._places[1, some[rows]] = number, rows

    def for_queries(
        self, queries: Sequence[Track], count: int, compute: Compute
    ) -> list[Positions]:
        found = []
        with progress.task("Shortlisting", len(queries)) as advance, blas.one_thread():
            for query in queries:
                found.append(self._best(query, _vectors(query, (0, 1)), count, SEARCHING))
                advance(1)
        return found

    def for_members(self, rows: Sequence[int], count: int, compute: Compute) -> list[Positions]:
        found = []
        with blas.one_thread():
            for row, entry in zip(rows, self._entries(np.array(rows)), strict=True):
                track = self.tracks[row]
                vectors = np.vstack([vectors_in([entry])[0][None], _vectors(track, (1,))])
                best = self._best(track, vectors, count, GROUPING)
                found.append(best[best != row])
        return found

    def _best(self, query: Track, vectors: Floats, count: int, effort: Effort) -> Positions:
        """`vectors` are the query's, `(keys, windows, DIMENSIONS)`."""
        more = math.ceil(BEST_WINDOWS / vectors.shape[1])
        pool = self._pool(
            vectors, more * effort.pool * count, more * effort.scanned, more * effort.hits
        )
        if not len(pool):
            return pool
        entries = self._entries(pool)
        drawn = list(map(sketch_in, entries))
        coarse = _coarse(query, drawn, sketches.QUICK)
        likeness = EMBEDDING_WEIGHT * _likeness(vectors, *vectors_in(entries))
        best = np.argsort(-coarse - likeness, kind="stable")
        count += min(int((likeness >= EMBEDDING_WEIGHT * COPY_COSINE).sum()), MOST_COPIES)
        if effort.rechecked:
            best = best[: effort.rechecked * count]
            again = _coarse(query, [drawn[place] for place in best.tolist()], sketches.THOROUGH)
            coarse = (coarse[best] + 2 * again) / 3
            best = best[np.argsort(-coarse - likeness[best], kind="stable")]
        return np.asarray(pool[best[:count]])

    def _pool(self, vectors: Floats, size: int, scanned: int, count: int) -> Positions:
        """The tracks with most votes.

        Each of a window's `count` hits votes its lead over the last.
        """
        tracks = self._places.shape[1]
        if tracks <= size:
            return np.flatnonzero(self._places[0] >= 0)
        flat = vectors.reshape(-1, DIMENSIONS)
        cells = nearest_cells(flat, min(max(CELLS * scanned // tracks, LEAST_CELLS), CELLS))
        all_owners, all_products = [], []
        for shard, places, wanted in zip(self._shards, self._positions, self._wanted, strict=True):
            hits = shard.lists.search(flat, cells, count, wanted)
            all_owners.append(places[hits.owners])
            all_products.append(np.where(hits.owners < 0, 0, hits.products).clip(min=0))
        owners, products = np.hstack(all_owners), np.hstack(all_products)
        # Hits that tie with the weakest get no vote, since which of those are found is arbitrary.
        leads = products + np.partition(-products, count - 1)[:, count - 1, None]
        rows, columns = np.nonzero(leads > 0)
        voted, places = np.unique(owners[rows, columns], return_inverse=True)
        windows, votes = vectors.shape[1], np.zeros((vectors.shape[1], len(voted)), np.float32)
        np.maximum.at(votes.ravel(), rows % windows * len(voted) + places, leads[rows, columns])
        totals = np.sort(votes, axis=0)[-BEST_WINDOWS:].sum(axis=0)
        totals[self._is_clip[voted]] *= CLIP_VOTES
        return np.asarray(voted[np.argsort(-totals, kind="stable")[:size]])

    def _entries(self, tracks: Positions) -> list[bytes]:
        numbers, rows = self._places[:, tracks].astype(np.int64)
        found: list[bytes | None] = [None] * len(tracks)
        for number in np.unique(numbers[numbers >= 0]).tolist():
            places = np.flatnonzero(numbers == number)
            read = self._shards[number].entries(rows[places])
            for place, entry in zip(places.tolist(), read, strict=True):
                found[place] = entry
        pairs = zip(found, tracks.tolist(), strict=True)
        return [entry or entries_of([self.tracks[track]])[0] for entry, track in pairs]


def _vectors(track: Track, ranks: Sequence[int]) -> Floats:
    """`(keys, windows, DIMENSIONS)`, for all of a track's segments, on the scale of an entry's."""
    parts = [embed(segment.track, ranks) for segment in segments(track)]
    return as_bytes(np.concatenate(parts, axis=1)).astype(np.float32)


def _coarse(query: Track, drawn: list[sketches.Sketch], effort: sketches.Effort) -> Floats:
    """It takes milliseconds, so it is not worth other threads, a GPU or a cluster."""
    with progress.listening(None):
        return np.asarray(sketches.coarse_scores([query], drawn, Compute(1, "cpu"), effort)[0])


def _likeness(ours: Floats, theirs: Floats, counts: NDArray[np.int64]) -> Floats:
    """For each track, the mean cosine of the query's best windows with their nearest in it.

    `theirs` has `counts` windows of each track in turn. A short track counts no more than it has.
    """
    keys, windows, _ = ours.shape
    products = (ours.reshape(-1, DIMENSIONS) @ theirs.T).reshape(keys, windows, -1)
    products[1:] -= OTHER_KEY_COST * SCALE**2
    nearest = np.maximum.reduceat(products.max(axis=0), np.cumsum(counts) - counts, axis=1)
    sums = np.sort(nearest, axis=0)[::-1].cumsum(axis=0)
    counted = counts.clip(max=min(windows, BEST_WINDOWS))
    return np.asarray(sums[counted - 1, np.arange(len(counts))] / counted / SCALE**2, np.float32)
