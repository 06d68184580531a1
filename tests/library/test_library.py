"""Groups, searches and setlists, and the user's decisions on them."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from samesong import Library, tunes
from samesong.audio import RATE, Audio
from samesong.errors import InputError
from tests import sounds

PAIRS = [["joy-a", "joy-b"], ["sleeves-a", "sleeves-b"]]


def names(groups):
    return [[Path(track.path).stem for track in group.tracks] for group in groups]


def verdicts(matches):
    return [(Path(match.path).stem, match.verdict) for match in matches]


def samples(path):
    return np.concatenate(list(Audio(path)))


def test_built_at_once_or_in_steps_it_gives_the_same_answers(stocked, songs, tmp_path):
    stepwise = Library(tmp_path / "steps")
    for path in sorted(songs.iterdir(), reverse=True):
        stepwise.add(path), stepwise.groups()
    assert names(stocked.groups()) == PAIRS
    assert stepwise.groups() == stocked.groups()
    query = songs / "joy-b.wav"
    assert stepwise.search(query, keep_unrelated=True) == stocked.search(query, keep_unrelated=True)


def test_groups_of_paths_leave_the_rest_of_the_library_out(stocked, songs):
    found = stocked.groups(songs.glob("*-a.wav"), songs / "joy-b.wav")
    assert (names(found), found.tracks) == (PAIRS[:1], 3)
    assert not stocked.groups([])


def test_without_saving_it_uses_the_library_and_leaves_it_alone(stocked, songs, clip, analysed):
    stocked.reject(songs / "joy-a.wav", songs / "joy-b.wav")
    before = (stocked.folder / "library.sqlite3").read_bytes()
    found = stocked.groups(songs, clip("new.wav"), save=False)
    assert (names(found), found.tracks, analysed) == (PAIRS[1:], 6, ["new.wav"])
    assert (stocked.folder / "library.sqlite3").read_bytes() == before


def test_without_saving_no_library_is_made(library, songs):
    assert names(library.groups(songs.glob("joy*"), save=False)) == PAIRS[:1]
    assert not library.folder.exists()


@pytest.mark.parametrize("method", ["tlsfp", "snf-3"])
def test_other_methods_share_the_default_scores(stocked, method):
    assert names(stocked.groups(method=method)) == PAIRS
    assert stocked.pending() == 0


def test_an_unknown_method_is_refused_before_any_work(library, songs):
    with pytest.raises(InputError, match="no method 'best'"):
        library.groups(songs, method="best")
    assert not library.exists


def test_copies_and_excerpts_are_marked(stocked, songs, music):
    shutil.copy(songs / "syne.wav", music / "another copy of syne.wav")
    sound = samples(songs / "joy-a.wav")
    sounds.write(music / "small.mp3", sound, codec="libmp3lame")
    sounds.write(music / "part.wav", sound[10 * RATE : 35 * RATE])
    stocked.add(music)
    files = {Path(t.path).stem: t for group in stocked.groups() for t in group.tracks}
    duplicates = {name: t.duplicate_of for name, t in files.items() if t.duplicate_of}
    assert duplicates == {"small": files["joy-a"].id, "another copy of syne": files["syne"].id}
    assert {name: t.excerpt_of for name, t in files.items() if t.excerpt_of} == {
        "part": files["joy-a"].id
    }


@pytest.mark.parametrize("mishap", [Path.unlink, lambda path: path.write_text("other")])
def test_the_only_intact_copy_is_never_the_duplicate(library, clip, music, mishap):
    shutil.copy(clip("a.wav"), music / "second.wav")
    library.add(music)
    mishap(music / "a.wav")
    ((kept, spare),) = [group.tracks for group in library.groups()]
    assert (Path(kept.path).name, kept.duplicate_of) == ("second.wav", None)
    assert not spare.intact and (spare.duplicate_of, spare.copy_of) == (None, kept.id)


def test_search_needs_no_groups_and_adds_nothing(stocked):
    query = tunes.perform("greensleeves", arrangement="band", semitones=3, seconds=50)
    matches = stocked.search(query)
    assert sorted(verdicts(matches)) == [("sleeves-a", "version"), ("sleeves-b", "version")]
    assert {Path(m.path).stem: m.semitones for m in matches} == {"sleeves-a": 3, "sleeves-b": 1}
    assert all(stocked.find(match.id)[0].path == match.path for match in matches)
    assert len(stocked.search(query, keep_unrelated=True)) == stocked.count() == 5
    assert stocked.search(query, top=1) == matches[:1]


def test_an_empty_library_matches_nothing(library, songs):
    query = songs / "syne.wav"
    assert library.search(query) == library.locate(query) == list(library.groups()) == []


def test_a_deleted_file_is_still_found(library, songs, music):
    library.add(shutil.copy(songs / "joy-a.wav", music))
    shutil.rmtree(music)
    assert verdicts(library.search(songs / "joy-b.wav")) == [("joy-a", "version")]


def test_decisions_bind_groups_and_search_until_undone(stocked, songs):
    joy, other_joy, syne = (songs / f"{name}.wav" for name in ("joy-a", "joy-b", "syne"))
    itself = ("joy-a", "same-recording")
    stocked.reject(other_joy, joy)
    stocked.confirm(stocked.find(syne)[0].id, joy)
    assert names(stocked.groups()) == [["joy-a", "syne"], PAIRS[1]]
    assert verdicts(stocked.search(joy)) == [itself, ("syne", "version")]
    assert ("joy-b", "unrelated") in verdicts(stocked.search(joy, keep_unrelated=True))
    stocked.remove(joy)
    assert not stocked.decisions()
    stocked.add(joy)
    assert sorted(decision.same for decision in stocked.decisions()) == [False, True]
    assert stocked.undo(joy, syne) and stocked.undo(joy, other_joy)
    assert not stocked.undo(joy, syne)
    assert names(stocked.groups()) == PAIRS
    assert verdicts(stocked.search(joy)) == [itself, ("joy-b", "version")]


def test_a_recording_cannot_be_parted_from_itself(stocked, songs):
    with pytest.raises(InputError, match="one recording"):
        stocked.reject(songs / "syne.wav", stocked.find(songs / "syne.wav")[0].id)


def test_a_medley_has_a_setlist_and_joins_no_group(stocked, songs, music):
    parts = [
        tunes.perform(tune, arrangement="chapel", semitones=1, seconds=50)[0]
        for tune in ("auld-lang-syne", tunes.invent(1), "greensleeves")
    ]
    medley = tunes.write_wav(music / "medley.wav", np.concatenate(parts), tunes.SAMPLE_RATE)
    stocked.add(medley)
    first, second = stocked.locate(medley)
    assert Path(first.path).stem == "syne" and first.end < 60
    assert Path(second.path).stem in PAIRS[1] and second.start > 90
    found = stocked.groups()
    assert names(found) == PAIRS
    assert [container.track.path for container in found.containers] == [str(medley)]
