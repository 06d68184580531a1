"""A decision binds every copy of its recordings, and contradictions are refused."""

import re
from pathlib import Path

import numpy as np
import pytest

import samesong
from samesong import Library
from samesong.errors import InputError
from tests.masters import RATE, between, master, save

A, B, COVER = (
    master(0, 40, arrangement, key).mean(axis=0)
    for arrangement, key in (("band", 0), ("chapel", 3), ("ballad", -2))
)
OTHERS = [master(tune, 40).mean(axis=0) for tune in (1, 2, 3)]


def groups(library, *paths, **options):
    found = library.groups(*paths, **options)
    return sorted(sorted(Path(track.path).name for track in group.tracks) for group in found)


def found(library, query):
    return sorted(Path(match.path).name for match in library.search(query))


@pytest.fixture
def encodings(library, music, monkeypatch):
    """Two encodings each of two versions, of which one of each is rejected against the other."""
    monkeypatch.chdir(music)
    for name, song in (("a", A), ("b", B)):
        save(music / f"{name}.flac", song), save(music / f"{name}.mp3", song)
    assert len(groups(library, music)) == 1
    library.reject("a.mp3", "b.mp3")


@pytest.mark.usefixtures("encodings")
def test_a_rejection_binds_every_copy_in_every_command(library, music):
    assert groups(library) == [["a.flac", "a.mp3"], ["b.flac", "b.mp3"]]
    assert (
        groups(library, "a.flac", "b.flac") == groups(library, "a.flac", "b.flac", save=False) == []
    )
    for query in ("a.flac", "a.mp3", (np.pad(A / 2, RATE), RATE)):
        assert found(library, query) == ["a.flac", "a.mp3"]
        assert {Path(song.path).stem for song in library.locate(query)} == {"a"}
    assert library.decision("a.flac", "b.flac") is False
    assert library.undo("a.flac", "b.flac") and len(groups(library)) == 1


@pytest.mark.usefixtures("encodings")
def test_it_binds_later_copies_and_clips_after_the_first_files_have_gone(library, music):
    library.remove("a.mp3", "b.mp3", "b.flac")
    library.add(save(music / "b.opus", B), save(music / "clip.wav", B[between(5, 33)]))
    assert found(library, "a.flac") == ["a.flac"]
    assert found(library, "clip.wav") == ["b.opus", "clip.wav"]
    assert groups(library) == [["b.opus", "clip.wav"]]
    (decision,) = library.decisions()
    assert {Path(e.path).name for e in (decision.first, decision.second)} == {"a.flac", "b.opus"}


def test_a_decision_on_a_query_binds_its_other_encodings(library, music):
    library.add(kept := save(music / "b.flac", B))
    library.reject(samesong.describe(save(music / "a.mp3", A)), kept)
    assert found(library, (A, RATE)) == [] and found(library, (COVER, RATE)) == ["b.flac"]


def test_a_confirmation_binds_copies_and_chains(library, music, monkeypatch):
    monkeypatch.chdir(music)
    for number, song in enumerate(OTHERS):
        save(music / f"{number}.flac", song)
    library.add(music, save(music / "2.mp3", OTHERS[2]))
    library.confirm("0.flac", "1.flac"), library.confirm("1.flac", "2.flac")
    assert found(library, (OTHERS[0], RATE)) == ["0.flac", "1.flac", "2.flac", "2.mp3"]
    assert groups(library, "0.flac", "2.mp3") == [["0.flac", "2.mp3"]]


@pytest.mark.parametrize("parted", [(0, 1), (0, 2), (1, 2)])
def test_any_two_of_three_near_identical_copies_can_be_parted(library, music, parted):
    files = [save(music / f"{number}.flac", A * (1 - number / 10)) for number in range(3)]
    library.add(music)
    first, second = (files[number] for number in parted)
    library.reject(first, second)
    (together,) = groups(library)
    assert len(together) == 2 and {first.name, second.name} != set(together)
    assert set(found(library, first)) == {file.name for file in files} - {second.name}


@pytest.mark.parametrize(
    ("earlier", "last", "named"),
    [
        ("+01 +12", "-02", "+01 +12"),
        ("-02 +01", "+12", "-02 +01"),
        ("+01 +23 -03", "+12", "+01 +23 -03"),
        ("+13 +02", "-04", "+02"),
        ("-02", "+04", "-02"),
    ],
)
def test_a_contradiction_is_refused_and_named(library, music, earlier, last, named):
    """`+01` confirms tracks 0 and 1, and `-01` rejects them. Track 4 is a copy of track 2."""
    songs = [*OTHERS, A, OTHERS[2] / 2]
    files = [save(music / f"{n}.flac", song[between(0, 12)]) for n, song in enumerate(songs)]
    library.add(music)

    def decide(words):
        act = library.confirm if words[0] == "+" else library.reject
        act(*(files[int(digit)] for digit in words[1:]))

    for words in earlier.split():
        decide(words)
    before = library.decisions()
    with pytest.raises(InputError, match="contradicts what you said before") as caught:
        decide(last)
    said = re.findall(r"you (confirmed|rejected) .*?(\d)\.flac .*?(\d)\.flac", str(caught.value))
    signs = {"confirmed": "+", "rejected": "-"}
    assert {signs[verb] + "".join(sorted(pair)) for verb, *pair in said} == set(named.split())
    assert Library().decisions() == before


def test_a_change_of_mind_on_one_pair_is_no_contradiction(stocked, songs):
    pair = songs / "joy-a.wav", songs / "syne.wav"
    stocked.confirm(*pair), stocked.reject(*pair)
    assert [decision.same for decision in stocked.decisions()] == [False]
