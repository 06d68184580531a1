"""Searching for many files. Each core has a process, which takes one file at a time."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any, Protocol

from samesong import progress, workers
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.errors import AudioError
from samesong.library.ingest.scanning import PassedOver, walk
from samesong.library.query.searched import Searched
from samesong.library.store.identity import PathLike
from samesong.matching import Match

MANY_FILES = 8  # from so many on, it pays to start the processes
LOOKAHEAD = 16  # files that each core may finish while an earlier, longer one is still in hand
CRASHED = "the process that read it crashed, or ran out of memory"


class Searchable(Protocol):
    """The part of a `Library` that a batch uses."""

    def describe(self, source: Any, *, spectrogram: bool = False) -> Track: ...
    def search(
        self, source: Track, *, top: int, keep_unrelated: bool, exhaustive: bool
    ) -> list[Match]: ...


def queries(paths: Iterable[PathLike]) -> tuple[list[str], PassedOver]:
    """The named files and all the audio in the named folders, each once and spelt as it was named.

    A path that is missing stays, and a folder that cannot be read comes last: both get a result.
    """
    unreadable: list[PathLike] = []
    found, passed_over = walk([*paths], lambda error: unreadable.append(error.filename))
    return list(dict.fromkeys(map(os.fsdecode, found + unreadable))), passed_over


def search_file(library: Searchable, path: str, options: dict[str, Any]) -> Searched:
    try:
        query = library.describe(path, spectrogram=True)
    except AudioError as error:
        return Searched(path, reason=error.reason)
    return Searched(path, tuple(library.search(query, **options)), damage=query.warning)


def each(
    library: Searchable,
    reopen: Callable[..., Searchable] | None,
    paths: list[str],
    options: dict[str, Any],
    compute: Compute,
) -> Generator[Searched, None, None]:
    """Yield the result for each path, in order.

    `reopen` opens the library in another process, given its `compute`. Without it, the work stays
    in this one.
    """
    is_long = reopen is not None and len(paths) >= MANY_FILES and compute.cores > 1
    results = workers.run(
        _Task(reopen if is_long else None, None if is_long else library, options),
        ((path, (path,)) for path in paths),
        replace(compute, scheduler=None),  # a cluster's workers cannot open the library
        is_long=is_long,
        lookahead=LOOKAHEAD,
        if_dead=lambda path: Searched(path, reason=CRASHED),
    )
    with progress.task("Searching", len(paths)) as advance, closing(results):
        for _, result in results:
            advance(1)
            yield result


@dataclass
class _Task:
    """A child process gets one with no `library`, and keeps the one that it opens."""

    reopen: Callable[..., Searchable] | None
    library: Searchable | None
    options: dict[str, Any]

    def __call__(self, path: str, compute: Compute) -> Searched:
        if self.library is None:
            assert self.reopen is not None
            self.library = self.reopen(compute=compute)
        return search_file(self.library, path, self.options)
