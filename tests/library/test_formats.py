"""A library that an earlier release stored opens whole. `format1/make.py` made this one."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from samesong import Library, describe, tunes
from samesong.library.store import database, identity, schema
from tests.library.format1 import make
from tests.masters import save

FORMAT_1 = Path(make.__file__).parent
ANSWERS = json.loads((FORMAT_1 / "answers.json").read_text())


@pytest.fixture
def file(library):
    library.folder.mkdir()
    return Path(shutil.copy(FORMAT_1 / database.FILE, library.folder))


@pytest.fixture
def music(tmp_path, file):
    """The library's audio, as if it had been added from here."""
    make.write_music(folder := tmp_path / "music")
    (folder / "removed.wav").rename(tmp_path / "removed.wav")
    with closing(sqlite3.connect(file)) as db, db:
        for path in folder.iterdir():
            now = identity.look_at(path)
            db.execute(
                "UPDATE files SET (path, target, volume, size, modified, changed, sample) "
                "= (?, ?, ?, ?, ?, ?, ?) WHERE path = ?",
                (
                    *(now.path, now.target, now.volume(), *now.stamp, now.sample()),
                    os.fsencode(f"/music/{path.name}"),
                ),
            )
    return folder


@pytest.fixture
def read_only(monkeypatch):
    monkeypatch.setattr(database, "is_writable", lambda folder: False)


def marks(library, **options):
    tracks = (track for group in library.groups(**options) for track in group.tracks)
    return {Path(t.path).stem for t in tracks if t.duplicate_of or t.excerpt_of}


def test_it_opens_whole_with_its_audio_gone(file):
    library = Library()
    assert make.answers(library) == ANSWERS
    report = library.check()
    assert (report.ok, report.outdated, len(report.missing), report.damaged) == (True, 8, 9, ())
    assert not marks(library)


@pytest.mark.usefixtures("read_only")
def test_it_opens_whole_and_untouched_where_it_cannot_be_written(file):
    before = file.read_bytes()
    assert make.answers(Library()) == ANSWERS and Library().check().ok
    assert file.read_bytes() == before


def test_it_gets_the_tables_of_a_new_library(file):
    def tables(db):
        names = [row[0] for row in db.execute("SELECT name FROM sqlite_schema ORDER BY 1")]
        pragmas = ("table_info", "index_info", "foreign_key_list")
        return {n: [db.execute(f"PRAGMA {p}({n})").fetchall() for p in pragmas] for n in names}

    with database.opened(file.parent) as old, database.scratch() as new:
        assert tables(old) == tables(new) and schema.stored_format(old) == 5


def test_the_next_add_measures_every_file_and_keeps_the_answers(music, analysed):
    library = Library()
    added = library.add(music)
    assert (added.added, added.unchanged, len(analysed)) == (0, 9, 9)
    assert make.answers(library) == ANSWERS and library.check().outdated == 0
    assert marks(library) == {"joy-a identical", "joy-a padded", "joy-a clip"}
    library.add(music)
    assert len(analysed) == 9


def test_a_decision_on_a_removed_track_holds_when_it_comes_back(music):
    library = Library()
    library.add(removed := music.parent / "removed.wav")
    assert library.decision(removed, music / "sleeves-b.wav") is True


def test_groups_measures_the_copies_that_it_would_mark(music, analysed):
    assert not marks(Library(), save=False) and not analysed
    assert len(marks(Library())) == 3 and {name[:5] for name in analysed} == {"joy-a"}


@pytest.mark.parametrize("edited", ["joy-a", "joy-a identical"])
def test_an_edit_that_format_1_could_not_see_parts_two_copies(music, edited):
    path = music / f"{edited}.wav"
    status, data = path.stat(), bytearray(path.read_bytes())
    data[400_000:416_000] = bytes(16_000)
    path.write_bytes(data)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    library = Library()
    assert not {"joy-a", "joy-a identical"} & marks(library)
    first, second = (library.find(music / f"{n}.wav")[0] for n in ("joy-a", "joy-a identical"))
    assert first.recording != second.recording


def test_an_unmeasured_file_never_counts_as_worse(music):
    library = Library()
    library.add(
        save(music / "syne.flac", *make.play(*make.PERFORMANCES["syne"]), tags={"title": "x"})
    )
    (group,) = (g for g in library.groups(save=False) if "grace" in g.tracks[0].path)
    assert [Path(t.path).name for t in group.tracks] == ["grace.wav", "syne.wav", "syne.flac"]
    assert not any(track.duplicate_of for track in group.tracks)


def test_an_old_decision_binds_another_encoding(file):
    samples, rate = make.play(*make.PERFORMANCES["sleeves-a"])
    matches = Library().search(describe((samples[tunes.SAMPLE_RATE // 9 :] / 2, rate)))
    assert [Path(match.path).stem for match in matches] == ["sleeves-a"]


def test_a_stored_contradiction_is_named(file, caplog):
    ids = {name: values[1] for name, values in ANSWERS["tracks"].items()}
    with closing(sqlite3.connect(file)) as db, db:
        for other, same in (("syne", True), ("grace", False)):
            db.execute(
                "INSERT INTO decisions VALUES (?, ?, ?)",
                (*sorted([ids["joy-b"], ids[other]]), same),
            )
    Library().groups()
    (warning,) = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert "contradict" in warning and all(
        f"{n}.wav" in warning for n in ("syne", "grace", "joy-b")
    )
