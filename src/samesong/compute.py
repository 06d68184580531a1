"""Where heavy work runs."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from samesong.errors import InputError

DEVICES = ("auto", "cpu", "cuda")

MOST_SHARING = 4  # threads in `Compute.map`; more would wait for the interpreter lock
LEAST_SHARE = 8  # items that are worth handing to one

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Compute:
    """Where to work. Results never depend on it.

    `threads` defaults to every core that the process may use. With the address of a Dask
    `scheduler`, its workers do the work, each on its own `device`.
    """

    threads: int | None = None
    device: str = "auto"
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.threads is not None and self.threads < 1:
            raise InputError(f"threads must be at least 1, not {self.threads}")
        if self.device not in DEVICES:
            raise InputError(f"device must be one of {', '.join(DEVICES)}, not {self.device!r}")

    @property
    def cores(self) -> int:
        if self.threads:
            return self.threads
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Small steps around the kernels, shared among this machine's threads."""
        threads = min(self.cores, MOST_SHARING, len(items) // LEAST_SHARE)
        if threads < 2:
            return [work(item) for item in items]
        shares = (items[first : first + LEAST_SHARE] for first in range(0, len(items), LEAST_SHARE))
        with ThreadPoolExecutor(threads) as pool:
            return list(chain.from_iterable(pool.map(lambda some: [*map(work, some)], shares)))


def run_ahead(
    submit: Callable[[Item], Any], items: Iterable[Item], depth: int
) -> Iterator[tuple[Item, Any]]:
    """Yield each item with its future, in order, keeping `depth` more of them submitted."""
    running: deque[tuple[Item, Any]] = deque()
    try:
        for item in items:
            running.append((item, submit(item)))
            if len(running) > depth:
                yield running.popleft()
        while running:
            yield running.popleft()
    finally:
        for _, future in running:
            future.cancel()
