"""What all commands share. Each one's results are tested beside the code that it calls."""

import shutil

import pytest
from click.testing import CliRunner

from samesong import tunes
from samesong.cli import main


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("command", ["groups", "evaluate", "mirex"])
def test_an_unknown_method_is_wrong_usage(command):
    result = run(command, "--method", "best")
    assert result.exit_code == 2 and "no method 'best': choose from" in result.stderr


def test_an_error_of_the_system_names_the_file_and_the_cause(tmp_path):
    (tmp_path / "file").touch()
    result = run("groups", "--playlists", tmp_path / "file" / "lists")
    assert result.exit_code == 1
    assert result.stderr == f"Error: {tmp_path / 'file' / 'lists'}: Not a directory\n"


def test_a_playlist_has_the_name_of_its_paragraph(tmp_path):
    sound = tunes.perform("ode-to-joy", seconds=8)
    shutil.copy(tunes.write_wav(tmp_path / "07-Ode_to_Joy.wav", *sound), tmp_path / "copy.wav")
    result = run("groups", tmp_path, "--playlists", tmp_path / "lists", "--threads", 1)
    assert "1. Ode to Joy  (1 duplicate)" in result.stdout
    assert [file.name for file in (tmp_path / "lists").iterdir()] == ["1 Ode to Joy.m3u8"]
