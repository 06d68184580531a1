"""How every Numba function is compiled: cached on disk, and free of the interpreter lock."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Numba compiles a callee anew for each constant argument that is not `runtime(constant)`.
runtime = cast(Callable[[int], int], numba.int64)

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _FirstCompile(event.Listener):  # type: ignore[misc]
    """Explains the wait, once, when a kernel is not in the cache."""

    explained = False

    def on_start(self, compiling: Any) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("samesong.")
        if ours and not self.explained:
            self.explained = True
            logging.getLogger("samesong").info(
                "Compiling this step for your processor. That is needed only once."
            )

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())


def kernel(function: Function, **options: bool) -> Function:
    """Compile a function that Python calls.

    Numba caches beside the source or, for a read-only install, in the user's cache folder. It does
    not notice an edit to a callee in another file: delete `__pycache__` after one.
    """
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS, **options))
    except RuntimeError:  # neither place is writable
        return cast(Function, numba.njit(function, **_OPTIONS, **options))


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing. It counts no references, so kernels call it cheaply."""
    return kernel(function, _nrt=False)


def step(function: Function) -> Function:
    """Compile a function that allocates nothing and is inlined into the kernels that call it."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "_nrt": False}
    return cast(Function, numba.njit(function, **_OPTIONS, **options))
