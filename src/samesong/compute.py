"""Where heavy work runs."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from samesong.errors import InputError

DEVICES = ("auto", "cpu", "cuda")

Item = TypeVar("Item")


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


def run_ahead(
    submit: Callable[[Item], Any], items: Iterable[Item], depth: int
) -> Generator[tuple[Item, Any], None, None]:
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
