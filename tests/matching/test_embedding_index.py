from dataclasses import replace

import numpy as np
import pytest

from samesong.compute import Compute
from samesong.matching.candidates import embedding_index, inverted_lists
from samesong.matching.candidates.embedding_index import EmbeddingIndex
from samesong.matching.candidates.entries import entries_of, sketch_in, vectors_in
from samesong.matching.candidates.shards import DamagedError, Shard
from samesong.matching.candidates.sketches import sketch
from samesong.matching.retrieval import cascade
from samesong.matching.retrieval.cascade import Cascade
from samesong.matching.tracks.segments import cut
from tests.songs import joined, song

ONE = Compute(1, "cpu")
CONCERT = joined([song(200 + n, semitones=n) for n in range(7)])
TRACKS = [*map(song, range(150)), CONCERT, cut(song(300), 30, 55).track]
KEYS = 10 * np.arange(len(TRACKS))


@pytest.fixture(scope="module")
def entries():
    return list(zip(KEYS.tolist(), entries_of(TRACKS), strict=True))


@pytest.fixture
def index(entries, monkeypatch):
    """It looks so little that the inverted lists decide."""
    for name in ("SEARCHING", "GROUPING"):
        effort = replace(getattr(embedding_index, name), scanned=15, hits=40, pool=4)
        monkeypatch.setattr(embedding_index, name, effort)
    return EmbeddingIndex([Shard.of(entries)], KEYS, TRACKS)


def test_versions_clips_and_concerts_come_first(index):
    queries = {
        **{n: song(n, take=1, semitones=n, tempo=0.8 + n / 20) for n in range(10)},
        20: cut(song(20, take=1), 40, 70).track,
        150: song(204, take=1),
        151: song(300, take=1),
    }
    assert [some[0] for some in index.for_queries([*queries.values()], 5, ONE)] == [*queries]
    (found,) = index.for_queries([joined([CONCERT, song(9, take=1)])], 5, ONE)
    assert {9, 150} == set(found[:2])


def test_a_member_is_not_its_own_candidate(index):
    for row, found in enumerate(index.for_members(range(20), 5, ONE)):
        assert len(set(found) - {row}) == len(found) == 5


def test_copies_do_not_crowd_out_a_version():
    tracks = [*TRACKS[:40], *[TRACKS[0]] * 9, song(0, take=1, tempo=1.25, semitones=3)]
    shard = Shard.of(enumerate(entries_of(tracks)))
    (found,) = EmbeddingIndex([shard], np.arange(len(tracks)), tracks).for_members([0], 3, ONE)
    assert set(range(40, 50)) < set(found)


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_division_into_shards_nor_other_entries_change_anything(index, entries, seed):
    random = np.random.default_rng(seed)
    strangers = [(key + 1, entry) for key, entry in entries[::2]]
    mixed = sorted([*entries, *strangers])
    homes = random.integers(3, size=(2, len(mixed)))  # some are in two shards
    held = [Shard.of(mixed[n] for n in np.flatnonzero((homes == h).any(axis=0))) for h in range(3)]
    other, queries = EmbeddingIndex(held, KEYS, TRACKS), [song(n, take=1) for n in (3, 500)]
    for ask, what in (("for_members", range(30)), ("for_queries", queries)):
        ours, theirs = (getattr(one, ask)(what, 5, ONE) for one in (index, other))
        assert list(map(list, ours)) == list(map(list, theirs))


def test_the_inverted_lists_find_nearly_what_exact_products_do(entries):
    vectors, _ = vectors_in([entry for _, entry in entries])
    lists = inverted_lists.InvertedLists(inverted_lists.build([(vectors, np.arange(len(vectors)))]))
    cells = inverted_lists.nearest_cells(vectors[:50], inverted_lists.CELLS)
    even = np.packbits(np.arange(len(vectors)) % 2 == 0, bitorder="little")
    hits = lists.search(vectors[:50], cells, 30, even)
    exact = 2 * np.argsort(-vectors[:50] @ vectors[::2].T)[:, :10]
    assert not (hits.owners % 2).any()
    assert np.mean(list(map(np.isin, exact, hits.owners))) > 0.95


def test_an_entry_holds_the_sketch_of_every_segment(entries):
    assert len(sketch(CONCERT)) > 1
    assert [sketch_in(entry) for _, entry in entries[-3:]] == list(map(sketch, TRACKS[-3:]))


@pytest.mark.parametrize("size", [0, 10, 24, 1000])
def test_other_bytes_are_no_shard(size):
    for packed in (np.zeros(size, np.uint8), np.random.default_rng(0).bytes(size)):
        with pytest.raises(DamagedError):
            Shard(np.frombuffer(packed, np.uint8))


def test_candidates_get_their_full_scores_and_the_rest_none(index, monkeypatch):
    monkeypatch.setattr(cascade, "BLOCK_TRACKS", 4)
    queries = [song(1, take=1), song(2, take=1)]
    some = Cascade(TRACKS, compute=ONE, index=index).score_queries(queries, 5)
    kept = np.isfinite(some)
    assert kept.sum(axis=1).tolist() == [5, 5]
    assert some.argmax(axis=1).tolist() == [1, 2]
    rows = np.flatnonzero(kept.any(axis=0))
    every = Cascade(TRACKS, compute=ONE).only(rows).score_queries(queries)
    assert some[kept].tolist() == every[kept[:, rows]].tolist()
