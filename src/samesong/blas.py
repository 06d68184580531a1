"""Keeping BLAS to the calling thread.

Its own threads gain nothing on small products, ignore `Compute.threads`, and spin for a while after
each product, which takes cores from other work.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limits, _users = threading.Lock(), ExitStack(), 0
_controller = cache(ThreadpoolController)  # looking for the libraries takes milliseconds


@contextmanager
def one_thread() -> Iterator[None]:
    """The limit holds for the whole process, until the last thread has left this context."""
    global _users
    with _lock:
        if not _users:
            _limits.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limits.close()
