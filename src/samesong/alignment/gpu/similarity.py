"""Levels on the GPU's tensor cores, as `alignment.similarity` defines them.

A warp makes a tile of 32 lines, which are stacks of one sequence, by 32 cells, which are stacks of
the other. A tile that reaches past the end of either holds noise there.
"""

from samesong.alignment.gpu.layout import EVERY_LANE, HELD_WORDS, WARP
from samesong.alignment.gpu.toolkit import (
    Array,
    clip_pair,
    cuda,
    high_bytes,
    index,
    int32,
    kernel,
    multiply_tiles,
    step,
    uint32,
)
from samesong.alignment.sequences import OFFSET

LINE_WORDS = WARP // 4
TILE_WORDS = LINE_WORDS * WARP
SIGNS = 0x80808080


@kernel
def copy_frames(frames: Array, words: int, window: int, jobs: Array, work: Array) -> None:
    """Give each job its query and its raised reference. A frame is `words` words."""
    job = jobs[cuda.blockIdx.x]
    size = (job["rows"] + window - 1) * words
    _transpose(frames, job["query"] * words, size, 0, work, job["query_at"])
    size = (job["columns"] + window - 1) * words
    _transpose(frames, job["reference"] * words, size, job["shift"], work, job["reference_at"])


@step
def _transpose(frames: Array, start: int, size: int, shift: int, work: Array, at: int) -> None:
    """Rotate each twelve bytes by `shift`, and take `OFFSET` from each with no borrow."""
    for octave in range(3 * cuda.threadIdx.x, size, 3 * cuda.blockDim.x):
        for word in range(3):
            pitch = (4 * word - shift) % 12
            low = frames[index(start + octave + pitch // 4)]
            high = frames[index(start + octave + (pitch // 4 + 1) % 3)]
            pitches = uint32((high << 32 | low) >> pitch % 4 * 8)
            signed = uint32((pitches | SIGNS) - OFFSET * 0x01010101) ^ uint32(~pitches & SIGNS)
            work[index(at + octave + word)] = signed


def held_shape(size: int) -> tuple[int, int]:
    """The shape of the array that `hold` fills, for stacks of `size` words."""
    return min(size + 7, HELD_WORDS) // 8 * 2, 4


@step
def hold(work: Array, at: int, words: int, size: int, held: Array) -> None:
    """Read this lane's share of the next `size` words of 32 stacks, for `multiply_tiles`."""
    group, part = cuda.threadIdx.x >> 2, cuda.threadIdx.x & 3
    for k in range(len(held)):
        for m in range(4):
            word = at + group * words + part + (8 * m * words + 4 * k)
            held[k, m] = work[index(word)] if part < size - 4 * k else uint32(0)


@step
def make_levels(
    work: Array, stacks: tuple[int, int, int, int], held: Array, memory: Array, at: int
) -> None:
    """Leave a tile's levels in `TILE_WORDS` of `memory`, for `take_levels`."""
    lines_at, cells_at, words, size = stacks  # a stack is `size` consecutive words
    group, part = cuda.threadIdx.x >> 2, cuda.threadIdx.x & 3
    dots = cuda.local.array((4, 4, 2), int32)  # [m, n, e]: line 8m + group, cell 8n + 2 part + e
    for m in range(4):
        for n in range(4):
            dots[m, n, 0] = dots[m, n, 1] = 0
    for first in range(0, size, HELD_WORDS):
        if size > HELD_WORDS:
            hold(work, lines_at + first, words, size - first, held)
        for k in range(0, len(held), 2):
            for n in range(4):
                word = cells_at + first + group * words + part + (8 * n * words + 4 * k)
                b = work[index(word)], work[index(word + 4)]
                for m in range(0, 4, 2):
                    a = held[k, m], held[k, m + 1], held[k + 1, m], held[k + 1, m + 1]
                    c = dots[m, n, 0], dots[m, n, 1], dots[m + 1, n, 0], dots[m + 1, n, 1]
                    c = multiply_tiles((*a, *b, *c))
                    dots[m, n, 0], dots[m, n, 1], dots[m + 1, n, 0], dots[m + 1, n, 1] = c
    for m in range(4):
        for e in range(2):
            # Doubled, a dot product's level is its high byte.
            (low,) = clip_pair((dots[m, 1, e], dots[m, 0, e]))
            (high,) = clip_pair((dots[m, 3, e], dots[m, 2, e]))
            (levels,) = high_bytes((2 * low, 2 * high))
            memory[index(at + _unclashing(part, 8 * m + group) + e * WARP)] = levels
    cuda.syncwarp(EVERY_LANE)


@step
def take_levels(memory: Array, at: int, levels: Array) -> None:
    """Read this lane's line of the tile. Byte n of `levels[c]` is cell 8n + c."""
    for word in range(LINE_WORDS):
        levels[word] = memory[
            index(at + _unclashing(word // 2, cuda.threadIdx.x) + word % 2 * WARP)
        ]
    cuda.syncwarp(EVERY_LANE)


@step
def _unclashing(pair: int, line: int) -> int:
    """Where two words of levels wait, such that lanes always use different banks of memory."""
    return int32(2 * pair * WARP + (line ^ pair << 3))
