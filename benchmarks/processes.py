"""Running samesong as a command or a server, and what that costs. Linux only."""

import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import psutil

SAMESONG = [sys.executable, "-m", "samesong"]
SAMPLE_SECONDS = 0.05  # between looks at memory
POLL_SECONDS = 0.01  # between looks at a job


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def cpu_seconds(process):
    """Its own, and those of its children that have ended."""
    return sum(process.cpu_times()[:4])


def resident_bytes(process):
    """With its children's, but for one that is being started and still shows the parent's."""
    children = [p for p in process.children(recursive=True) if p.cmdline() != process.cmdline()]
    return sum(member.memory_info().rss for member in (process, *children))


def measure(*commands):
    """Run commands side by side. Memory is the peak of the sum over them and their children."""
    me, sizes, done = psutil.Process(), [0], threading.Event()

    def watch():
        while not done.wait(SAMPLE_SECONDS):
            with suppress(psutil.NoSuchProcess):
                sizes.append(sum(map(resident_bytes, running)))

    before, start = sum(me.cpu_times()[2:4]), time.perf_counter()
    started = [
        subprocess.Popen(c, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for c in commands
    ]
    running = [psutil.Process(process.pid) for process in started]
    threading.Thread(target=watch, daemon=True).start()
    for process in started:
        errors = process.communicate()[1]
        assert not process.returncode, errors.decode()
    seconds = time.perf_counter() - start
    done.set()
    return Cost(seconds, sum(me.cpu_times()[2:4]) - before, max(sizes) / 1e6)


class Client(httpx.Client):
    """Of a server's `process`, which listens on loopback."""

    def __init__(self, url, process):
        super().__init__(base_url=url, timeout=600, trust_env=False)
        self.process = process

    def another(self):
        return Client(self.base_url, self.process)

    def megabytes(self):
        return self.process.memory_info().rss / 1e6

    def ask(self, route, **parameters):
        return self.get(f"/api/{route}", params=parameters).raise_for_status()

    def upload(self, route, path, **parameters):
        with path.open("rb") as file:
            response = self.post(f"/api/{route}", files={"file": file}, params=parameters)
        return response.raise_for_status().json()

    def finish(self, kind, **body):
        job = self.post(f"/api/jobs/{kind}", json=body).raise_for_status().json()
        start = time.perf_counter()
        while job["state"] == "running":
            time.sleep(max(POLL_SECONDS, (time.perf_counter() - start) / 20))
            job = self.ask(f"jobs/{job['id']}").json()
        assert job["state"] == "done", job["error"]


@contextmanager
def serving(library):
    command = [*SAMESONG, "serve", "--port", "0", "--no-open", "--library", library.folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"Serving .* at (\S+)", line) for line in process.stderr)
            with Client(next(filter(None, found))[1], psutil.Process(process.pid)) as client:
                yield client
        finally:
            process.terminate()
            print(process.stderr.read().partition("to stop.\n")[2], end="", file=sys.stderr)
