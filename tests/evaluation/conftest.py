import shutil

import pytest

from samesong import tunes


@pytest.fixture(scope="session")
def recorded_works(tmp_path_factory):
    """Four invented works in two versions each: `w0/a.wav`, `w0/b.wav` and so on."""
    folder = tmp_path_factory.mktemp("works")
    for work in range(4):
        (folder / f"w{work}").mkdir()
        for name, semitones in (("a", 0), ("b", 3)):
            sound = tunes.perform(tunes.invent(work), semitones=semitones, seconds=30)
            tunes.write_wav(folder / f"w{work}" / f"{name}.wav", *sound)
    return folder


@pytest.fixture
def works(recorded_works, tmp_path):
    """A copy that a test may change."""
    return shutil.copytree(recorded_works, tmp_path / "works")
