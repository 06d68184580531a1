import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which a bare clone lacks."""
    folder = Path(os.environ.get("SAMESONG_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real recordings: set SAMESONG_DATA")
    return folder


@pytest.fixture(autouse=True)
def own_library(tmp_path, monkeypatch):
    """Keep every test away from the user's library."""
    monkeypatch.setenv("SAMESONG_LIBRARY", str(tmp_path / "default-library"))
