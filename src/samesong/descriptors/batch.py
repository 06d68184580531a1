"""Many files at once, on every core: child processes decode, and threads analyse."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from queue import SimpleQueue
from typing import TYPE_CHECKING, TypeVar

from samesong import progress
from samesong.audio import Audio
from samesong.audio.worker import Worker, WorkerAudio
from samesong.compute import Compute
from samesong.descriptors.analysis import analyse, warn
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, Track
from samesong.errors import AudioError
from samesong.lyrics import Lyrics, listener_for

if TYPE_CHECKING:
    from samesong.lyrics.listener import Listener

LOOKAHEAD = 8  # files a core may finish while an earlier, longer one is still being analysed

PathLike = TypeVar("PathLike", bound=str | bytes | os.PathLike[str])
Outcome = Track | AudioError


def describe_files(
    paths: Iterable[PathLike],
    *,
    descriptors: Sequence[str] = DEFAULT_DESCRIPTORS,
    lyrics: Lyrics = False,
    compute: Compute | None = None,
) -> Iterator[tuple[PathLike, Outcome]]:
    """Yield each path, in the order given, with its track or the reason that it has none."""
    paths = list(paths)
    names = [os.fsdecode(path) for path in paths]
    compute = compute or Compute()
    listener = listener_for(lyrics, compute) if paths else None
    cores = min(compute.cores, len(paths))
    if compute.scheduler is not None:
        from samesong.descriptors.remote import on_cluster

        outcomes = on_cluster(names, descriptors, compute.scheduler)
    elif cores > 1:
        outcomes = _in_parallel(names, descriptors, cores)
    else:
        outcomes = (_attempt(Audio(name), descriptors) for name in names)
    heard = listener.each(_with_words, names, outcomes) if listener else outcomes
    with progress.task("Analysing", len(paths)) as advance, closing(outcomes), closing(heard):
        for path, outcome in zip(paths, heard, strict=True):
            if isinstance(outcome, Track):
                warn(os.fsdecode(path), outcome.warning)
            advance(1)
            yield path, outcome


def _attempt(audio: Audio, descriptors: Sequence[str]) -> Outcome:
    try:
        return analyse(audio, descriptors)
    except AudioError as error:
        return AudioError(error.path, error.reason)  # without the traceback, which holds arrays


def _with_words(listener: "Listener", name: str, outcome: Outcome) -> Outcome:
    if isinstance(outcome, AudioError):
        return outcome
    return replace(outcome, words=listener.hear(name, outcome.duration))


def _in_parallel(
    names: list[str], descriptors: Sequence[str], cores: int
) -> Generator[Outcome, None, None]:
    workers = [Worker() for _ in range(cores)]
    free: SimpleQueue[Worker] = SimpleQueue()
    for worker in workers:
        free.put(worker)

    def attempt(name: str) -> Outcome:
        worker = free.get()
        try:
            return _attempt(WorkerAudio(name, worker), descriptors)
        finally:
            free.put(worker)

    pool = ThreadPoolExecutor(cores)
    running: deque[Future[Outcome]] = deque()
    try:
        for name in names:
            running.append(pool.submit(attempt, name))
            if len(running) > LOOKAHEAD * cores:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for worker in workers:
            worker.interrupt()
        pool.shutdown()
        for worker in workers:
            worker.close()
