import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from samesong import Library, descriptors, tunes
from samesong.cli import main
from samesong.compute import Compute

SONGS = {
    "joy-a": ("ode-to-joy", "chapel", -5, 1.0),
    "joy-b": ("ode-to-joy", "band", -3, 1.1),
    "sleeves-a": ("greensleeves", "ballad", 0, 1.0),
    "sleeves-b": ("greensleeves", "chapel", 2, 1.0),
    "syne": ("auld-lang-syne", "ballad", 2, 1.0),
}


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """A folder of two pairs of versions and one song alone. Not to be changed."""
    folder = tmp_path_factory.mktemp("songs")
    for name, (tune, arrangement, semitones, tempo) in SONGS.items():
        sound = tunes.perform(
            tune, arrangement=arrangement, semitones=semitones, tempo=tempo, seconds=50
        )
        tunes.write_wav(folder / f"{name}.wav", *sound)
    return folder


@pytest.fixture(scope="session")
def _stocked(songs, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("stocked"), compute=Compute(1))
    library.add(songs)
    return library.folder


@pytest.fixture
def library(tmp_path):
    """The library that commands use by default, not yet made."""
    return Library(compute=Compute(1))


@pytest.fixture
def stocked(library, _stocked):
    """That library, holding `songs`."""
    shutil.copytree(_stocked, library.folder)
    return library


@pytest.fixture
def music(tmp_path):
    (tmp_path / "music").mkdir()
    return tmp_path / "music"


@pytest.fixture
def clip(music):
    """Writes a few seconds of an invented tune under `music`."""

    def write(name, seed=0):
        (music / name).parent.mkdir(parents=True, exist_ok=True)
        return tunes.write_wav(music / name, *tunes.perform(tunes.invent(seed), seconds=4))

    return write


@pytest.fixture
def analysed(monkeypatch):
    """The names of the files that are decoded from now on."""
    names, describe_files = [], descriptors.describe_files

    def spy(paths, **options):
        names.extend(Path(path).name for path in paths)
        return describe_files(paths, **options)

    monkeypatch.setattr(descriptors, "describe_files", spy)
    return names


@pytest.fixture
def run():
    """Runs a command in this process, on one core, and checks its exit status."""

    def invoke(command, *arguments, status=0):
        threads = ["--threads", "1"] if command in ("add", "groups") else []
        arguments = [command, *threads, *map(str, arguments)]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke
