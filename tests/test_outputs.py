"""No option that names an output replaces a file of the user's."""

import os

import pytest
from click.testing import CliRunner

import samesong
from samesong import tunes
from samesong.cli import main
from samesong.errors import InputError
from samesong.outputs import check_output


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A dataset whose files are not audio, so that any work on it would fail in another way."""
    monkeypatch.chdir(tmp_path)
    names = ["x/a.mp3", "x/b.mp3", "y/c.mp3", "y/d.mp3"]
    for name in [*names, "z/song.mp3", "z/page.html", "z/cover.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"<!doctype html> the user's {name}")
    (tmp_path / "list.txt").write_text("\n".join(names))
    os.link(tmp_path / "list.txt", tmp_path / "link.txt")
    return tmp_path


@pytest.mark.parametrize("output", ["x/a.mp3", "z/song.mp3", "z/page.html", "link.txt"])
@pytest.mark.parametrize(
    "command",
    [
        "evaluate list.txt --report",
        "mirex list.txt list.txt work",
        "compare x/a.mp3 x/b.mp3 --plot",
    ],
)
def test_a_user_s_file_is_refused_before_any_work(folder, command, output):
    if "--" in command:
        pytest.importorskip("matplotlib")
    before = contents(folder)
    result = run(*command.split(), output)
    assert result.exit_code == 1
    assert f"{output}: it exists and is not" in result.stderr or "an input" in result.stderr
    assert contents(folder) == before


def test_a_plot_with_no_ending_is_checked_where_it_would_go(folder):
    pytest.importorskip("matplotlib")
    assert (
        "cover.png: it exists" in run("compare", "x/a.mp3", "x/b.mp3", "--plot", "z/cover").stderr
    )


def test_a_report_replaces_only_a_report(folder):
    pytest.importorskip("matplotlib")
    vectors = {"mine": [[1, 0], [1, 0.1], [0, 1], [0.1, 1]]}
    with pytest.raises(InputError, match="it exists and is not a report"):
        samesong.evaluate("list.txt", embeddings=vectors, report="z/song.mp3")
    samesong.evaluate("list.txt", embeddings=vectors, report="report.html")
    samesong.evaluate("list.txt", embeddings={"later": vectors["mine"]}, report="report.html")
    assert "<td>later</td>" in (folder / "report.html").read_text("utf-8")


def test_a_matrix_replaces_an_earlier_one(folder):
    (folder / "one.txt").write_text("x/a.mp3")
    for queries, rows in (("list.txt", 4), ("one.txt", 1)):
        run("mirex", "list.txt", queries, "work", "out.txt")
        assert len((folder / "out.txt").read_text().splitlines()) == 6 + rows


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_a_plot_replaces_an_earlier_one_but_no_other_figure(tmp_path, name):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    song = tunes.write_wav(tmp_path / "a.wav", *tunes.perform("greensleeves", seconds=20))
    compare = ("compare", song, song, "--plot", tmp_path / name)
    assert [run(*compare).exit_code for _ in range(2)] == [0, 0]
    figure.savefig(tmp_path / name)
    assert "it exists and is not" in run(*compare).stderr


def test_the_demo_replaces_only_its_own_tunes(tmp_path):
    paths = tunes.write_demo(tmp_path)
    assert tunes.write_demo(tmp_path) == paths
    paths[0].unlink()
    tunes.write_wav(paths[-1], *tunes.perform("ode-to-joy", seconds=5))
    before = contents(tmp_path)
    assert "it exists and is not a tune" in run("demo", "--keep", tmp_path).stderr
    assert contents(tmp_path) == before


def test_an_empty_file_may_be_filled_unless_it_is_an_input(tmp_path):
    (empty := tmp_path / "empty").touch()
    check_output(empty, "a result", b"result")
    with pytest.raises(InputError, match="would overwrite an input"):
        check_output(empty, "a result", b"result", inputs=[tmp_path / "absent", empty])
