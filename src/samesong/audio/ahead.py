"""Running a producer beside its consumer."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from samesong.compute import run_ahead

Item = TypeVar("Item")


def ahead(items: Iterator[Item], depth: int) -> Iterator[Item]:
    """The same items and errors, made by a thread of their own up to `depth` before their turn."""
    with ThreadPoolExecutor(1) as pool:
        for _, future in run_ahead(lambda _: pool.submit(next, items, None), count(), depth):
            if (item := future.result()) is None:
                return
            yield item
