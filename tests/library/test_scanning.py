"""What a scan takes, what it passes over, and how entries are found again by words."""

import json
import unicodedata
from pathlib import Path

import pytest

from samesong.library.browsing import Browser
from tests import sounds

LEFT_OUT = [
    ".local/share/Trash/files",
    "@Recycle",
    ".recycle",
    ".stversions",
    "#snapshot/daily",
    ".AppleDouble",
    "$RECYCLE.BIN/S-1-5",
    "share/Trash/files",
    "@eaDir",
    ".zfs/snapshot",
    "__MACOSX",
]


@pytest.mark.parametrize("folder", LEFT_OUT)
def test_bins_snapshots_and_hidden_folders_are_passed_over_unless_named(
    library, clip, music, run, folder
):
    clip(f"{folder}/old.wav"), clip("live.wav")
    result = run("add", music, "--json")
    (passed,) = json.loads(result.stdout)["passed_over"]["folders"]
    assert (music / folder).is_relative_to(passed) and Path(passed).name in result.stderr
    assert [Path(entry.path).name for entry in library.tracks()] == ["live.wav"]
    assert library.add(music / folder).added == 1


@pytest.mark.parametrize("album", ["...And Justice for All", "Trash", "Snapshot", "Recycler"])
def test_an_album_with_such_a_name_is_added(library, clip, music, album):
    clip(f"{album}/a.wav")
    assert library.add(music).added == 1


@pytest.mark.parametrize(
    ("suffix", "codec", "form"),
    [
        *((suffix, "ac3", "mpegts") for suffix in ("ts", "mts", "m2ts", "M2T")),
        ("vob", "ac3", "vob"),
        ("eac3", "eac3", "eac3"),
        ("ec3", "eac3", "eac3"),
        ("m4r", "aac", "ipod"),
        ("3g2", "aac", "3g2"),
        ("voc", "pcm_s16le", "voc"),
        # PyAV can encode neither of these. A file is decoded by its content, whatever its suffix.
        ("dts", "pcm_s16le", "wav"),
        ("spx", "libopus", "ogg"),
    ],
)
def test_a_folder_gives_every_file_that_would_be_added_by_name(library, music, suffix, codec, form):
    sounds.write(music / f"a.{suffix}", [sounds.music(48_000)] * 2, 48_000, codec, format=form)
    assert library.add(music).added == 1
    (entry,) = library.tracks()
    assert entry.duration == pytest.approx(8, abs=0.2) and entry.damage is None


@pytest.mark.parametrize("command", ["add", "groups"])
def test_files_that_are_not_read_are_counted_by_kind(run, music, command):
    for name in ("a.mid", "b.MID", "c.m4p", "d.xm", "cover.jpg", "rip.log", ".DS_Store", "._a.mid"):
        (music / name).write_bytes(b"\0")
    result = run(command, music, "--json")
    assert json.loads(result.stdout)["passed_over"]["suffixes"] == {".mid": 2, ".m4p": 1, ".xm": 1}
    assert "Passed over 4 files that samesong does not read: 2 .mid, 1 .m4p, 1 .xm" in result.stderr


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("café", unicodedata.normalize("NFD", "Café")),
        (unicodedata.normalize("NFD", "CAFÉ"), "café"),
        ("bjork", "Björk"),
        ("björk", "BJORK"),
        ("don't", "Don’t"),
        ("don’t", "Don't"),
        ("dont", "Don´t"),
        ("royksopp", "Røyksopp"),
        ("lodz", "Łódź"),
        ("abba", "ＡＢＢＡ"),
        ("ガール", unicodedata.normalize("NFD", "ガール")),
    ],
)
def test_a_filter_ignores_case_accents_form_and_apostrophes(library, clip, music, typed, stored):
    clip(f"{stored}.wav", 1), clip("other.wav", 2)
    sounds.write(music / "tagged.flac", sounds.music(), codec="flac", tags={"artist": stored})
    library.add(music)
    # Only the last part of the path is meant, since this test's own folder holds the words too.
    words = f"music/{typed}"
    assert [Path(entry.path).stem for entry in library.tracks(words)] == [stored]
    assert Browser(library).tracks(words, 0, 9).total == 1
    assert {"tagged"} <= {Path(entry.path).stem for entry in library.tracks(typed)}


def test_a_short_word_is_not_sought_inside_the_library_s_ids(library, clip, music):
    library.add(clip("a.wav", 1), ids={clip("b.wav", 2): "GB-U2-17"})
    first, _ = library.tracks()
    pieces = [first.id[at : at + 4] for at in range(8)]
    for count in (library.count, lambda words: Browser(library).tracks(words, 0, 9).total):
        assert not any(count(piece) for piece in pieces if piece not in first.path.lower())
        assert count(first.id) == count(first.id[:6].upper()) == count("u2-17") == 1
