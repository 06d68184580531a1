"""The cascade in a library, made to engage at a few dozen tracks."""

import shutil
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import samesong
from samesong.cli import main
from samesong.compute import Compute
from samesong.library.cache import neighbour_cache, stored_index
from samesong.library.query import describing
from samesong.library.store import database, index_files
from samesong.matching.candidates import budget, embedding_index, entries
from samesong.matching.retrieval import cascade
from tests.matching.conftest import MODEL
from tests.songs import joined, song

COUNT, COVERED = 40, 4
PAIRS = (COUNT + COVERED) * (COUNT + COVERED - 1) // 2
GROUPS = [[f"/covers/{n}", f"/songs/{n}"] for n in range(COVERED)]


@pytest.fixture(scope="module", autouse=True)
def small_budgets():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(budget, "SEARCH_CANDIDATES", 8)
        patch.setattr(budget, "CANDIDATES_PER_RESULT", 0)
        patch.setattr(budget, "GROUP_CANDIDATES", 4)
        patch.setattr(budget, "MOST_WITHOUT_INDEX", 20)
        for name in ("SEARCHING", "GROUPING"):
            effort = replace(getattr(embedding_index, name), hits=40, pool=3)
            patch.setattr(embedding_index, name, effort)
        yield


@pytest.fixture(scope="module")
def filled(tmp_path_factory, small_budgets):
    library = samesong.Library(tmp_path_factory.mktemp("filled"))
    library.add_tracks((f"/songs/{n}", song(n)) for n in range(COUNT))
    covers = (song(n, take=1, semitones=n, tempo=1.1) for n in range(COVERED))
    library.add_tracks((f"/covers/{n}", cover) for n, cover in enumerate(covers))
    return library.folder


@pytest.fixture
def library(filled, tmp_path):
    return samesong.Library(shutil.copytree(filled, tmp_path / "library"))


@pytest.fixture
def scored(monkeypatch):
    """The number of pairs in each call for full scores."""
    counts, score_pairs = [], cascade.score_pairs

    def count(model, tracks, pairs, compute):
        counts.append(len(pairs))
        return score_pairs(model, tracks, pairs, compute)

    monkeypatch.setattr(cascade, "score_pairs", count)
    return counts


@pytest.fixture
def embedded(monkeypatch):
    """The tracks for which an entry is made from now on."""
    tracks, entry = [], entries._entry
    monkeypatch.setattr(entries, "_entry", lambda track: tracks.append(track) or entry(track))
    return tracks


def found(library, number):
    return sorted(match.path for match in library.search(song(number, take=2, semitones=3)))


def ranked(library):
    """Every candidate of one query, as a new process would find them."""
    return samesong.Library(library.folder).search(song(1, take=2), top=8, keep_unrelated=True)


def files(library):
    """The shards, the largest first."""
    stamps = index_files.listed(library.folder)
    return sorted(stamps, key=stamps.get, reverse=True)


def stored_keys(library):
    return sorted(key for file in files(library) for key in stored_index._opened(file).keys)


def digests(library):
    return sorted(entry.digest for entry in library.tracks())


def grouped(library, **options):
    return [[track.path for track in group.tracks] for group in library.groups(**options)]


def stored_lists(library):
    with database.opened(library.folder) as db:
        return db.execute("SELECT digest, packed FROM neighbours ORDER BY 1").fetchall()


def test_search_scores_a_shortlist_and_finds_the_same(library, scored):
    query = song(1, take=2, tempo=0.8)
    matches = library.search(query)
    assert sorted(match.path for match in matches) == GROUPS[1]
    assert library.search(query, exhaustive=True) == matches
    # The query, then its best version, and last the pair of the two versions that were found.
    assert scored == [8, 4, 1, COUNT + COVERED, COUNT + COVERED, 1]
    assert found(library, 999) == []


def test_locate_scores_a_shortlist_and_finds_the_same(library, scored):
    concert = joined([song(n, take=2, semitones=n % 5) for n in (20, 999, 7)])
    setlist = library.locate(concert)
    assert [played.path for played in setlist] == ["/songs/20", "/songs/7"]
    shortlisted = sum(scored)
    assert library.locate(concert, exhaustive=True) == setlist
    assert shortlisted * 5 < sum(scored) - shortlisted


@pytest.mark.parametrize("command", ["search", "locate"])
def test_the_commands_can_be_exhaustive(library, scored, monkeypatch, command):
    monkeypatch.setattr(describing, "describe", lambda *_: song(999))
    firsts = []
    for options in ([], ["--exhaustive"]):
        scored.clear()
        arguments = [command, __file__, "--library", str(library.folder), *options]
        assert CliRunner().invoke(main, arguments).exit_code == 0
        firsts.append(scored[0])
    assert firsts[0] * (COUNT + COVERED) == firsts[1] * 8


def test_the_index_follows_another_writer(library):
    assert found(library, 5) == ["/songs/5"]
    other = samesong.Library(library.folder)
    other.remove("/songs/5")
    other.add_tracks([("/new", song(5, take=1)), ("/songs/6", song(500))])
    assert [found(library, n) for n in (5, 6, 500)] == [["/new"], [], ["/songs/6"]]
    assert set(digests(library)) <= set(stored_keys(library))


def test_adding_leaves_a_search_nothing_to_index(library, embedded):
    assert found(library, 1) == GROUPS[1] and not embedded
    assert stored_keys(library) == digests(library)


def test_a_small_library_has_no_index(library):
    library.remove(f"/songs/{n}" for n in range(10, COUNT))
    library.add_tracks([("/new", song(500))])
    assert found(library, 1) == GROUPS[1] and not files(library)


def test_a_tiny_shard_does_not_keep_later_ones_from_merging(library):
    library.add_tracks([("/tiny", song(100))])
    for first in range(200, 240, 8):
        library.add_tracks((f"/new/{n}", song(n)) for n in range(first, first + 8))
    assert len(index_files.listed(library.folder)) <= 2


def test_shards_stay_few_and_lose_the_entries_of_removed_tracks(library):
    for number in range(100, 130):
        library.add_tracks([(f"/new/{number}", song(number))])
        assert len(files(library)) <= 4
    library.remove("/new")
    assert set(digests(library)) <= set(stored_keys(library))
    assert len(stored_keys(library)) <= library.count() / stored_index.LEAST_USED


def test_the_answer_does_not_depend_on_the_history_of_the_index(library):
    before = ranked(library)
    library.add_tracks((f"/new/{n}", song(1, take=n)) for n in range(5, 15))
    library.remove("/new")
    assert len(stored_keys(library)) > library.count()
    assert ranked(library) == before


def spoil(file, share):
    data = bytearray(file.read_bytes())
    data[int(share * (len(data) - 1))] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize(
    ("mishap", "is_reported"),
    [
        (lambda file: file.unlink(), False),
        (lambda file: file.rename(file.with_name("0-older.shard")), False),
        (lambda file: file.write_bytes(b""), True),
        (lambda file: file.write_bytes(file.read_bytes()[:5000]), True),
        (lambda file: spoil(file, 0.95), True),
        (lambda file: spoil(file, 1), True),
    ],
)
def test_a_lost_shard_is_made_again(library, embedded, mishap, is_reported):
    before, file = ranked(library), files(library)[0]
    mishap(file)
    assert [str(file) in problem for problem in library.check().problems] == [True] * is_reported
    assert ranked(library) == ranked(library) == before
    assert len(embedded) == COUNT and library.check().ok


def test_a_damaged_entry_changes_no_answer_and_is_mended(library, embedded):
    before, file = found(library, 1), files(library)[0]
    shard = stored_index._opened(file)
    (entry,) = shard.entries(shard.keys.searchsorted([library.find("/songs/1")[0].digest]))
    file.write_bytes(file.read_bytes().replace(entry, bytes(len(entry))))
    assert not library.check().ok
    assert found(library, 1) == found(library, 1) == before
    assert 0 < len(embedded) < 5 and library.check().ok
    assert stored_keys(library) == digests(library)


def test_an_index_that_cannot_be_written_is_kept_in_memory(library, embedded):
    shutil.rmtree(library.folder / index_files.FOLDER)
    (library.folder / index_files.FOLDER).touch()
    assert found(library, 1) == found(library, 1) == GROUPS[1]
    assert len(embedded) == COUNT + COVERED


def test_nothing_is_written_for_groups_that_are_not_saved(library):
    shutil.rmtree(library.folder / index_files.FOLDER)
    assert grouped(library, save=False) == GROUPS and not files(library)


def test_a_reader_never_sees_a_shard_that_is_being_written(library, monkeypatch):
    before, write, seen = ranked(library), stored_index.shards.write, []

    def write_half(file, new):
        file.write(b"half of a shard")
        file.flush()
        monkeypatch.setattr(stored_index.shards, "write", write)
        seen.extend([library.check().ok, ranked(library)])
        raise KeyboardInterrupt

    monkeypatch.setattr(stored_index.shards, "write", write_half)
    with pytest.raises(KeyboardInterrupt):
        library.add_tracks([("/new", song(1, take=5))])
    assert seen == [True, ranked(library)] and seen[1] != before
    assert stored_keys(library) == digests(library)


def test_a_folder_of_a_larger_library_is_grouped_among_itself(library, embedded):
    library.add_tracks((f"/others/{n}", song(n % 60, take=5 + n // 60)) for n in range(70))
    with database.opened(library.folder) as db:
        own = sorted(e.digest for e in library.tracks() if not e.path.startswith("/others"))
        tracks, matcher = stored_index.StoredTracks(db, own), library._matcher(exhaustive=False)
        embedded.clear()
        lists = neighbour_cache.complete(db, None, b"folder", tracks, matcher)
    cover, original = (own.index(library.find(path)[0].digest) for path in GROUPS[1])
    assert lists.indices[cover, 0] == original and not embedded


def test_groups_score_a_few_pairs_and_then_only_new_ones(library, scored):
    assert grouped(library) == GROUPS
    assert sum(scored) < PAIRS / 4
    scored.clear()
    library.add_tracks([("/t", song(30, take=1))])
    assert library.pending() == COUNT + COVERED
    assert grouped(library) == [*GROUPS, ["/songs/30", "/t"]]
    assert sum(scored) < COUNT / 2


def test_interrupted_groups_go_on_where_they_stopped(library, tmp_path, monkeypatch, scored):
    library.add_tracks((f"/more/{n}", song(n % 2, take=3 + n)) for n in range(12))
    twin = samesong.Library(shutil.copytree(library.folder, tmp_path / "twin"))
    expected, score_pairs, calls = grouped(twin), cascade.score_pairs, []
    whole = sum(scored)
    scored.clear()

    def stop_often(*arguments):
        calls.append(arguments)
        if len(calls) % 2 == 0:
            raise KeyboardInterrupt
        return score_pairs(*arguments)

    monkeypatch.setattr(cascade, "score_pairs", stop_often)
    monkeypatch.setattr(cascade, "BLOCK_TRACKS", 6)
    while len(calls) < 200:
        with suppress(KeyboardInterrupt):
            assert grouped(library) == expected
            break
    assert 10 < len(calls) < 200 and stored_lists(library) == stored_lists(twin)
    assert sum(scored) < 1.5 * whole


def test_worker_processes_give_the_same_lists_and_index(library, tmp_path, monkeypatch):
    twin = samesong.Library(shutil.copytree(library.folder, tmp_path / "twin"), compute=Compute(2))
    shutil.rmtree(twin.folder / index_files.FOLDER)
    library.groups()
    monkeypatch.setattr(neighbour_cache, "MANY_CANDIDATES", 0)
    monkeypatch.setattr(stored_index, "MANY", 0)
    monkeypatch.setattr(entries, "_entry", None)  # so that only another process can do the work
    assert grouped(twin) == GROUPS and stored_lists(twin) == stored_lists(library)


def test_versions_that_no_shortlist_pairs_meet_through_a_third(library, monkeypatch):
    library.add_tracks([("/t", song(0, take=3))])
    rows = digests(library)
    ends = sorted(rows.index(library.find(path)[0].digest) for path in ("/t", "/covers/0"))
    choose = embedding_index.EmbeddingIndex.for_members

    def overlook(self, members, count, compute):
        found = zip(members, choose(self, members, count, compute), strict=True)
        return [np.setdiff1d(some, ends) if row in ends else some for row, some in found]

    monkeypatch.setattr(embedding_index.EmbeddingIndex, "for_members", overlook)
    library.groups()
    with database.opened(library.folder) as db:
        lists = neighbour_cache.furthest(
            db, neighbour_cache.WHOLE_LIBRARY, MODEL.key, np.array(rows), 0.1
        )
    assert ends[1] in lists.neighbours().indices[ends[0], :2]
    assert not lists.unexpanded().any()


def test_exhaustive_groups_do_not_trust_shortlisted_scores(library, scored):
    library.groups()
    scored.clear()
    arguments = ["groups", "--exhaustive", "--library", str(library.folder)]
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert grouped(library) == GROUPS
    assert sum(scored) == PAIRS


def test_a_library_that_has_shrunk_scores_all_its_pairs(library, scored):
    library.groups()
    scored.clear()
    library.remove(f"/songs/{n}" for n in range(6, COUNT))
    assert grouped(library) == GROUPS
    assert sum(scored) == 45


@pytest.mark.parametrize("method", ["tlsfp", "hs", "hpcp-qmax"])
def test_other_methods_group_on_sparse_graphs(library, monkeypatch, method):
    monkeypatch.delattr("samesong.matching.collection.Collection._score_all")
    assert grouped(library, method=method) == GROUPS
