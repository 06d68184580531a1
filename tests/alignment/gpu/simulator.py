"""Stands in for `samesong.alignment.gpu.toolkit`, and runs the very same kernels as plain Python.

Numba's own simulator has no warp instructions. Here each thread is a greenlet that runs until it
must wait for others, so a missing barrier gives a wrong answer. Memory starts as noise, and an
index out of bounds is an error.
"""

import random
from functools import cache
from itertools import product
from types import SimpleNamespace

import numpy as np
from greenlet import getcurrent, greenlet

WARP = 32
MOST_SHARED_BYTES = 48 * 1024


class CudaError(Exception):
    pass


def uint32(value):
    return int(value) & 0xFFFFFFFF


def int32(value):
    return (int(value) + 0x80000000 & 0xFFFFFFFF) - 0x80000000


def index(value):
    assert value >= 0
    return value


def step(function):
    return function


class Array:
    """Device memory. Elements come out as Python integers, wide as they are in Numba."""

    def __init__(self, values):
        self.values = values
        self._cast = {"uint32": uint32, "int32": int32}.get(values.dtype.name, int)

    def __len__(self):
        return len(self.values)

    def __getitem__(self, at):
        if isinstance(at, slice):
            return Array(self.values[at])
        item, names = self.values.item(index(at)), self.values.dtype.names
        return dict(zip(names, item, strict=True)) if names else item

    def __setitem__(self, at, value):
        self.values[index(at)] = self._cast(value)

    def copy_to_device(self, values, stream):
        self.values[:] = values

    def copy_to_host(self, stream):
        return self.values.copy()


class Registers(dict):
    """A thread's own array. Reading what was never written is a KeyError."""

    def __init__(self, shape, cast):
        self._shape, self._cast = shape, cast

    def __len__(self):
        return self._shape[0]

    def __setitem__(self, at, value):
        super().__setitem__(at, self._cast(value))


def device_array(size, dtype, stream=None):
    noise = np.random.default_rng(size).bytes(size * np.dtype(dtype).itemsize)
    return Array(np.frombuffer(noise, dtype).copy())


def _meet(scope, combine, value=None):
    """Wait for the warp or the block. `combine` maps all their values to all their results."""
    return getcurrent().parent.switch((scope, combine, value))


def _nothing(values):
    return values


def _shuffle(requests):
    return [requests[source][0] for _, source in requests]


def _multiply(lanes):
    words = np.array(lanes, np.int64).astype(np.int32).reshape(8, 4, 10)
    upper, lower, b = (
        np.hstack([words[:, :, first], words[:, :, second]]).view(np.int8).astype(int)
        for first, second in [(0, 2), (1, 3), (4, 5)]
    )
    products = np.concatenate([(rows @ b.T).reshape(8, 4, 2) for rows in (upper, lower)], axis=2)
    return map(tuple, (words[:, :, 6:] + products).reshape(WARP, 4).tolist())


def multiply_tiles(operands):
    return _meet("warp", _multiply, operands)


def clip_pair(operands):
    a, b = (min(max(value, 0), 0xFFFF) for value in operands)
    return (int32(a << 16 | b),)


def high_bytes(operands):
    both = b"".join(uint32(word).to_bytes(4, "little") for word in operands)
    return (int.from_bytes(both[1::2], "little", signed=True),)


def mix_bits(operands):
    mask, a, b = operands
    return (int32(a & mask | b & ~mask),)


def _add(array, at, value):
    array[at] += value


def _and(array, at, value):
    array[at] &= value


def _lane():
    return (cuda.threadIdx.y * cuda.blockDim.x + cuda.threadIdx.x) % WARP


cuda = SimpleNamespace(
    get_current_device=lambda: SimpleNamespace(compute_capability=(9, 0)),
    current_context=lambda: SimpleNamespace(get_memory_info=lambda: SimpleNamespace(free=1 << 30)),
    stream=lambda: SimpleNamespace(synchronize=lambda: None),
    device_array=device_array,
    to_device=lambda values, stream: Array(values.copy()),
    local=SimpleNamespace(array=Registers),
    atomic=SimpleNamespace(add=_add, and_=_and),
    popc=int.bit_count,
    syncthreads=lambda: _meet("block", _nothing),
    syncwarp=lambda mask: _meet("warp", _nothing),
    shfl_xor_sync=lambda mask, value, bits: _meet("warp", _shuffle, (value, _lane() ^ bits)),
)


def _dimensions(shape):
    x, y = (*map(int, np.atleast_1d(shape)), 1)[:2]
    return SimpleNamespace(x=x, y=y)


def _indices(size):
    return [SimpleNamespace(x=x, y=y) for y, x in product(range(size.y), range(size.x))]


class kernel:
    def __init__(self, function):
        self._function = function

    def __getitem__(self, shape):
        grid, threads, _, shared_bytes = (*shape, 0)[:4]
        assert shared_bytes <= MOST_SHARED_BYTES

        def launch(*arguments):
            arguments = [tuple(map(int, a)) if isinstance(a, tuple) else a for a in arguments]
            cuda.gridDim, cuda.blockDim = _dimensions(grid), _dimensions(threads)
            for place in _indices(cuda.gridDim):
                cuda.blockIdx = place
                allocate = cache(lambda _, cast: device_array(shared_bytes // 4, cast.__name__))
                cuda.shared = SimpleNamespace(array=allocate)
                _run_block(lambda _: self._function(*arguments))

        return launch


def _run_block(body):
    """Run each warp alone as far as the next barrier of the block, in a changing order."""
    threads = [(greenlet(body), place) for place in _indices(cuda.blockDim)]
    warps = [threads[first : first + WARP] for first in range(0, len(threads), WARP)]
    order = random.Random(0)
    while warps:
        waiting = [warp for warp in order.sample(warps, len(warps)) if _run_warp(warp)]
        assert len(waiting) in (0, len(warps)), "a warp left the others at a barrier"
        warps = waiting


def _run_warp(warp):
    """Whether the warp stopped at a barrier of the block, and not at its end."""
    results = [None] * WARP
    while True:
        stops = []
        for (thread, cuda.threadIdx), result in zip(warp, results, strict=True):
            stops.append(thread.switch(result) or ("end", None, None))
        ((scope, combine),) = {stop[:2] for stop in stops}  # or the lanes have parted ways
        if scope != "warp":
            return scope == "block"
        results = combine([stop[2] for stop in stops])
