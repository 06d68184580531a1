"""Standard error while a command runs: progress bars, notices and warnings."""

import functools
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from samesong import progress

if TYPE_CHECKING:
    from rich.progress import Progress

# With the marks that break a line, or reverse the text after them.
_CONTROLS = r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    """Write control characters as escapes, so that a name or tag cannot drive the terminal."""
    return re.sub(_CONTROLS, lambda found: repr(found[0])[1:-1], text)


def say(message: str) -> None:
    """Tell the user something that is not a result."""
    print(printable(message), file=sys.stderr)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        say(prefix + record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show what the package logs and, on a terminal, its progress."""
    logger, handler = logging.getLogger("samesong"), _Warnings()
    with ExitStack() as stack:
        stack.callback(logger.setLevel, logger.level)
        stack.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        if sys.stderr.isatty():
            stack.enter_context(progress.listening(functools.partial(_bar, _display())))
        yield


@contextmanager
def above_bars() -> Iterator[None]:
    """Take the bars away while results are printed to the terminal that shows them."""
    is_shown = sys.stdout.isatty() and sys.stderr.isatty() and _display().tasks
    if is_shown:
        _display().stop()
    yield
    if is_shown:
        _display().start()


@functools.cache
def _display() -> "Progress":
    from rich import progress as bars
    from rich.console import Console

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


@contextmanager
def _bar(display: "Progress", label: str, total: int) -> Iterator[progress.Advance]:
    task = display.add_task(label, total=total)
    display.start()
    try:
        yield functools.partial(display.advance, task)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
