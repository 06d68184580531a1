"""Long work reports its progress here; the command line or a web page may listen."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Listener = Callable[[str, int], AbstractContextManager[Advance]]

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener | None) -> Iterator[None]:
    """Send the tasks started in this context to `listener`, or to nobody."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def task(label: str, total: int) -> AbstractContextManager[Advance]:
    """Open a task of `total` steps. It yields a function to call with each batch of steps done."""
    listener = _listener.get()
    return listener(label, total) if listener else nullcontext(lambda steps: None)


def within(advance: Advance) -> AbstractContextManager[None]:
    """Count the steps of the tasks started in this context as steps of an enclosing task."""
    return listening(lambda label, total: nullcontext(advance))
