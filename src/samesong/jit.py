"""How every Numba function is compiled: cached on disk, and free of the interpreter lock."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a callee anew for each constant argument that is not `runtime(constant)`.
runtime = cast(Callable[[int], int], numba.int64)

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    explained = False

    def on_start(self, compiling: Any) -> None:
        module = compiling.data["dispatcher"].py_func.__module__ or ""  # anyone's function
        if module.startswith("samesong.") and not self.explained:
            self.explained = True
            logging.getLogger("samesong").info(
                "Compiling this step for your processor. That is needed only once."
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@cache
def _digest(folder: Path) -> str:
    """Of the subpackage that holds `folder`, and of all else that its machine code depends on."""
    here = Path(__file__)
    subpackage = next((above for above in folder.parents if above.parent == here.parent), folder)
    sources = [path.read_bytes() for path in (here, *sorted(subpackage.rglob("*.py")))]
    machine = f"{numba.__version__} {binding.get_host_cpu_name()}".encode()
    return hashlib.sha256(b"".join([machine, *sources])).hexdigest()[:12]


def cached(compiler: Callable[..., Any], function: Function, **options: object) -> Function:
    """Compile on first use. Numba caches beside the source or else in the user's cache folder.

    By itself it would keep a kernel after an upgrade had changed a callee or a constant in another
    file, and two kinds of processor that share a disk could overwrite each other's code. It names
    the files after the function, so the name is given a digest.
    """
    function.__qualname__ += "_" + _digest(Path(function.__code__.co_filename).parent)
    try:
        compiled = compiler(function, cache=True, **options)
    except RuntimeError:  # neither place is writable
        return cast(Function, compiler(function, **options))
    compiled._cache._guard_against_spurious_io_errors = partial(_dispensable, compiled._cache)
    return cast(Function, compiled)


@contextmanager
def _dispensable(files: Any) -> Iterator[None]:
    """Around Numba's loads and saves: a full disk or a file cut short only costs a compilation."""
    try:
        yield
    except (OSError, EOFError, UnpicklingError):
        with suppress(OSError):
            files.flush()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return cached(numba.njit, function, **_OPTIONS)


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, so kernels call it cheaply."""
    return cached(numba.njit, function, **_OPTIONS, _nrt=False)


def summing_kernel(function: Function) -> Function:
    """A lean kernel that may add floats in any order, and so with vectors."""
    return cached(numba.njit, function, **_OPTIONS, _nrt=False, fastmath={"reassoc", "contract"})


def step(function: Function) -> Function:
    """Compile a function that allocates nothing and is inlined into the kernels that call it."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(function, **_OPTIONS, **options))
