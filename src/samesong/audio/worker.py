"""Decoding in a child process.

PyAV takes the interpreter lock several times for each packet, so threads that decode queue for it.
The child only decodes, and starts without Numba.
"""

from collections.abc import Iterator

from samesong import children
from samesong.audio.decoder import Samples
from samesong.audio.stream import Audio
from samesong.errors import AudioError


class Worker:
    """A child process that decodes one file at a time, and is replaced if it dies."""

    def __init__(self) -> None:
        self._child = children.Child(__name__)
        self._idle = True

    def replies(self, path: str) -> Iterator[Samples | Audio | AudioError]:
        """The blocks of a file, and then its finished `Audio` or its `AudioError`."""
        if not self._idle:
            self.close()
            self._child = children.Child(__name__)
        self._idle = False
        try:
            self._child.send(path)
            while not self._idle:
                reply = self._child.receive()
                self._idle = isinstance(reply, Audio | AudioError)
                yield reply
        except children.DEAD:
            yield AudioError(path, "the decoder crashed")

    def interrupt(self) -> None:
        """End the file in hand. Any thread may call this."""
        self._child.kill()

    def close(self) -> None:
        self._child.close()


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


def serve() -> None:
    """The child's side of `Worker.replies`."""

    def replies(path: str) -> Iterator[Samples | Audio | AudioError]:
        audio = Audio(path, overlap=True)  # writes often block
        try:
            yield from audio
            yield audio
        except AudioError as error:
            yield error

    children.answer(replies)
