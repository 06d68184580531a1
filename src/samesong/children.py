"""Child processes that exchange pickled messages with their parent.

A child ends when its pipes close, so it never outlives its parent. It does not import the user's
script, as one of `multiprocessing` would.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Any, cast

DEAD = (EOFError, OSError, pickle.UnpicklingError)  # what `send` and `receive` raise if it has died


class Child:
    """A process that runs the function `serve` of a module, which should call `answer`."""

    def __init__(self, module: str) -> None:
        script = f"import sys; sys.path = sys.argv[1:]; from {module} import serve; serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-c", script, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent
        )

    def send(self, message: Any) -> None:
        _send(message, cast(IO[bytes], self._process.stdin))

    def receive(self) -> Any:
        return pickle.load(cast(IO[bytes], self._process.stdout))

    def kill(self) -> None:
        """Any thread may call this, to end a `send` or a `receive` in another."""
        self._process.kill()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()


def answer(replies: Callable[[Any], Iterable[Any]]) -> None:
    """The child's side: send the `replies` to each message, until the parent is gone."""
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            for reply in replies(pickle.load(sys.stdin.buffer)):
                _send(reply, sys.stdout.buffer)
    os._exit(0)  # a normal exit would complain that it cannot flush to a parent that is gone


def _send(message: Any, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()
