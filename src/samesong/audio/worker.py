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

from samesong.audio.decoder import Samples
from samesong.audio.stream import Audio
from samesong.errors import AudioError

_CHILD = "import sys; sys.path = sys.argv[1:]; from samesong.audio.worker import serve; serve()"


class Worker:
    """A child process that decodes one file at a time, and is replaced if it dies."""

    def __init__(self) -> None:
        self._process = _spawn()
        self._idle = True

    def replies(self, path: str) -> Iterator[Samples | Audio | AudioError]:
        """The blocks of a file, and then its finished `Audio` or its `AudioError`."""
        if not self._idle:
            self.close()
            self._process = _spawn()
        self._idle = False
        try:
            _send(path, cast(IO[bytes], self._process.stdin))
            while not self._idle:
                reply = pickle.load(cast(IO[bytes], self._process.stdout))
                self._idle = isinstance(reply, Audio | AudioError)
                yield reply
        except (EOFError, OSError, pickle.UnpicklingError):
            yield AudioError(path, "the decoder crashed")

    def interrupt(self) -> None:
        """End the file in hand. Any thread may call this."""
        self._process.kill()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


class WorkerAudio(Audio):
    """The `Audio` of a path, decoded by a worker."""

    def __init__(self, path: str, worker: Worker) -> None:
        super().__init__(path)
        self._worker = worker

    def __iter__(self) -> Iterator[Samples]:
        for reply in self._worker.replies(self.name):
            if isinstance(reply, AudioError):
                raise reply
            if isinstance(reply, Audio):
                self.tags, self.duration, self.warning = reply.tags, reply.duration, reply.warning
                self.quality, self.treble = reply.quality, reply.treble
            else:
                yield reply


def _spawn() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _CHILD, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is for the parent
    )


def serve() -> None:
    """The child's side of `Worker.replies`."""
    with suppress(EOFError, BrokenPipeError):
        while True:
            audio = Audio(pickle.load(sys.stdin.buffer), overlap=True)  # writes often block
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
