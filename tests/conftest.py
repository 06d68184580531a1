import os
from pathlib import Path

import pytest

# Mirrors of Hugging Face advise a timeout of decades. From 25 days on, that overflows the sockets
# of httpcore2 2.19, which its client uses. A day is as patient.
if float(os.environ.get("HF_HUB_ETAG_TIMEOUT", 0)) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"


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
