"""The library's lyrics, with a listener that reads them from a table instead of a model."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import samesong
from samesong import Library
from samesong.compute import Compute
from samesong.errors import UnavailableError
from samesong.library.cache import neighbour_cache
from samesong.lyrics import listener
from samesong.matching.candidates import budget
from samesong.matching.candidates.embedding_index import EmbeddingIndex
from samesong.matching.clustering.lyric_links import add_lyrics
from samesong.matching.retrieval import cascade
from samesong.matching.scoring import thresholds
from samesong.matching.scoring.lyric_gain import gain
from samesong.matching.scoring.scorer import score_pairs
from samesong.matching.works.neighbours import Neighbours
from tests.matching.conftest import MODEL
from tests.sung import GRACE, RANGE, song, words

LYRICS = {"joy-a": GRACE, "joy-b": GRACE, "sleeves-a": RANGE, "syne": GRACE}


@pytest.fixture
def heard(monkeypatch):
    """The names of the files that are listened to."""
    names = []

    def hear(self, source, duration):
        names.append(Path(source).stem)
        return words(LYRICS.get(names[-1], []))

    monkeypatch.setattr(listener, "_loaded", lambda model, compute: None)
    monkeypatch.setattr(listener.Listener, "hear", hear)
    return names


def names(groups):
    return [[Path(track.path).stem + "*" * track.same_words for track in g.tracks] for g in groups]


def test_lyrics_are_added_later_and_remembered(stocked, heard, run, songs, clip):
    before = stocked.groups()
    run("add", "--lyrics")
    assert len(heard) == 5
    assert stocked.pending() == 0
    assert names(stocked.groups()) == [["joy-a", "joy-b", "syne*"], ["sleeves-a", "sleeves-b"]]
    assert "same words, other music" in run("groups").stdout
    assert Library(lyrics=False).groups() == before
    run("add", songs, clip("new.wav"))
    assert heard[5:] == ["new"]
    assert stocked.check().ok


def test_listening_resumes(stocked, heard, monkeypatch):
    hear = listener.Listener.hear

    def interrupted(self, source, duration):
        if "sleeves" in source:
            raise KeyboardInterrupt
        return hear(self, source, duration)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(listener.Listener, "hear", interrupted)
        Library(lyrics=True, compute=Compute(1)).add()
    heard.clear()
    stocked.groups()
    assert heard == ["sleeves-a", "sleeves-b", "syne"]


def test_a_changed_file_is_not_heard_for_its_old_sound(library, heard, clip):
    library.add(clip("joy-a.wav"))
    clip("joy-a.wav", seed=1)
    Library(lyrics=True).add()
    assert heard == []


def test_search_agrees_with_compare(stocked, heard, run, songs):
    run("add", "--lyrics")
    found = json.loads(run("search", songs / "joy-a.wav", "--json").stdout)["matches"]
    assert [match["verdict"] for match in found] == ["same-recording", "version", "same-words"]
    for match in found[1:]:
        pair = samesong.compare(songs / "joy-a.wav", match["path"], lyrics=True).to_json()
        pair["probability"] = pytest.approx(pair["probability"], abs=0.001)  # allows for the size
        assert match | {"id": None} == pair


def test_a_confirmed_match_of_words_claims_no_music(library):
    library.add_tracks([("/hymn", song(2, GRACE))])
    library.confirm(song(1, GRACE), "/hymn")
    (match,) = library.search(song(1, GRACE))
    assert (match.verdict, match.matched) == ("version", ("words",))


def test_no_save_uses_known_words_and_remembers_nothing(stocked, heard, run, songs):
    assert "same words" in run("groups", songs, "--lyrics", "--no-save").stdout
    assert "same words" not in run("groups").stdout
    run("add", "--lyrics")
    heard.clear()
    assert "same words" in run("groups", songs, "--no-save").stdout
    assert heard == []


def test_a_model_that_does_not_load_is_not_remembered(stocked, tmp_path, clip):
    with pytest.raises(UnavailableError):
        Library(lyrics=tmp_path).add()
    assert stocked.add(clip("new.wav")).added == 1


def test_lyrics_find_candidates_whatever_the_index_holds(library, monkeypatch):
    library.add_tracks([("/hymn", song(2, GRACE)), ("/other", song(3, RANGE))])
    monkeypatch.setattr(budget, "needs_index", lambda tracks: True)
    monkeypatch.setattr(EmbeddingIndex, "for_queries", lambda *_, **__: [np.zeros(0, int)])
    monkeypatch.setattr(thresholds, "for_search", lambda *_: 5.0)
    (match,) = library.search(song(1, GRACE))
    assert (match.path, match.verdict) == ("/hymn", "same-words")


def test_lyrics_find_candidates_whatever_the_lists_hold():
    tracks = [song(1, GRACE), song(2, GRACE), song(3, RANGE)]
    gains = {(0, 1): gain(tracks[0].words, tracks[1].words)}
    align = partial(score_pairs, MODEL, tracks)
    empty = Neighbours.empty(3)
    lists, only_words = add_lyrics(MODEL.null, empty, gains, align, tracks.__getitem__)
    assert lists.indices[:, 0].tolist() == [1, 0, -1]
    assert lists.scores[0, 0] == pytest.approx(samesong.compare(*tracks[:2]).score)
    assert only_words == {(0, 1)}


def test_a_pair_that_only_lyrics_find_is_aligned_once(library, monkeypatch):
    library.add_tracks([("/hymn", song(1, GRACE)), ("/psalm", song(2, GRACE))])
    monkeypatch.setattr(neighbour_cache, "complete", lambda *_: Neighbours.empty(2))
    aligned = []
    monkeypatch.setattr(cascade, "score_pairs", lambda *a: aligned.append(a) or score_pairs(*a))
    unsaved = library.groups(save=False)
    assert names(unsaved) == [["hymn*", "psalm*"]]
    assert library.groups() == library.groups() == unsaved and len(aligned) == 2
    other = Library(library.folder, model=replace(MODEL, probe_scores=()))
    assert other.groups() == unsaved and len(aligned) == 3


def test_the_order_of_adding_changes_nothing(tmp_path):
    tracks = [(f"/{seed}", song(seed, [GRACE, RANGE][seed % 2])) for seed in range(1, 5)]
    at_once, in_steps = (Library(tmp_path / name, compute=Compute(1)) for name in "ab")
    at_once.add_tracks(tracks)
    for track in reversed(tracks):
        in_steps.add_tracks([track])
        in_steps.groups()
    assert in_steps.groups() == at_once.groups()
    assert len(at_once.groups()) == 2


def test_no_text_is_stored_and_removal_empties_the_index(library):
    library.add_tracks([("/hymn", song(1, GRACE))])
    file = library.folder / "library.sqlite3"
    assert b"wretch" not in file.read_bytes().lower()
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("SELECT count(*) FROM grams").fetchone()[0] > 100
        library.remove("/hymn")
        assert db.execute("SELECT count(*) FROM grams").fetchone()[0] == 0


def test_words_add_to_a_setlist(library):
    library.add_tracks([("/hymn", song(1, GRACE))])
    played = song(1, GRACE, "band")
    (alone,), (sung,) = library.locate(replace(played, words=None)), library.locate(played)
    assert (sung.start, sung.end) == (alone.start, alone.end)
    assert sung.score > alone.score + 5


def test_evaluate_keeps_words_in_its_cache(songs, heard, music, tmp_path):
    for name, work in {"joy-a": "a", "syne": "a", "sleeves-a": "b", "sleeves-b": "b"}.items():
        (music / work).mkdir(exist_ok=True)
        (music / work / f"{name}.wav").write_bytes((songs / f"{name}.wav").read_bytes())
    for _ in range(2):
        result = samesong.evaluate(music, lyrics=True, cache=tmp_path / "cache", compute=Compute(1))
        assert result.methods["default"].map == 1
    assert len(heard) == 4
