"""Searching for many files, and carrying on after a kill."""

import csv
import io
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from samesong import Library, tunes
from samesong.compute import Compute

STATUSES = {"=cover.wav": "matched", "empty.mp3": "unusable", "new\nsong.wav": "none"}


@pytest.fixture(scope="session")
def _uploads(tmp_path_factory):
    folder = tmp_path_factory.mktemp("uploads")
    tunes.write_wav(folder / "=cover.wav", *tunes.perform("greensleeves", arrangement="band"))
    tunes.write_wav(folder / "new\nsong.wav", *tunes.perform(tunes.invent(1), seconds=10))
    (folder / "empty.mp3").touch()
    (folder / "notes.txt").touch()
    return folder


@pytest.fixture
def uploads(_uploads, stocked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(_uploads, tmp_path / "uploads"))


def rows(text, form):
    if form == "csv":
        return list(csv.DictReader(io.StringIO(text)))
    return [json.loads(line) for line in text.splitlines()]


def test_every_file_has_its_line(uploads, run):
    found = rows(run("search", ".", "gone.mp3", "empty.mp3", "--jsonl", status=3).stdout, "jsonl")
    assert [(r["query"], r["status"]) for r in found] == [
        *STATUSES.items(),
        ("gone.mp3", "unusable"),
    ]
    assert (
        found[0]["matches"] == json.loads(run("search", "=cover.wav", "--json").stdout)["matches"]
    )
    assert [row["reason"] for row in found[:3]] == [None, "the file is empty", None]
    assert json.loads(run("search", ".", "--json", status=3).stdout) == {"queries": found[:3]}
    Path("tune.mid").touch()
    shown = run("search", ".", status=3)
    assert "empty.mp3: the file is empty" in shown.stdout and "1 .mid" in shown.stderr


def test_a_table_has_a_row_for_every_query_and_no_formula(uploads, run):
    found = rows(run("search", ".", "--csv", status=3).stdout, "csv")
    assert [row["query"] for row in found] == [*["'=cover.wav"] * 2, "empty.mp3", "new\\nsong.wav"]
    assert [row["verdict"] for row in found] == ["version", "version", "", ""]


def test_a_list_names_files_from_its_own_folder(uploads, run, tmp_path):
    (listed := tmp_path / "list.m3u").write_bytes(b"\xef\xbb\xbf#EXTM3U\r\nuploads\\=cover.wav\r\n")
    (row,) = rows(run("search", "--from", listed, "--jsonl").stdout, "jsonl")
    assert (row["query"], row["status"]) == (str(tmp_path / "uploads" / "=cover.wav"), "matched")


def test_processes_give_what_one_does(uploads, stocked):
    paths = [shutil.copy(name, f"{n}{name}") for n in range(3) for name in STATUSES]
    together = list(Library(compute=Compute(2)).search_files(paths))
    assert [result.status for result in together] == [*STATUSES.values()] * 3
    assert together[:3] == list(stocked.search_files(paths[:3]))


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_a_file_of_results_cut_anywhere_is_completed(uploads, run, tmp_path, form):
    command = "search", ".", f"--{form}", "--output", (output := tmp_path / "results")
    assert run(*command, status=3).stdout == ""
    whole = output.read_bytes()
    ends = [n + 1 for n, byte in enumerate(whole) if byte == ord("\n")]
    for length in (5, ends[0], ends[1], ends[1] + 9, ends[-1] - 1, ends[-1]):
        output.write_bytes(whole[:length])
        run(*command, status=3)
        assert output.read_bytes() == whole


@pytest.mark.parametrize("text", ["my notes", '{"query": "mine"}\n', "id,path\n1,a\n"])
@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_no_other_file_is_written_to(uploads, run, tmp_path, text, form):
    (output := tmp_path / "mine").write_text(text)
    assert "line 1" in run("search", ".", f"--{form}", "--output", output, status=1).stderr
    assert output.read_text() == text


def test_a_kill_repeats_no_row(uploads, tmp_path):
    names = [shutil.copy("=cover.wav", f"{number:02}.wav") for number in range(12)]
    output = tmp_path / "results.jsonl"
    command = [sys.executable, "-m", "samesong", "search", *names, "--jsonl", "--output", output]
    with subprocess.Popen([*command, "--threads", "2"]) as process:
        while not (output.exists() and output.stat().st_size) and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    subprocess.run([*command, "--threads", "1"], check=True)
    assert [row["query"] for row in rows(Path(output).read_text(), "jsonl")] == names
