"""The commands, as processes."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from samesong.cli import main

pytest.importorskip("fastapi")


@contextmanager
def running(*arguments):
    command = [sys.executable, "-m", "samesong", *arguments, "--threads", "1", "--device", "cpu"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    inherited = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests may run under nohup
    with subprocess.Popen(command, text=True, **pipes) as process:
        signal.signal(signal.SIGHUP, inherited)
        try:
            found = (re.search(r"The address with it is in (.+)", line) for line in process.stderr)
            address = Path(next(filter(None, found))[1]).read_text()
            host, port, token = re.match(r"http://(.+):(\d+)/\?token=(.+)", address).groups()
            yield SimpleNamespace(process=process, host=host, port=int(port), token=token)
        finally:
            process.kill()


def test_serve_listens_on_loopback_and_cleans_up_when_killed(stocked, connect, scratch):
    with running("serve", "--port", "0") as server:
        assert server.host == "127.0.0.1"
        assert "Ctrl-C" in server.process.stderr.readline()  # with no warning of a wider address
        connect(server).get("/api/audio", params={"id": stocked.tracks()[0].id}).raise_for_status()
        assert len(list(scratch.rglob("*"))) == 3  # a folder, the address and the copy
        server.process.send_signal(signal.SIGTERM)
        assert (server.process.wait(60), server.process.stderr.read()) == (0, "")
    assert not list(scratch.iterdir())


def test_demo_serves_its_tunes_and_leaves_the_library_alone(library, connect, scratch):
    with running("demo", "--serve") as server:
        client = connect(server)
        assert client.finish("group")["result"] == {"groups": 4}
        server.process.send_signal(signal.SIGHUP)
        assert server.process.wait(60) == 0
    assert not list(scratch.iterdir())
    assert not library.exists


def announcement(*, terminal=False):
    """All that `serve` writes until it is ready, and the text of any file that this names."""
    command = [sys.executable, "-m", "samesong", "serve", "--port", "0", "--no-open"]
    ours, theirs = os.openpty() if terminal else os.pipe()
    with (
        subprocess.Popen(command, stdout=theirs, stderr=theirs) as process,
        os.fdopen(ours) as output,
    ):
        os.close(theirs)
        try:
            said = "".join(takewhile(lambda line: "Ctrl-C" not in line, output))
            files = [Path(name) for name in re.findall(r"is in (.+)", said)]
            assert all(file.stat().st_mode & 0o077 == 0 for file in files)
            return said, "".join(file.read_text() for file in files)
        finally:
            process.terminate()


@pytest.mark.parametrize("terminal", [False, True])
def test_a_token_that_the_user_gave_is_never_written(monkeypatch, terminal):
    monkeypatch.setenv("SAMESONG_TOKEN", "a-token-of-my-very-own")
    said, saved = announcement(terminal=terminal)
    assert "$SAMESONG_TOKEN" in said and "very-own" not in said + saved


def test_a_new_token_goes_to_a_terminal_and_never_to_a_log(monkeypatch):
    monkeypatch.delenv("SAMESONG_TOKEN", raising=False)
    said, saved = announcement()
    assert re.search(r"token=(.{32})", saved)[1] not in said
    said, saved = announcement(terminal=True)
    assert re.search(r"token=.{32}", said) and not saved


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port)])
    assert result.exit_code == 1
    assert f"cannot listen on 127.0.0.1, port {port}: Address already in use" in result.stderr
