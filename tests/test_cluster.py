"""Against a real scheduler and two worker processes, all on loopback."""

import gc
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest

import samesong
from samesong import progress, tunes
from samesong.alignment import Sequences, Settings, align, runners
from samesong.compute import Compute
from samesong.descriptors import describe_files
from samesong.errors import AudioError, UnavailableError
from samesong.matching.retrieval import cascade
from samesong.matching.scoring import scorer
from tests.alignment.test_jobs import related_sequences
from tests.songs import song

distributed = pytest.importorskip("distributed")

from samesong import cluster  # noqa: E402

HOST = "127.0.0.1"
FRAMES = related_sequences(np.random.default_rng(0), [0, 5, *range(100, 400, 10)])


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Servers:
    """`dask scheduler` and `dask worker`, in a folder where the tests' files are not."""

    def __init__(self, folder):
        self._folder, self._processes, self.workers = folder, [], []
        port = free_port()
        self.address = f"tcp://{HOST}:{port}"
        self.scheduler = self._start("scheduler", "--port", str(port))
        self.client = distributed.Client(self.address, timeout=60, set_as_default=False)

    def _start(self, *arguments):
        quiet = ["--host", HOST, "--no-dashboard", "--dashboard-address", f"{HOST}:0"]
        command = [sys.executable, "-m", "dask", *arguments, *quiet]
        self._processes.append(subprocess.Popen(command, cwd=self._folder))
        return self._processes[-1]

    def fill(self):
        """Bring the workers up to two."""
        while len(self.workers) < 2:
            options = ["--nthreads", "1", "--no-nanny", "--local-directory", "."]
            self.workers.append(self._start("worker", self.address, *options))
        self.client.wait_for_workers(2, timeout=60)

    def parcels(self):
        """For each worker, the identities of the values that it was given."""

        def held(dask_worker):
            plugins = dask_worker.plugins.items()
            return {name: id(plugin.value) for name, plugin in plugins if "samesong" in name}

        return list(self.client.run(held).values())

    def close(self):
        if ours := cluster._clusters.pop(self.address, None):
            ours.client.close()
        self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    servers = Servers(tmp_path_factory.mktemp("cluster"))
    yield servers
    servers.close()


@pytest.fixture
def servers(running, monkeypatch):
    monkeypatch.setattr(runners, "CLUSTER_CELLS", (1 << 20, 1 << 20))
    running.fill()
    return running


def at_first_result(action):
    """A progress listener that acts once, when some of the work is done and most is not."""

    @contextmanager
    def listener(label, total):
        def advance(steps):
            if not done:
                assert steps < total / 4
                done.append(action())

        done = []
        yield advance
        assert done

    return progress.listening(listener)


def test_alignment_survives_a_killed_worker(servers):
    with at_first_result(lambda: servers.workers.pop().kill()):
        remote = samesong.pairwise(FRAMES, scheduler=servers.address)
    local = samesong.pairwise(FRAMES)
    np.testing.assert_array_equal([remote.qmax, remote.dmax], [local.qmax, local.dmax])
    assert len(servers.client.nthreads()) == 1


def test_a_worker_may_die_while_descriptors_are_on_their_way(servers):
    victim = servers.workers.pop()
    victim.send_signal(signal.SIGSTOP)
    threading.Timer(1, victim.kill).start()
    remote = samesong.pairwise(FRAMES[:5], scheduler=servers.address)
    assert remote.dmax.tolist() == samesong.pairwise(FRAMES[:5]).dmax.tolist()


def test_analysis_survives_a_killed_worker(servers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # so these relative paths name nothing for the workers
    samples = np.sin(np.cumsum(np.repeat(np.arange(10, 30) / 100, 4000))).astype(np.float32)
    songs = [tunes.write_wav(tmp_path / f"{n}.wav", samples[n * 999 :], 16_000) for n in range(12)]
    (tmp_path / "text.mp3").write_text("not audio")
    (tmp_path / "empty.mp3").touch()
    paths = [*(song.name for song in songs), "text.mp3", "empty.mp3", "missing.mp3", "."]
    with at_first_result(lambda: servers.workers.pop().kill()):
        remote = list(describe_files(paths, compute=Compute(scheduler=servers.address)))
    local = list(describe_files(paths, compute=Compute(1)))
    assert [path for path, _ in remote] == paths
    assert [isinstance(outcome, AudioError) for _, outcome in local] == [False] * 12 + [True] * 4
    for (_, theirs), (_, ours) in zip(remote, local, strict=True):
        if isinstance(ours, AudioError):
            assert str(theirs) == str(ours)
        else:
            assert theirs.duration == ours.duration
            np.testing.assert_array_equal([theirs.hpcp, theirs.melody], [ours.hpcp, ours.melody])
            np.testing.assert_array_equal(theirs.fingerprint, ours.fingerprint)


def test_pairs_are_prepared_and_scored_on_the_workers(servers, monkeypatch):
    tracks, pairs = [song(n % 3, take=n) for n in range(9)], np.argwhere(np.tri(9, k=-1))
    local = cascade.Cascade(tracks).score(pairs)
    monkeypatch.setattr(cascade, "BLOCK_TRACKS", 4)
    monkeypatch.setattr(scorer, "Scorer", None)  # so that this process cannot do the work
    remote = cascade.Cascade(tracks, compute=Compute(scheduler=servers.address)).score(pairs)
    assert remote.tolist() == local.tolist()


def test_descriptors_travel_once_and_are_taken_back(servers):
    compute, jobs = Compute(scheduler=servers.address), [(n, 9, n) for n in range(len(FRAMES))]
    gc.collect()
    sequences = Sequences.pack(FRAMES, Settings())
    first = align(sequences, jobs, compute=compute)
    parcels = servers.parcels()
    assert list(map(len, parcels)) == [1, 1]
    again = align(sequences, jobs, dmax=False, compute=compute)
    assert servers.parcels() == parcels
    assert again.qmax.tolist() == first.qmax.tolist() == align(sequences, jobs).qmax.tolist()

    sequences = Sequences.pack(FRAMES, Settings(window=5))
    gc.collect()
    align(sequences, jobs, compute=compute)
    assert all(len(held) == 1 and held.keys() != parcels[0].keys() for held in servers.parcels())
    cluster.connect(servers.address).client.close()
    eventually(lambda: servers.parcels() == [{}, {}])


def test_another_release_on_the_workers_is_refused(servers, monkeypatch):
    monkeypatch.setattr(cluster, "_VERSION", "0.0.1")
    with pytest.raises(UnavailableError, match=r"worker at tcp://.* has samesong .*, not 0\.0\.1"):
        samesong.pairwise(FRAMES[:3], scheduler=servers.address)


def test_a_workers_own_trouble_is_not_taken_for_the_connections(servers):
    connection = cluster.connect(servers.address)
    with pytest.raises(UnavailableError, match=r"on the Dask worker at .*No such file"):
        connection.result(connection.submit(open, "absent"))


def test_losing_every_worker_and_then_the_scheduler_is_named(servers, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.5)
    monkeypatch.setattr(cluster, "CHECK_SECONDS", 0.5)

    def kill_workers():
        while servers.workers:
            servers.workers.pop().kill()

    with (
        pytest.raises(UnavailableError, match=f"{servers.address} has no workers"),
        at_first_result(kill_workers),
    ):
        samesong.pairwise(FRAMES, scheduler=servers.address)
    servers.scheduler.kill()
    with pytest.raises(UnavailableError, match=servers.address):
        samesong.pairwise(FRAMES, scheduler=servers.address)


@pytest.mark.parametrize("form", ["tcp://{}:{}", "{}:{}", "{}:port"])
def test_an_unreachable_scheduler_is_named(form, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    address = form.format(HOST, free_port())
    with pytest.raises(UnavailableError, match=f"cannot reach a Dask scheduler at {address}"):
        samesong.pairwise(FRAMES, scheduler=address)
