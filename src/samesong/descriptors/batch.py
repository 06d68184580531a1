"""Many files at once, on every core."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from samesong import progress
from samesong.compute import Compute
from samesong.descriptors.analysis import describe
from samesong.descriptors.track import DEFAULT_DESCRIPTORS, Track
from samesong.errors import AudioError

PathLike = TypeVar("PathLike", bound=str | bytes | os.PathLike[str])


def describe_files(
    paths: Iterable[PathLike],
    *,
    descriptors: Sequence[str] = DEFAULT_DESCRIPTORS,
    compute: Compute = Compute(),  # noqa: B008
) -> Iterator[tuple[PathLike, Track | AudioError]]:
    """Yield each path, in the order given, with its track or the reason that it has none."""

    def attempt(path: PathLike) -> tuple[PathLike, Track | AudioError]:
        try:
            return path, describe(path, descriptors=descriptors)
        except AudioError as error:
            return path, error

    paths = list(paths)
    running: deque[Future[tuple[PathLike, Track | AudioError]]] = deque()
    with (
        progress.task("Analysing", len(paths)) as advance,
        ThreadPoolExecutor(compute.cores) as pool,
    ):
        for path in paths:
            running.append(pool.submit(attempt, path))
            if len(running) > 2 * compute.cores:
                yield running.popleft().result()
                advance(1)
        while running:
            yield running.popleft().result()
            advance(1)
