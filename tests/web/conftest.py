import shutil
import tempfile
import threading
import time
from contextlib import ExitStack

import numpy as np
import pytest

from samesong import Library, tunes
from samesong.compute import Compute
from tests.sounds import write

SONGS = {
    "joy-a": ("ode-to-joy", "chapel", -5, 1.0),
    "joy-b": ("ode-to-joy", "band", -3, 1.1),
    "sleeves": ("greensleeves", "ballad", 0, 1.0),
    "syne": ("auld-lang-syne", "ballad", 2, 1.0),
}


@pytest.fixture(scope="session")
def songs(tmp_path_factory):
    """A folder of two versions of one song, and two songs alone. Not to be changed."""
    folder = tmp_path_factory.mktemp("songs")
    for name, (tune, arrangement, semitones, tempo) in SONGS.items():
        sound = tunes.perform(tune, arrangement=arrangement, semitones=semitones, tempo=tempo)
        tunes.write_wav(folder / f"{name}.wav", *sound)
    return folder


@pytest.fixture(scope="session")
def cover(tmp_path_factory):
    """A version of `sleeves`, 2 semitones higher and 20% faster, in a format no browser plays."""
    sound = tunes.perform("greensleeves", arrangement="band", semitones=2, tempo=1.2, seconds=36)
    return write(tmp_path_factory.mktemp("cover") / "cover.wma", *sound, "wmav2", format="asf")


@pytest.fixture(scope="session")
def medley(tmp_path_factory):
    """Versions of `sleeves` and `syne`, 45 seconds each, with an unknown tune between them."""
    played = ("greensleeves", tunes.invent(1), "auld-lang-syne")
    sound = np.concatenate([tunes.perform(tune, arrangement="band")[0] for tune in played])
    return tunes.write_wav(tmp_path_factory.mktemp("mix") / "medley.wav", sound, tunes.SAMPLE_RATE)


@pytest.fixture(scope="session")
def _stocked(songs, tmp_path_factory):
    library = Library(tmp_path_factory.mktemp("stocked"), compute=Compute(1, "cpu"))
    library.add(songs)
    return library.folder


@pytest.fixture
def library():
    """The library that commands use by default, not yet made."""
    return Library(compute=Compute(1, "cpu"))


@pytest.fixture
def stocked(library, _stocked):
    """That library, holding `songs`."""
    shutil.copytree(_stocked, library.folder)
    return library


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where temporary files go."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def start(library, scratch):
    """Starts a server on `library`, on a free port."""
    pytest.importorskip("fastapi")
    from samesong.web.server import Server

    def started(host="127.0.0.1", names=(), megabytes=10, queue=32):
        server = Server(library, host=host, port=0, names=names, megabytes=megabytes, queue=queue)
        thread = threading.Thread(target=server.run)
        thread.start()
        stack.callback(thread.join)
        stack.callback(server.stop)
        return server

    with ExitStack() as stack:
        yield started


@pytest.fixture
def connect():
    """Makes a client of a server, with or without its token."""
    httpx = pytest.importorskip("httpx")

    class Client(httpx.Client):
        def send_file(self, route, path, **parameters):
            files = {"file": (path.name, path.read_bytes())}
            return self.post(route, files=files, params=parameters)

        def finish(self, kind, **body):
            """Start a job, and return it as it ends."""
            job = self.post(f"/api/jobs/{kind}", json=body).raise_for_status().json()
            while job["state"] == "running":
                time.sleep(0.02)
                job = self.get(f"/api/jobs/{job['id']}").json()
            return job

    def connected(server, *, token=True):
        headers = {"Authorization": f"Bearer {server.token}"} if token else {}
        url = f"http://127.0.0.1:{server.port}"
        client = Client(base_url=url, headers=headers, timeout=120, trust_env=False)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield connected


@pytest.fixture
def server(stocked, start):
    return start()


@pytest.fixture
def client(server, connect):
    return connect(server)
