"""Whether to use an NVIDIA GPU. Nothing of CUDA is imported until the answer may be yes."""

import logging
import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from samesong import extras
from samesong.alignment import cpu
from samesong.alignment.sequences import Sequences
from samesong.alignment.settings import Graded
from samesong.compute import Compute
from samesong.errors import UnavailableError

if TYPE_CHECKING:
    from samesong.alignment.gpu.launch import Gpu

OLDEST = 8  # compute capability: Ampere brought the tensor instruction that makes the levels

# Rough costs in seconds, which decide only where work runs.
START_SECONDS = 2.0  # to import CUDA, open the GPU and load the compiled kernels
CALL_SECONDS = 3e-3
CORE_CELL_SECONDS = 4e-10
LONE_CELL_SECONDS = 4e-9  # a GPU is fast by running many jobs at once: one alone is slow


class Finder:
    """Starts the GPU at most once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._found: Gpu | UnavailableError | None = None
        self._forgone = 0.0  # seconds that a running GPU would have saved so far

    def choose(self, compute: Compute, cells: int, largest: int) -> "Gpu | None":
        """The GPU for jobs of so many `cells` in all and in the `largest`, or None for the CPU.

        Many small calls count as one large one: `auto` starts a GPU once it would have paid off.
        """
        if compute.device == "cpu":
            return None
        if compute.device == "auto":
            saving = cells * CORE_CELL_SECONDS / compute.cores
            saving -= CALL_SECONDS + largest * LONE_CELL_SECONDS
            self._forgone += max(saving, 0)
            if saving <= 0 or (self._found is None and self._forgone < START_SECONDS):
                return None
        with self._lock:
            if self._found is None:
                try:
                    self._found = _start()
                except UnavailableError as error:
                    self._found = error
                    if compute.device == "auto" and find_spec("numba_cuda"):
                        logging.getLogger("samesong").info("Aligning on the CPU: %s", error)
        if not isinstance(self._found, UnavailableError):
            return self._found
        if compute.device == "cuda":
            raise UnavailableError(*self._found.args) from self._found.__cause__
        return None


def _start() -> "Gpu":
    """A GPU that has been seen to agree with the CPU."""
    if not find_spec("numba_cuda"):  # Numba has an older CUDA target under the same name
        extras.require("numba_cuda", extra="cuda")
    try:
        from samesong.alignment.gpu.launch import Gpu
        from samesong.alignment.gpu.toolkit import cuda

        major, minor = cuda.get_current_device().compute_capability
        if major < OLDEST:
            raise RuntimeError(
                f"it has compute capability {major}.{minor}, not {OLDEST}.0 or later"
            )
        gpu = Gpu()
        sample = Sequences.pack(np.random.default_rng(0).random((2, 32, 36)), Graded(floor=0))
        trial = sample, np.array([[0, 1, 5]]), False
        if not np.array_equal(gpu.score_block(*trial), cpu.score_block(*trial)):
            raise RuntimeError("it gave a wrong score")
    except Exception as error:  # drivers, libraries and compilers share no type of error
        cause = " ".join(str(error).split()).partition(". ")[0]
        raise UnavailableError(f"no usable NVIDIA GPU: {cause}") from error
    return gpu


finder = Finder()
