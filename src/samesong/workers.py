"""Running blocks of work that threads cannot share, because much of it holds the interpreter lock.

A block is the arguments of one call to a function. The function also gets a `Compute` for the place
where it runs: this process, a child process on each core, or a worker of a Dask cluster.
"""

import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any, TypeVar

from samesong import children, progress
from samesong.compute import Compute, run_ahead
from samesong.errors import SamesongError, UnavailableError

Label = TypeVar("Label")
Result = TypeVar("Result")
Arguments = tuple[Any, ...]

LOOKAHEAD = 2  # blocks that are handed out for each worker, so that none waits for the next


def run(
    function: Callable[..., Result],
    blocks: Iterable[tuple[Label, Arguments]],
    compute: Compute,
    *,
    is_long: bool,
    lookahead: int = LOOKAHEAD,
    if_dead: Callable[..., Result] | None = None,
) -> Generator[tuple[Label, Result], None, None]:
    """Yield each block's label with `function(*arguments, compute)`, in order.

    Children take a second or two to start, so they are used only if the work `is_long`. Blocks are
    taken from the iterable a few at a time, and the function reports no progress.

    A child gets the function once, so that can keep what it has loaded. If a child dies on a block,
    the result is `if_dead(*arguments)` and a new child takes its place. Without that, it is an
    `UnavailableError`.
    """
    if compute.scheduler is not None:
        yield from _on_cluster(function, blocks, compute.scheduler, Compute(1, compute.device))
    elif is_long and compute.cores > 1:
        yield from _in_children(function, blocks, compute, lookahead, if_dead)
    else:
        for label, arguments in blocks:
            with progress.listening(None):
                result = function(*arguments, compute)
            yield label, result


def _on_cluster(
    function: Callable[..., Result],
    blocks: Iterable[tuple[Label, Arguments]],
    address: str,
    each: Compute,
) -> Iterator[tuple[Label, Result]]:
    from samesong.cluster import connect

    cluster = connect(address)
    for (label, _), future in run_ahead(
        lambda block: cluster.submit(function, *block[1], each),
        blocks,
        LOOKAHEAD * cluster.threads(),
    ):
        yield label, cluster.result(future)


def _in_children(
    function: Callable[..., Result],
    blocks: Iterable[tuple[Label, Arguments]],
    compute: Compute,
    lookahead: int,
    if_dead: Callable[..., Result] | None,
) -> Iterator[tuple[Label, Result]]:
    count, each, stopping = compute.cores, Compute(1, compute.device), threading.Event()
    started = [children.Child(__name__) for _ in range(count)]
    free: SimpleQueue[tuple[children.Child, bool]] = SimpleQueue()  # with whether each is new
    for child in started:
        free.put((child, True))

    def call(arguments: Arguments) -> Any:
        (child, is_new), has_died = free.get(), False
        try:
            child.send((function if is_new else None, (*arguments, each)))
            reply = child.receive()
        except children.DEAD as error:
            if if_dead is None or stopping.is_set():
                raise UnavailableError(
                    "a worker process died, perhaps for lack of memory: try fewer --threads"
                ) from error
            child.close()
            started.append(child := children.Child(__name__))
            reply, has_died = if_dead(*arguments), True
        finally:
            free.put((child, has_died))
        if isinstance(reply, SamesongError):
            raise reply
        return reply

    pool = ThreadPoolExecutor(count)
    try:
        running = run_ahead(lambda block: pool.submit(call, block[1]), blocks, lookahead * count)
        for (label, _), future in running:
            yield label, future.result()
    finally:
        stopping.set()
        pool.shutdown(wait=False, cancel_futures=True)
        for child in started:
            child.kill()
        pool.shutdown()
        for child in started:
            child.close()


def serve() -> None:
    """The child's side of `run`."""
    kept: list[Callable[..., Any]] = []

    def replies(call: tuple[Callable[..., Any] | None, Arguments]) -> Iterator[Any]:
        kept.extend(filter(None, call[:1]))
        try:
            yield kept[0](*call[1])
        except SamesongError as error:
            yield error

    children.answer(replies)
