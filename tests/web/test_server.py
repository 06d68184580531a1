"""The commands, as processes."""

import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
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
            found = (re.search(r"http://(.+):(\d+)/\?token=(.+)", line) for line in process.stderr)
            host, port, token = next(filter(None, found)).groups()
            yield SimpleNamespace(process=process, host=host, port=int(port), token=token)
        finally:
            process.kill()


def test_serve_listens_on_loopback_and_cleans_up_when_killed(stocked, connect, scratch):
    with running("serve", "--port", "0") as server:
        assert server.host == "127.0.0.1"
        assert "Ctrl-C" in server.process.stderr.readline()  # with no warning of a wider address
        connect(server).get("/api/audio", params={"id": stocked.tracks()[0].id}).raise_for_status()
        assert len(list(scratch.rglob("*"))) == 2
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


def test_a_port_that_is_taken():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = CliRunner().invoke(main, ["serve", "--port", str(port)])
    assert result.exit_code == 1
    assert f"cannot listen on 127.0.0.1, port {port}: Address already in use" in result.stderr
