import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from samesong.audio import Audio
from samesong.cli import playlists
from samesong.errors import InputError
from samesong.library import Entry, Played
from tests import sounds

COMMAND = [sys.executable, "-m", "samesong"]
HOSTILE = '=1+1 "<script>"\n/etc/passwd\x1b[2J'


def table(result):
    return list(csv.DictReader(io.StringIO(result.stdout)))


def test_groups_reads_as_a_paragraph_a_song(run, songs, music, monkeypatch):
    for name, source in {
        "Ode to Joy (choir).wav": "joy-a",
        "live/03_Ode_To_Joy.wav": "joy-b",
        "live/backup/03_Ode_To_Joy.wav": "joy-b",
        "alone.wav": "syne",
    }.items():
        (music / name).parent.mkdir(exist_ok=True)
        shutil.copy(songs / f"{source}.wav", music / name)
    os.utime(music / "live/03_Ode_To_Joy.wav", (0, 0))
    monkeypatch.chdir(music.parent)
    result = run("groups", "music")
    assert result.stdout.splitlines() == [
        "In music/",
        "",
        "1. Ode to Joy  (2 versions, 1 duplicate)",
        "   0:50  Ode to Joy (choir).wav",
        "   0:50  live/03_Ode_To_Joy.wav           first: older",
        "   0:50  └ live/backup/03_Ode_To_Joy.wav  identical sound",
        "",
        "1 group, holding 3 of 4 tracks. 1 duplicate, 2 MB.",
    ]
    assert "Added 4 tracks to the library in" in result.stderr
    assert not run("groups", "music").stderr


def test_each_command_prints_one_document(run, stocked, songs):
    def document(*arguments):
        return json.loads(run(*arguments, "--json").stdout)

    counts, nothing = {"added": 0, "unchanged": 5, "moved": 0}, {"folders": [], "suffixes": {}}
    assert document("add", songs) == counts | {"skipped": [], "passed_over": nothing}
    tracks = document("list")["tracks"]
    assert [(t["path"], t["duration"]) for t in tracks] == [
        (str(path), 50) for path in sorted(songs.iterdir())
    ]
    first = document("groups")["groups"][0]["tracks"]
    assert [(t["id"], t["duplicate_of"]) for t in first] == [(t["id"], None) for t in tracks[:2]]
    match = document("search", songs / "joy-a.wav")["matches"][1]
    assert (match["id"], match["verdict"], match["semitones"]) == (tracks[1]["id"], "version", -2)
    (segment,) = document("locate", songs / "joy-a.wav")["segments"]
    assert segment["path"] == tracks[1]["path"] and segment["start"] < segment["end"]
    run("reject", tracks[0]["id"], songs / "joy-b.wav")
    assert [made["decision"] for made in document("decisions")["decisions"]] == ["rejected"]
    run("confirm", tracks[0]["id"], songs / "joy-b.wav")
    assert "confirmed" in run("decisions").stdout
    run("undo", tracks[0]["id"], songs / "joy-b.wav")
    assert document("decisions") == {"decisions": []}
    assert document("remove", tracks[0]["id"]) == {"removed": tracks[:1]}
    assert document("check")["ok"] is True


def test_tables_and_csv(run, stocked, songs):
    query, other = songs / "joy-a.wav", str(songs / "joy-b.wav")
    assert [row["group"] for row in table(run("groups", "--csv"))] == ["1", "1", "2", "2"]
    assert table(run("search", query, "--csv"))[1]["path"] == other
    assert table(run("locate", query, "--csv"))[0]["path"] == other
    assert [row["path"] for row in table(run("list", "JOY-b", "--csv"))] == [other]
    assert f"version         {other}" in run("search", query).stdout
    assert other in run("locate", query).stdout and other in run("list").stdout
    assert 'TITLE "joy-b"' in run("locate", query, "--cue").stdout
    assert "is sound: 5 tracks" in run("check").stdout


def test_names_and_titles_stay_text(run, music, tmp_path):
    first = sounds.write(music / "a.flac", sounds.music(), codec="flac", tags={"title": HOSTILE})
    odd = shutil.copy(first, music / "[red]caf\udce9.flac")
    broken = shutil.copy(first, music / "line\nbreak\x1b[2J.flac")
    run("add", music)
    for command in (["list"], ["groups"], ["search", first], ["groups", "--m3u"]):
        output = run(*command).stdout_bytes
        assert b"\x1b" not in output and b"\n/etc" not in output
        assert b"[red]caf\xe9.flac" in output and rb'"<script>"\n/etc/passwd\x1b[2J' in output
    assert {row["title"][:5] for row in table(run("list", "--csv"))} == {"'=1+1"}
    tracks = json.loads(run("list", "--json").stdout)["tracks"]
    assert {t["path"] for t in tracks} == {str(first), str(odd), str(broken)}
    assert {t["title"] for t in tracks} == {HOSTILE}

    run("groups", "--playlists", tmp_path / "lists")
    (playlist,) = (tmp_path / "lists").iterdir()
    lines = playlist.read_bytes().splitlines()
    assert lines[0] == b"#EXTM3U" and all(line.startswith(b"#EXTINF:8,") for line in lines[1::2])
    assert set(lines[2::2]) == {bytes(first), bytes(odd), broken.as_uri().encode()}
    assert "already holds" in run("groups", "--playlists", tmp_path / "lists", status=1).stderr


def test_a_cue_sheet_gives_unknown_stretches_their_own_tracks():
    def played(start, end, artist, title):
        return Played(start, end, 9.0, Entry("x", "/m/file.mp3", 1, artist, title, 1, "x", 1))

    setlist = [played(5, 200, "Band", 'A "B"\nC'), played(400.2, 7000, None, None)]
    assert playlists.cue(Path("/m/live.mp3"), 7010, setlist).splitlines() == [
        'FILE "live.mp3" MP3',
        "  TRACK 01 AUDIO",
        "    TITLE \"A 'B'\\nC\"",
        '    PERFORMER "Band"',
        "    INDEX 01 00:00:00",
        "  TRACK 02 AUDIO",
        "    INDEX 01 03:20:00",
        "  TRACK 03 AUDIO",
        '    TITLE "file"',
        "    INDEX 01 06:40:15",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "id,path\n007,sub/a.wav\n",
        '\ufeffCatalogue;;\r\n\r\nPath;Title;ID\r\nsub\\a.wav;"x;y";007\r\n;;\r\n',
    ],
)
def test_own_ids_from_a_table(run, library, clip, music, text):
    clip("sub/a.wav")
    (music / "ids.csv").write_text(text, "utf-8")
    run("add", "--ids", music / "ids.csv")
    assert [entry.id for entry in library.tracks()] == ["007"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,a.wav\n", "line 1: no header"),
        ("id,path\n1,a.wav\n2,a.wav\n", "line 3: a.wav already has the id 1"),
        ("id,path\n,a.wav\n", "line 2: a row needs"),
        ("id,path\n1,a,b.wav\n", "line 2: more cells"),
    ],
)
def test_a_bad_table_is_refused_by_line(run, music, text, message):
    (music / "ids.csv").write_text(text)
    assert f"ids.csv, {message}" in run("add", "--ids", music / "ids.csv", status=1).stderr


def test_exit_statuses(run, clip, music):
    path = clip("a.wav")
    assert "there is no library in" in run("search", path, status=1).stderr
    (music / "empty.mp3").touch()
    assert "empty.mp3: the file is empty" in run("add", music, status=3).stderr
    assert len(json.loads(run("groups", music, "--json", status=3).stdout)["skipped"]) == 1
    assert "No version" in run("search", clip("b.wav", 1)).stdout
    (line,) = run("search", music / "empty.mp3", status=1).stderr.splitlines()
    assert line == f"Error: {music / 'empty.mp3'}: the file is empty"
    for wrong in (["add"], ["remove"], ["add", music, "--id", "1"], ["list", "--json", "--csv"]):
        run(*wrong, status=2)


def test_a_closed_pipe_is_silent(stocked):
    reader, writer = os.pipe()
    os.close(reader)
    for form in ([], ["--csv"]):
        done = subprocess.run([*COMMAND, "list", *form], stdout=writer, stderr=subprocess.PIPE)
        assert done.stderr == b""
    os.close(writer)


def test_ctrl_c_is_one_line_and_keeps_the_work(library, songs, music):
    start = (songs / "syne.wav").read_bytes()[:400_000]
    for number in range(300):
        sounds.write(music / f"{number}.wav", np.frombuffer(start, "<i2")[100 + number :] / 2**15)
    with subprocess.Popen(
        [*COMMAND, "add", music, "--threads", "2"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not library.count():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].splitlines()[-1:] == [b"Interrupted."]
    assert process.returncode == 130
    assert 0 < library.count() < 300 and library.check().ok


def test_a_rescan_and_a_list_load_no_compiler(stocked, songs):
    script = (
        "import sys, samesong; library = samesong.Library(); library.add(sys.argv[1]);"
        "library.tracks(); library.check(); assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, songs], check=True)


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_completion_in_bash():
    script = (
        'eval "$(samesong completion bash)"; COMP_WORDS=(samesong groups --no); COMP_CWORD=2;'
        '_samesong_completion samesong; echo "${COMPREPLY[@]}"'
    )
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    output = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert output.split() == [b"--no-save", b"--no-lyrics"]


def test_locate_splits_a_mix_into_tagged_files(stocked, songs, music, run):
    parts = [np.concatenate(list(Audio(songs / f"{name}.wav"))) for name in ("syne", "joy-a")]
    mix = sounds.write(music / 'a "mix".mp3', np.concatenate(parts), codec="libmp3lame")
    for suffix in ("", " (2)"):
        rows = json.loads(run("locate", mix, "--split", music / "out", "--json").stdout)["segments"]
        names = [f"01 syne{suffix}.mp3", f"02 joy-a{suffix}.mp3"]
        assert [row["file"] for row in rows] == [str(music / "out" / name) for name in names]
    assert stocked.describe(rows[1]["file"]).tags == {"title": "joy-a"}
    assert Path(stocked.search(rows[1]["file"])[0].path).stem == "joy-a"
    assert "cannot name a file" in run("locate", mix, "--cue", status=1).stderr


def test_a_cue_sheet_refuses_more_tracks_than_it_can_number():
    entry = Entry("id", "/m/song.mp3", 40, None, None, 1, "id", 1)
    setlist = [Played(40 * n, 40 * n + 40, 9, entry) for n in range(110)]
    assert "TRACK 99 AUDIO" in playlists.cue(Path("/m/live.mp3"), 99 * 40, setlist[:99])
    with pytest.raises(InputError, match="holds 99 tracks, and this needs 110"):
        playlists.cue(Path("/m/live.mp3"), 110 * 40, setlist)
