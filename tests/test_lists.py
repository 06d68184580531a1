"""Playlists whose lines are URLs."""

import os
import subprocess
import sys
from urllib.parse import quote

import pytest

from samesong.evaluation import read_dataset
from samesong.library.ingest.id_table import read_ids
from samesong.lists import path_of

NAMES = ["Let It Be/Björk #1.mp3", "Let It Be/100%25.mp3", os.fsdecode(b"Help/caf\xe9.mp3")]


@pytest.fixture
def files(tmp_path):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return [tmp_path / name for name in NAMES]


@pytest.mark.parametrize("form", ["URL", "relative and encoded", "plain"])
def test_a_vlc_playlist(tmp_path, files, form):
    lines = {
        "URL": [file.as_uri() for file in files],
        "relative and encoded": [quote(os.fsencode(name)) for name in NAMES],
        "plain": NAMES,
    }[form]
    text = "#EXTM3U\n" + "".join(f"#EXTINF:9,{n}\n{line}\n" for n, line in enumerate(lines))
    (tmp_path / "all.m3u8").write_bytes(os.fsencode(text))
    entries = read_dataset(tmp_path / "all.m3u8").entries
    assert [entry.files for entry in entries] == [(file,) for file in files]
    assert [entry.work for entry in entries] == ["let it be", "let it be", "help"]


@pytest.mark.parametrize("dash", [" – ", "\u00a0-\u00a0"])
def test_any_dash_parts_artist_from_title(tmp_path, dash):
    text = f"#EXTINF:9,A{dash}Help\nx/a.mp3\n#EXTINF:9,B - Help\ny/b.mp3\n"
    (tmp_path / "all.m3u8").write_text(text, "utf-8")
    assert [entry.work for entry in read_dataset(tmp_path / "all.m3u8").entries] == ["help"] * 2


def test_a_table_of_ids_may_hold_urls(tmp_path, files):
    (tmp_path / "ids.csv").write_text(f"id,path\n7,{files[0].as_uri()}\n")
    assert read_ids(tmp_path / "ids.csv").ids == {files[0]: "7"}


@pytest.mark.parametrize(
    ("location", "path"),
    [
        ("file:///C:/My%20Music/a.mp3", "C:/My Music/a.mp3"),
        ("file://C:/a.mp3", "C:/a.mp3"),
        ("FILE://localhost/music/a%2Bb.mp3", "/music/a+b.mp3"),
        ("file:/music/a+b.mp3", "/music/a+b.mp3"),
        ("file://server/share/a.mp3", "//server/share/a.mp3"),
        ("file:1977%20.mp3", "file:1977%20.mp3"),
    ],
)
def test_the_path_of_a_url(location, path):
    assert path_of(location) == path


def test_a_list_is_read_in_a_locale_that_has_only_ascii(tmp_path):
    (tmp_path / "café.mp3").touch()
    (tmp_path / "list.txt").write_text("café.mp3\n", "utf-8")
    script = "from samesong.lists import *; assert read_files(Path('list.txt'))[0].exists()"
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=plain).returncode == 0
