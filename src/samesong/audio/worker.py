"""Decoding in a child process.

PyAV takes the interpreter lock several times for each packet, so threads that decode queue for it.
The child only decodes, and starts without Numba. It ends when its pipes close, so it never
outlives its parent, and it does not import the user's script as `multiprocessing` would.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, cast

from samesong.audio.stream import Audio, Samples
from samesong.errors import AudioError

_CHILD = "import sys; sys.path = sys.argv[1:]; from samesong.audio.worker import serve; serve()"


class Worker:
    """A child process that decodes one file at a time."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _CHILD, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
        )
        self.requests = cast(IO[bytes], self._process.stdin)
        self.replies = cast(IO[bytes], self._process.stdout)
        self.ready = True  # false from a request until its last reply

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class WorkerAudio(Audio):
    """The `Audio` of a path, decoded by a worker."""

    def __init__(self, path: str, worker: Worker) -> None:
        super().__init__(path)
        self._worker = worker

    def __iter__(self) -> Iterator[Samples]:
        worker = self._worker
        worker.ready = False
        try:
            _send(self.name, worker.requests)
            while not isinstance(reply := pickle.load(worker.replies), Audio | AudioError):
                yield reply
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise AudioError(self.name, "the decoder crashed") from error
        worker.ready = True
        if isinstance(reply, AudioError):
            raise reply
        self.tags, self.duration, self.warning = reply.tags, reply.duration, reply.warning


def serve() -> None:
    """Answer each path with its blocks, and then its finished `Audio` or its `AudioError`."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            audio = Audio(pickle.load(sys.stdin.buffer))
            try:
                for block in audio:
                    _send(block, sys.stdout.buffer)
                _send(audio, sys.stdout.buffer)
            except AudioError as error:
                _send(error, sys.stdout.buffer)
    os._exit(0)  # a normal exit would complain that it cannot flush to a parent that is gone


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
