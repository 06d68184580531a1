"""The ids of works: where they come from, what they lend, and where the sound disagrees."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from samesong.descriptors import Chromagram, Track
from samesong.errors import InputError
from samesong.library.ingest.id_table import read_ids
from samesong.library.store import database
from tests import sounds
from tests.songs import song

ISWC = "T-034.524.680-1"


def works(library):
    return {Path(entry.path).name: entry.work for entry in library.tracks()}


def test_a_table_gives_works_and_they_follow_their_files(library, music, clip, run):
    for seed, name in enumerate("abc"):
        clip(f"{name}.wav", seed)
    table = music / "ids.csv"
    table.write_text(f"ID;Path;Work;ISWC\n1;a.wav;=W1;{ISWC}\n2;b.wav;;{ISWC}\n3;c.wav;;\n")
    run("add", "--ids", table)
    assert works(library) == {"a.wav": "=W1", "b.wav": ISWC, "c.wav": None}
    (music / "a.wav").rename(music / "z.wav")
    run("add", music)
    run("add", music / "b.wav", "--work", "")
    assert works(library) == {"b.wav": None, "c.wav": None, "z.wav": "=W1"}
    assert run("list", "--csv").stdout.endswith(",'=W1\n")
    assert (
        json.loads(run("search", music / "z.wav", "--json").stdout)["matches"][0]["work"] == "=W1"
    )
    library.add(ids={music / "z.wav": "renamed"})
    assert works(library)["z.wav"] == "=W1"
    library.add(ids={music / "c.wav": "1"})
    assert works(library)["c.wav"] is None
    library.remove("renamed")
    library.add(ids={music / "z.wav": "renamed"})
    assert works(library)["z.wav"] is None


def test_a_table_needs_no_ids_and_may_not_contradict_itself(tmp_path):
    (table := tmp_path / "t.csv").write_text(f"path,iswc\na,{ISWC}\na,T0345246801\n")
    assert read_ids(table) == ({}, {tmp_path / "a": ISWC})
    table.write_text("path,work\na,1\na,2\n")
    with pytest.raises(InputError, match="line 3: a already has the work 1"):
        read_ids(table)


@pytest.mark.parametrize(
    ("name", "codec", "tag"),
    [
        ("a.mp3", "libmp3lame", "ISWC"),
        ("a.flac", "flac", "iswc"),
        ("a.mka", "flac", "MusicBrainz Work Id"),
    ],
)
def test_tags_supply_a_work_unless_the_user_does(library, music, name, codec, tag):
    file = sounds.write(
        music / name, sounds.music(), codec=codec, tags={tag: ISWC, "WORK": "Suite"}
    )
    library.add(file)
    assert works(library) == {name: ISWC}
    library.add(works={file: "mine"})
    assert works(library) == {name: "mine"}
    library.add(works={file: None})
    assert works(library) == {name: ISWC}


def test_tags_are_read_from_files_that_an_earlier_release_added(library, music, analysed):
    library.add(sounds.write(music / "a.flac", sounds.music(), codec="flac", tags={"ISWC": ISWC}))
    with closing(sqlite3.connect(library.folder / database.FILE)) as db, db:
        db.execute("UPDATE files SET work = NULL")
    assert works(library) == {"a.flac": None}
    assert library.add(music).unchanged == 1
    assert (works(library), analysed) == ({"a.flac": ISWC}, ["a.flac"])


def faint(number, steps, other):
    """Another song, but for so many steps of this one."""
    ours, theirs = song(number, take=5), song(other)
    descriptors = {
        name: Chromagram(np.r_[ours.descriptors[name].values[:steps], g.values[steps:]], g.step)
        for name, g in theirs.descriptors.items()
    }
    return Track(descriptors, theirs.duration)


def test_recordings_of_one_work_lend_each_other_evidence(library):
    """The weak version is the longest that is no match alone."""
    query, strangers = song(1, take=2), {f"/{n}": song(n) for n in range(10, 30)}
    library.add_tracks([("/near", song(1)), ("/misfiled", song(2)), *strangers.items()])
    for steps in range(100, 0, -6):
        library.add_tracks([("/far", faint(1, steps, 3))])
        if len(library.search(query)) == 1:
            break
    filed = {"/near": ISWC, "/far": "T0345246801", "/misfiled": ISWC}
    library.add_tracks([], works=filed)
    found = [(match.path, match.via, match.work) for match in library.search(query)]
    assert found == [("/near", None, ISWC), ("/far", "/near", "T0345246801")]


def test_the_report_tells_a_split_work_from_a_misfiled_recording(library, run):
    filed = {
        "/1/0": "A", "/1/1": "B",  # one song under two ids
        "/2/0": "C", "/2/1": "D",  # the second belongs with the first, and D is another song
        "/3/0": "D", "/3/1": "D",
        "/4/0": ISWC, "/4/1": "T0345246801", "/4/2": None,
    }  # fmt: skip
    tracks = [(path, song(int(path[1]), take=int(path[3]))) for path in filed]
    library.add_tracks(tracks, works=filed)
    found = [(d.kind, d.work, [t.path for t in d.tracks]) for d in library.disagreements()]
    assert found == [("split", "A", ["/1/1"]), ("misfiled", "C", ["/2/1"])]
    assert "fits the work C better" in run("works").stdout
    assert len(run("works", "--csv").stdout.splitlines()) == 5
    assert len(json.loads(run("works", "--json").stdout)["disagreements"]) == 2
