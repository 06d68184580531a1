"""A shard: the index entries of some tracks with their inverted lists, which never changes.

Its bytes are laid out to be mapped from a file:

    entries | inverted lists | table of (key, end of its entry, checksum) | footer

The lists and the table have one checksum, which is verified on opening. That of an entry is
verified when it is read, so a query reads only a small part of a large shard.
"""

import io
import struct
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from samesong.matching.candidates import inverted_lists
from samesong.matching.candidates.embedding import Floats
from samesong.matching.candidates.entries import vectors_in

Entries = Iterable[tuple[int, bytes]]  # each with its key, in rising order of key

ROW = np.dtype([("key", "<i8"), ("end", "<i8"), ("checksum", "<u8")])
FOOTER = struct.Struct("<QQQ")  # where the lists begin, where the table does, and their checksum
ALIGNMENT = 64  # bytes, of those two places
ENTRIES_AT_ONCE = 1024  # in memory while a shard is written


class DamagedError(Exception):
    """Bytes are not those that `write` wrote."""


def write(file: IO[bytes], entries: Entries) -> None:
    """Write a shard to an empty file."""
    rows: list[tuple[int, int, int]] = []

    def batches(entries: Iterator[tuple[int, bytes]]) -> Iterator[tuple[Floats, NDArray[np.int64]]]:
        while some := list(islice(entries, ENTRIES_AT_ONCE)):
            for key, entry in some:
                file.write(entry)
                rows.append((key, file.tell(), _checksum(key, entry)))
            vectors, counts = vectors_in([entry for _, entry in some])
            yield vectors, np.arange(len(rows) - len(some), len(rows)).repeat(counts)

    lists = inverted_lists.build(batches(iter(entries))).tobytes()
    lists += bytes(-len(lists) % ALIGNMENT)
    file.write(bytes(-file.tell() % ALIGNMENT))
    start, table = file.tell(), np.array(rows, ROW).tobytes()
    checksum = zlib.crc32(table, zlib.crc32(lists))
    file.writelines([lists, table, FOOTER.pack(start, start + len(lists), checksum)])


class Shard:
    """Reads what `write` wrote, or raises `DamagedError`.

    Attributes
    ----------
    keys
        In rising order. An entry's place among them is its *row*, and its owner in the `lists`.
    is_damaged
        Turns true once an entry has failed its checksum.
    """

    def __init__(self, packed: NDArray[np.uint8]) -> None:
        end = len(packed) - FOOTER.size
        start, middle, checksum = FOOTER.unpack(packed[end:].data) if end > 0 else (0, 0, 0)
        if not start < middle <= end or zlib.crc32(packed[start:end].data) != checksum:
            raise DamagedError
        try:
            self._table = packed[middle:end].view(ROW)
            self.lists = inverted_lists.InvertedLists(packed[start:middle])
        except (RuntimeError, ValueError) as error:  # such as from a later release of FAISS
            raise DamagedError from error
        self._entries, self._starts = packed.data, np.r_[0, self._table["end"]]
        self.keys, self.is_damaged = self._table["key"].copy(), False

    @property
    def sizes(self) -> NDArray[np.int64]:
        """The bytes of each entry."""
        return np.asarray(np.diff(self._starts))

    @classmethod
    def of(cls, entries: Entries) -> "Shard":
        """A shard in memory."""
        write(file := io.BytesIO(), entries)
        return cls(np.frombuffer(file.getvalue(), np.uint8))

    def entries(self, rows: NDArray[np.int64]) -> list[bytes | None]:
        """The entries in these rows, with None for each that is damaged."""
        found: list[bytes | None] = []
        places = zip(self._starts[rows].tolist(), self._table[rows].tolist(), strict=True)
        for start, (key, end, checksum) in places:
            entry = self._entries[start:end].tobytes()
            found.append(entry if _checksum(key, entry) == checksum else None)
        self.is_damaged |= None in found
        return found

    def intact(self, rows: NDArray[np.int64]) -> Iterator[tuple[int, bytes]]:
        """The keys and the entries of those of these rows that are not damaged."""
        for some in np.split(rows, range(ENTRIES_AT_ONCE, len(rows), ENTRIES_AT_ONCE)):
            found = zip(self.keys[some].tolist(), self.entries(some), strict=True)
            yield from ((key, entry) for key, entry in found if entry is not None)


def positions(shards: Iterable[Shard], keys: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """For each shard's rows, their positions among the rising `keys`.

    A row has −1 if its key is not among them, or if an earlier shard has that key too.
    """
    is_free, found, padded = np.ones(len(keys) + 1, np.bool_), [], np.append(keys, -1)
    for shard in shards:
        places = keys.searchsorted(shard.keys)
        found.append(np.where((padded[places] == shard.keys) & is_free[places], places, -1))
        is_free[found[-1]] = False
    return found


def _checksum(key: int, entry: bytes) -> int:
    return zlib.crc32(entry, key & 0xFFFFFFFF)
