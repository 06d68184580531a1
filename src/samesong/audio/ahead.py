"""Running a producer beside its consumer."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import TypeVar

from samesong.compute import run_ahead

Item = TypeVar("Item")


def ahead(items: Iterator[Item], depth: int) -> Iterator[Item]:
    """The same items and errors, made off the main thread, up to `depth` before their turn."""
    if not depth and threading.current_thread() is not threading.main_thread():
        yield from items
        return
    with ThreadPoolExecutor(1) as pool:
        for _, future in run_ahead(lambda _: pool.submit(next, items, None), count(), depth):
            if (item := future.result()) is None:
                return
            yield item
