import os
import signal
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

from samesong import describe, progress
from samesong.audio import RATE
from samesong.audio.worker import Worker, WorkerAudio
from samesong.compute import Compute
from samesong.descriptors import describe_files
from samesong.errors import AudioError, InputError
from tests.sounds import music, write

UNGUARDED_SCRIPT = """
import sys
from samesong.compute import Compute
from samesong.descriptors import describe_files
try:
    for path, track in describe_files(sys.argv[1:] * 10_000, compute=Compute(2)):
        print(track.duration, flush=True)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.fixture
def song(tmp_path):
    return write(tmp_path / "song.flac", music(), RATE, "flac", tags={"title": "Eight bars"})


@pytest.mark.parametrize("threads", [1, 3])
def test_results_errors_warnings_and_progress(tmp_path, song, caplog, threads):
    cut = tmp_path / os.fsdecode(b"cut \xff.flac")
    cut.write_bytes(song.read_bytes()[: song.stat().st_size * 2 // 3])
    paths = [song, tmp_path / "missing.mp3", cut, write(tmp_path / "short.wav", music()[:RATE])]
    paths += [song] * 25
    steps = []
    with progress.listening(lambda label, total: nullcontext(steps.append)):
        results = list(describe_files(iter(paths), compute=Compute(threads)))
    assert [path for path, _ in results] == paths
    assert sum(steps) == len(paths)
    first, missing, damaged, short, *_, last = (outcome for _, outcome in results)
    assert missing.reason.startswith("cannot be read")
    assert short.reason.startswith("too short")
    assert [record.getMessage() for record in caplog.records] == [f"{cut}: {damaged.warning}"]
    assert first.tags == last.tags == {"title": "Eight bars"}
    for name, expected in describe(song).descriptors.items():
        np.testing.assert_array_equal(last.descriptors[name].values, expected.values)


def test_no_files_and_a_wrong_name(song):
    assert list(describe_files([])) == []
    with pytest.raises(InputError, match="no descriptor"):
        list(describe_files([song] * 2, descriptors=["mfcc"], compute=Compute(2)))


def test_a_dead_decoder_costs_one_file(song):
    worker = Worker()
    worker.interrupt()
    with pytest.raises(AudioError, match="the decoder crashed"):
        list(WorkerAudio(str(song), worker))
    assert sum(map(len, WorkerAudio(str(song), worker))) == 8 * RATE
    worker.close()


@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_a_stopped_script_ends_quietly_and_leaves_no_worker(tmp_path, song, stop, status):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py", song],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as script:
        assert script.stdout.readline() == b"8.0\n"
        os.killpg(script.pid, getattr(signal, stop))
        # Workers share the script's standard error, so it ends only when they all have.
        assert script.communicate(timeout=30)[1] == b""
    assert script.returncode == status
