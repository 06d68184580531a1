"""An index entry: what the default index keeps of one track, as about 3 kB of bytes.

It holds the number of the track's windows, their embeddings as signed bytes, and then the sketch of
each of its segments after that sketch's size.
"""

import hashlib
import struct
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from samesong import blas
from samesong.compute import Compute
from samesong.descriptors import Track
from samesong.matching.candidates.embedding import DIMENSIONS, WEIGHTS_FILE, Floats, embed
from samesong.matching.candidates.sketches import Sketch, sketch_segment
from samesong.matching.tracks.segments import segments

# Rises with any change to the code that makes entries or shards. Stored ones are then made again.
FORMAT = 1
SCALE = 320  # the length of an embedding in bytes' units; a component seldom passes 0.4 of it

_COUNT = struct.Struct("<I")


@cache
def version() -> str:
    """Names the code and the weights that make entries."""
    return f"{FORMAT}-{hashlib.sha256(WEIGHTS_FILE.read_bytes()).hexdigest()[:8]}"


def entries_of(tracks: Sequence[Track], compute: Compute | None = None) -> list[bytes]:
    """`compute` is unused: it makes this a function that `workers.run` can call."""
    with blas.one_thread():
        return list(map(_entry, tracks))


def _entry(track: Track) -> bytes:
    parts = [segment.track for segment in segments(track)]
    vectors = as_bytes(np.concatenate([embed(part)[0] for part in parts]))
    sketches = (_COUNT.pack(len(sketch)) + sketch for sketch in map(sketch_segment, parts))
    return b"".join([_COUNT.pack(len(vectors)), vectors.tobytes(), *sketches])


def as_bytes(embeddings: Floats) -> NDArray[np.int8]:
    """Products of these are exact in single precision, in whatever order they are summed."""
    return np.asarray(np.rint(SCALE * embeddings).clip(-127, 127), np.int8)


def vectors_in(entries: Sequence[bytes]) -> tuple[Floats, NDArray[np.int64]]:
    """All the entries' `(windows, DIMENSIONS)` vectors of length `SCALE`, and how many each has."""
    counts = [_COUNT.unpack_from(entry)[0] for entry in entries]
    packed = b"".join(
        entry[_COUNT.size : _COUNT.size + count * DIMENSIONS]
        for entry, count in zip(entries, counts, strict=True)
    )
    vectors = np.frombuffer(packed, np.int8).reshape(-1, DIMENSIONS)
    return vectors.astype(np.float32), np.array(counts, np.int64)


def sketch_in(entry: bytes) -> Sketch:
    end, parts = _COUNT.size + _COUNT.unpack_from(entry)[0] * DIMENSIONS, []
    while end < len(entry):
        start = end + _COUNT.size
        end = start + _COUNT.unpack_from(entry, end)[0]
        parts.append(entry[start:end])
    return tuple(parts)
