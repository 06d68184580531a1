"""Running a producer beside its consumer."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from samesong.compute import run_ahead

DEPTH = 6  # chunks: more than the 15 seconds of sound that analysis takes at a time

Item = TypeVar("Item")


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items and errors, made by a thread of their own a few before they are asked for."""
    with ThreadPoolExecutor(1) as pool:
        for _, future in run_ahead(lambda _: pool.submit(next, items, None), count(), DEPTH):
            if (item := future.result()) is None:
                return
            yield item
