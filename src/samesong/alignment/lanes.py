"""Frames as the processor multiplies them: queries across the lanes, a reference frame by frame.

Queries lie in stripes, side by side if there are several, each starting in a lane of its own. Each
vector of frames is a stack of planes. A plane holds two pitch classes as signed bytes, and one more
cancels the `OFFSET` that the reference still carries.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samesong.alignment import vector as v
from samesong.alignment.sequences import OFFSET, Sequences
from samesong.alignment.stripes import MARGIN, row_stride
from samesong.alignment.vector import LANES, aligned_zeros
from samesong.jit import lean_kernel, runtime, step

Shape = tuple[int, int]  # a frame's pairs of pitch classes, and a stack's frames

SILENT = OFFSET * 0x01010101  # four pitch classes of a frame that resembles nothing


class Source(NamedTuple):
    """`Sequences` as a kernel reads them."""

    words: NDArray[np.uint32]  # a row is a frame, four bytes at a time
    pairs: NDArray[np.uint16]  # the same memory, flat
    starts: NDArray[np.int64]
    shape: Shape

    @classmethod
    def of(cls, sequences: Sequences) -> "Source":
        frames = sequences.frames
        shape = frames.shape[1] // 2, int(sequences.settings.window)
        return cls(frames.view(np.uint32), frames.view(np.uint16).ravel(), sequences.starts, shape)


class Lanes(NamedTuple):
    """The memory that one thread reuses for the frames of job after job."""

    planes: NDArray[np.int16]
    plane_words: NDArray[np.uint32]  # the same memory
    ceilings: NDArray[np.int16]  # of each column's level: 0 unless a stack ends there
    near: NDArray[np.int64]  # for each vector of a row, where the column to its left lies
    far: NDArray[np.int64]  # and the one `window` to its left
    sums: NDArray[np.int16]  # `window` + 1 rows of running sums along the diagonals
    reference: NDArray[np.uint32]

    @classmethod
    def make(cls, source: Source, size: int, height: int) -> "Lanes":
        """Room for rows of `size` cells, and a reference of `height` frames."""
        pairs, window = source.shape
        planes = aligned_zeros(size * (pairs + 1), np.int16)
        return cls(
            planes,
            planes.view(np.uint32),
            aligned_zeros(size, np.int16),
            np.empty(size // LANES, np.int64),
            np.empty(size // LANES, np.int64),
            aligned_zeros(MARGIN + row_stride(size) * (window + 1), np.int16),
            np.empty(height * pairs, np.uint32),
        )


@lean_kernel
def length(source: Source, sequence: int) -> int:
    return int(source.starts[np.uint64(sequence + 1)] - source.starts[np.uint64(sequence)])


@step
def lanes_taken(source: Source, sequence: int, steps: int) -> int:
    return int(np.uint64(length(source, sequence) + steps - 1) // np.uint64(steps))


@lean_kernel
def lay_out_reference(source: Source, reference: int, lanes: Lanes) -> None:
    """Write each pair of the reference's bytes twice, as `multiply_pairs` takes them."""
    pairs = source.shape[0]
    first = source.starts[reference] * pairs
    for pair in range(length(source, reference) * pairs):
        lanes.reference[pair] = source.pairs[np.uint64(first + pair)] * 0x10001


@lean_kernel
def lay_out_queries(source: Source, jobs: NDArray[np.int64], size: int, lanes: Lanes) -> None:
    """Put each job's query in a row of `size` cells, lowered by the job's shift."""
    (pairs, window), steps, lane = source.shape, size // LANES, runtime(0)
    words, pitch = pairs // 2, (pairs + 1) * LANES // 2  # of a frame, and of a stack of planes
    for vector in range(steps):
        for word in range(words):
            v.store(lanes.plane_words, vector * pitch + word * LANES, v.splat(np.uint32(SILENT)))
        v.store(lanes.ceilings, vector * LANES, v.splat(np.int16(0)))
        for link, back in ((lanes.near, vector - 1), (lanes.far, vector - window)):
            link[vector] = back % steps * LANES + back // steps
    for job in range(len(jobs)):
        query = source.words[source.starts[jobs[job, 0]] : source.starts[jobs[job, 0] + 1]]
        for word in range(0, words, 3):
            _place(query, word, jobs[job, 2], steps, pitch, lanes.plane_words, lane)
        if window > 1:
            _raise_ceilings(len(query), window, steps, lanes.ceilings, lane)
        lane += lanes_taken(source, jobs[job, 0], steps)
    for vector in range(steps):
        _sign(lanes, 2 * vector * pitch, pairs)


@step
def _place(
    query: NDArray[np.uint32],
    word: int,
    shift: int,
    steps: int,
    pitch: int,
    planes: NDArray[np.uint32],
    lane: int,
) -> None:
    """Turn the twelve bytes at `word` of each frame by `shift`, and stripe them from `lane` on."""
    turn, bits, high = shift >> 2, np.uint64((shift & 3) * 8), np.uint64(32)
    order = word + turn, word + (turn + 1) % 3, word + (turn + 2) % 3
    for vector in range(steps):
        at = vector * pitch + word * LANES + lane
        for frame in range(vector, len(query), steps):
            a = np.uint64(query[np.uint64(frame), np.uint64(order[0])])
            b = np.uint64(query[np.uint64(frame), np.uint64(order[1])])
            c = np.uint64(query[np.uint64(frame), np.uint64(order[2])])
            planes[np.uint64(at)] = (b << high | a) >> bits
            planes[np.uint64(at + LANES)] = (c << high | b) >> bits
            planes[np.uint64(at + 2 * LANES)] = (a << high | c) >> bits
            at += 1


@step
def _raise_ceilings(
    frames: int, window: int, steps: int, ceilings: NDArray[np.int16], lane: int
) -> None:
    for vector in range(steps):
        at = vector * LANES + lane
        for frame in range(vector, frames, steps):
            ceilings[np.uint64(at)] = 255 if frame >= window - 1 else 0
            at += 1


@step
def _sign(lanes: Lanes, first: int, pairs: int) -> None:
    """Split a vector's words into planes, take `OFFSET` from each byte, and fill the last plane."""
    total = v.splat(np.int16(0))
    for at in range(first, first + pairs * LANES, 2 * LANES):
        raised = v.add(v.load(lanes.plane_words, at // 2), (128 - OFFSET) * 0x01010101)
        signed = v.bitwise_xor(raised, 0x80808080)
        for half in range(2):
            plane = v.convert(v.shift_right(signed, 16 * half), total)
            v.store(lanes.planes, at + half * LANES, plane)
            total = v.subtract(total, v.multiply_pairs(plane, SILENT))
    v.store(lanes.planes, first + pairs * LANES, total)
