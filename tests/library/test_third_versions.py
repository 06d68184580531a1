"""Searches that use what the library knows about a work, before and after `groups`."""

import csv
from dataclasses import replace

import pytest
from click.testing import CliRunner

import samesong
from samesong.cli import main
from samesong.library.cache import known_works
from samesong.library.cache.matcher import Matcher
from samesong.library.cache.memory import Memory
from samesong.library.query import describing
from samesong.library.store import database
from samesong.library.store.recordings import StoredTracks
from samesong.matching.tracks.segments import cut
from tests.songs import joined, song

OPENING = cut(song(1, take=1, semitones=2), 0, 35).track


@pytest.fixture(params=[False, True], ids=["never grouped", "grouped"])
def stock(request, library):
    def stock(tracks):
        library.add_tracks([*tracks.items(), *((f"/other/{n}", song(n)) for n in range(10, 25))])
        return library.groups() if request.param else None

    return stock


@pytest.fixture
def chained(library, stock):
    stock({"/whole": song(1), "/ending": cut(song(1, take=2), 70, 120).track})
    return library


def paths(library, query):
    return {match.path: match.via for match in library.search(query)}


def test_a_version_that_shares_no_passage_is_found_through_a_third(chained):
    whole, ending = chained.search(OPENING)
    assert (whole.path, whole.via, ending.path, ending.via) == ("/whole", None, "/ending", "/whole")
    assert ending.verdict == "version" and ending.spans == () and ending.probability > 0.95
    assert ending.threshold <= ending.score < 2.5
    assert ending.to_json()["via"] == {"id": whole.id, "path": "/whole"}
    assert samesong.compare(OPENING, chained.describe(chained.find("/ending")[0])).probability < 0.1


def test_the_terminal_names_the_third_version(chained, monkeypatch):
    monkeypatch.setattr(describing, "describe", lambda *_: OPENING)
    arguments = ["search", __file__, "--library", str(chained.folder)]
    text, table = (CliRunner().invoke(main, arguments + form).stdout for form in ([], ["--csv"]))
    assert "connected through /whole" in text and "probability over 99%" in text
    assert ",changed,damage,probability,via," in table.splitlines()[0]
    assert list(csv.DictReader(table.splitlines()))[-1]["via"] == "/whole"


def test_a_rejected_track_connects_nothing(chained):
    chained.reject(OPENING, "/whole")
    assert paths(chained, OPENING) == {}


def test_a_rejection_within_the_work_holds_at_once(chained):
    chained.reject("/whole", "/ending")
    assert paths(chained, OPENING) == {"/whole": None}


def test_a_removed_track_connects_nothing(chained):
    chained.remove("/whole")
    assert paths(chained, OPENING) == {}


@pytest.mark.parametrize("with_own_version", [False, True])
def test_a_medley_does_not_connect_its_songs(library, stock, with_own_version):
    tracks = {"/medley": joined([song(1), song(2)]), "/second": song(2, take=1)}
    tracks |= {"/first": song(1, take=1)} if with_own_version else {}
    stock(tracks)
    assert paths(library, song(1, take=2)).keys() == tracks.keys() - {"/second"}
    assert paths(library, OPENING).keys() == tracks.keys() - {"/second"}


def test_unrelated_tracks_are_improbable_and_decisions_are_certain(chained):
    ranked = chained.search(song(99), top=5, keep_unrelated=True)
    assert len(ranked) == 5 and all(0 <= match.probability < 0.2 for match in ranked)
    chained.confirm(song(99), "/other/10")
    assert [(m.path, m.probability) for m in chained.search(song(99))] == [("/other/10", 1)]


def test_only_intact_works_of_most_of_the_library_are_used(library):
    def loaded():
        with database.opened(library.folder) as db:
            matcher = Matcher(library.model, library.compute, Memory(library.folder))
            return known_works.load(StoredTracks(db), matcher, False)

    library.add_tracks((f"/{n}", song(n // 2, take=n)) for n in range(10))
    assert loaded() is None and len(library.groups()) == 5
    library.add_tracks([("/new", song(50))])
    assert len(set(loaded().labels)) == 6
    with database.opened(library.folder) as db:
        db.execute("UPDATE works SET packed = zeroblob(length(packed))")
    assert loaded() is None and paths(library, song(0, take=20)).keys() == {"/0", "/1"}
    library.groups()
    assert loaded() is not None
    library.add_tracks((f"/more/{n}", replace(song(60), duration=120.0 + n)) for n in range(3))
    assert loaded() is None


def test_tracks_with_no_descriptor_in_common_meet_through_one_that_has_both(library, stock):
    def only(track, name):
        return replace(track, descriptors={name: track.descriptors[name]})

    stock({"/whole": song(1), "/melody": only(song(1, take=1), "melody")})
    assert paths(library, only(song(1, take=2), "hpcp")) == {"/whole": None, "/melody": "/whole"}
