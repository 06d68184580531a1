"""A user's id follows the sound, and never comes to name another song."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.masters import between, master, muted, save

A, B, C = (master(tune, 12).mean(axis=0) for tune in range(3))


@pytest.fixture
def files(library, music):
    first, second = save(music / "01.flac", A), save(music / "02.flac", B)
    library.add(ids={first: "A", second: "B"})
    return first, second


def ids(library):
    return {Path(entry.path).name: entry.id for entry in library.tracks()}


def answers(library):
    """The ids that a search for each of the two sounds gives."""
    return [[match.id for match in library.search((song, 44_100))] for song in (A, B)]


def exchange(first, second):
    one, other = first.read_bytes(), second.read_bytes()
    first.write_bytes(other), second.write_bytes(one)


def test_files_that_exchange_their_contents_exchange_their_ids(library, music, files):
    exchange(*files)
    assert not library.add(music).skipped
    assert ids(library) == {"01.flac": "B", "02.flac": "A"}
    assert answers(library) == [["A"], ["B"]] and library.check().ok


@pytest.mark.parametrize("how", ["one at a time", "with the old ids", "encoded again"])
def test_or_else_they_are_skipped_with_the_reason(library, music, files, how):
    first, second = files
    if how == "encoded again":
        save(first, B / 2), save(second, A / 2)
        skipped = library.add(ids={first: "A", second: "B"}).skipped
    elif how == "with the old ids":
        exchange(*files)
        skipped = library.add(ids={first: "A", second: "B"}).skipped
    else:
        exchange(*files)
        skipped = library.add(first).skipped + library.add(second).skipped
    assert "holds other sound as A, and now has the sound of B" in skipped[0].reason
    assert len(skipped) == 2 and answers(library) == [["A"], ["B"]]


def test_one_file_copied_over_another_does_not_take_its_id(library, music, files):
    shutil.copy(files[1], files[0])
    assert len(library.add(music).skipped) == 1 and answers(library) == [["A"], ["B"]]


def test_another_song_takes_an_id_only_when_it_is_given_again(library, music, files):
    save(files[0], C)
    (skipped,) = library.add(music).skipped
    assert "holds other sound as A" in skipped.reason and answers(library) == [["A"], ["B"]]
    assert library.add(ids={files[0]: "A"}).added == 1 and answers(library) == [[], ["B"]]


@pytest.mark.parametrize("edit", [A / 3, muted(A, 6), A[between(0, 10)]], ids=range(3))
def test_an_edit_keeps_its_id(library, music, files, edit):
    save(files[0], edit)
    assert library.add(music).added == 1 and ids(library) == {"01.flac": "A", "02.flac": "B"}


def test_another_episode_with_the_same_jingle_is_no_edit(library, music):
    jingle = master(3, 16, "dance").mean(axis=0)
    library.add(ids={save(music / "latest.flac", np.hstack([jingle, A])): "episode 1"})
    save(music / "latest.flac", np.hstack([jingle, B]))
    assert "holds other sound as episode 1" in library.add(music).skipped[0].reason


def test_an_id_leaves_with_a_file_whose_place_a_new_song_takes(library, music, files):
    files[0].rename(music / "03.flac")
    save(files[0], C)
    assert not library.add(music).skipped
    assert ids(library)["03.flac"] == "A" != ids(library)["01.flac"]


def test_files_that_all_move_up_a_number_keep_their_ids(library, music, files):
    files[1].rename(music / "03.flac"), files[0].rename(music / "02.flac")
    assert not library.add(music).skipped
    assert ids(library) == {"02.flac": "A", "03.flac": "B"}
