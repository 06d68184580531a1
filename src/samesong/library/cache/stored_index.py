"""The library's own candidate index, kept in step with its recordings.

Whoever finds that recordings have no entry makes those entries, and writes them as a new shard. So
one way serves for new tracks, for an interrupted `add`, and for an index that is missing or
damaged. Small shards are merged, and the entries of removed recordings are dropped on the way.
"""

import heapq
import logging
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from copy import copy
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesong import progress, workers
from samesong.compute import Compute
from samesong.errors import LibraryError
from samesong.library.store import index_files
from samesong.library.store.recordings import StoredTracks
from samesong.matching.candidates import entries, shards
from samesong.matching.candidates.embedding_index import EmbeddingIndex
from samesong.matching.candidates.shards import Shard

Integers = NDArray[np.int64]

BLOCK = 64  # tracks whose entries a worker makes at a time
MANY = 1000  # tracks, from which it pays to start a process on each core
NEW_SHARD = 4096  # entries that are saved together: an interruption loses ten seconds at most
LARGEST_SHARD = 1 << 16  # entries: 250 MB, which take seconds to write
GROWTH = 3  # a shard is merged with the smaller ones, unless it is so many times as large as they
LEAST_USED = 0.75  # the share of a shard's entries under which it is written again without the rest
# A query about less than this share of the entries gets a shard of its own, in memory, since it
# would otherwise scan mostly other tracks.
LEAST_SHARE = 0.5


class StoredIndex:
    """Many threads share one, each perhaps with its own snapshot of the library."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._stamps: dict[Path, tuple[int, int]] = {}
        self._files: dict[Shard, Path | None] = {}  # None for a shard that is only in memory
        self._latest: tuple[Sequence[int], list[Shard], EmbeddingIndex] | None = None

    def over(self, tracks: StoredTracks, compute: Compute, *, save: bool) -> EmbeddingIndex:
        """The index of these tracks. What has to be made for it is written only if `save`."""
        with self._lock:
            self._look(save)
            if self._latest and self._latest[:2] == (tracks.digests, [*self._files]):
                index = copy(self._latest[2])
                index.tracks = tracks
                return index
            self._complete(tracks, compute, save)
            held, keys = [*self._files], np.asarray(tracks.digests, np.int64)
            if len(keys) < LEAST_SHARE * sum(len(shard.keys) for shard in held):
                held = [Shard.of(_intact(held, keys))]
                held += map(Shard.of, _made(tracks, held, compute))
            self._latest = tracks.digests, [*self._files], EmbeddingIndex(held, keys, tracks)
            return self._latest[2]

    def update(self, tracks: StoredTracks, compute: Compute) -> None:
        """Bring the files up to date, given all of the library's tracks."""
        self.prune(tracks)
        with self._lock:
            self._complete(tracks, compute, save=True)

    def prune(self, tracks: StoredTracks) -> None:
        """Free the space of other entries than these tracks', where that is worth a rewrite."""
        with self._lock:
            index_files.tidy(self._folder, entries.version())
            self._look(save=True)
            held, keys = [*self._files], np.asarray(tracks.digests, np.int64)
            for shard, places in zip(held, shards.positions(held, keys), strict=True):
                used = np.flatnonzero(places >= 0)
                if len(used) < LEAST_USED * len(places) or not self._files[shard]:
                    self._replace([shard], shard.intact(used))

    def _look(self, save: bool) -> None:
        """Open the new files, forget those that are gone, and drop whatever is damaged."""
        while (stamps := index_files.listed(self._folder, entries.version())) != self._stamps:
            same = {file for file, _ in stamps.items() & self._stamps.items()}
            self._files = {s: file for s, file in self._files.items() if not file or file in same}
            self._stamps = stamps
            for file in sorted(stamps.keys() - same):
                try:
                    self._files[_opened(file)] = file
                except shards.DamagedError:
                    if save:
                        index_files.delete(file)
                except OSError:
                    pass  # it has just been merged into another, or cannot be read
        for shard in [shard for shard in self._files if shard.is_damaged and save]:
            self._replace([shard], shard.intact(np.arange(len(shard.keys))))

    def _complete(self, tracks: StoredTracks, compute: Compute, save: bool) -> None:
        """Make the entries that are lacking."""
        with closing(_made(tracks, [*self._files], compute)) as batches:
            for new in batches:
                if save and self._replace([], new):
                    self._merge_smallest()
                else:
                    self._files[Shard.of(new)] = None

    def _merge_smallest(self) -> None:
        """Keep the shards few, while writing each entry only a few times."""
        while True:
            ordered = sorted(self._files, key=lambda shard: len(shard.keys))
            if not (chosen := ordered[: _worth_merging([len(shard.keys) for shard in ordered])]):
                return
            keys = np.unique(np.concatenate([shard.keys for shard in chosen]))
            if not self._replace(chosen, _intact(chosen, keys)):
                return

    def _replace(self, old: list[Shard], new: shards.Entries) -> bool:
        """Write a shard of any `new` entries, and then delete the `old`. Say whether it worked."""
        new = iter(new)
        try:
            for first in islice(new, 1):
                with index_files.created(self._folder, entries.version()) as (path, file):
                    shards.write(file, chain([first], new))
                self._files[_opened(path)], self._stamps[path] = path, index_files.stamp(path)
        except OSError as error:
            logging.getLogger("samesong").info("The index was not saved: %s.", error.strerror)
            return False
        for shard in old:
            if obsolete := self._files.pop(shard):
                index_files.delete(obsolete)
        return True


def _worth_merging(sizes: list[int]) -> int:
    """How many of the smallest shards to merge, given their rising sizes. It may be none.

    A tiny shard that is not worth merging with the next must not keep the larger ones apart.
    """
    totals = np.cumsum(sizes, dtype=np.int64)
    fits = (totals <= LARGEST_SHARD) & (sizes < GROWTH * (totals - sizes))
    return int(np.flatnonzero(fits).max(initial=-1)) + 1


def _opened(file: Path) -> Shard:
    """Raises `DamagedError` or `OSError`."""
    if not file.stat().st_size:  # which cannot be mapped
        raise shards.DamagedError
    return Shard(np.asarray(np.memmap(file, np.uint8, "r")))


def damaged_files(folder: Path) -> Iterator[Path]:
    """Verify every checksum of a library's shards."""
    for file in index_files.listed(folder, entries.version()):
        try:
            shard = _opened(file)
            if sum(1 for _ in shard.intact(np.arange(len(shard.keys)))) < len(shard.keys):
                yield file
        except FileNotFoundError:
            pass  # it has just been merged into another
        except (shards.DamagedError, OSError):
            yield file


def _intact(held: list[Shard], keys: Integers) -> shards.Entries:
    """The entries that these shards have for these rising keys."""
    rows = (np.flatnonzero(places >= 0) for places in shards.positions(held, keys))
    return heapq.merge(*map(Shard.intact, held, rows))


def _made(
    tracks: StoredTracks, held: list[Shard], compute: Compute
) -> Generator[list[tuple[int, bytes]], None, None]:
    """Make the entries that these shards lack for these tracks, and yield a shard's at a time."""
    keys, is_held = np.asarray(tracks.digests, np.int64), np.zeros(len(tracks) + 1, np.bool_)
    for places in shards.positions(held, keys):
        is_held[places] = True
    lacking, new = np.flatnonzero(~is_held[:-1]), list[tuple[int, bytes]]()
    if not len(lacking):
        return

    def block(rows: Integers) -> tuple[list[int], workers.Arguments]:
        read = {}
        for row in rows.tolist():
            with suppress(LibraryError):  # one that is damaged or gone must not stop the others
                read[tracks.digests[row]] = tracks[row]
        return list(read), (list(read.values()),)

    blocks = map(block, np.split(lacking, range(BLOCK, len(lacking), BLOCK)))
    running = workers.run(entries.entries_of, blocks, compute, is_long=len(lacking) >= MANY)
    with progress.task("Indexing", len(lacking)) as advance, closing(running):
        for some, made in running:
            new += zip(some, made, strict=True)
            advance(len(some))
            if len(new) >= NEW_SHARD:
                yield new
                new = []
    if new:
        yield new
