"""How every Numba function is compiled: cached on disk, and free of the interpreter lock."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls.

    Numba caches beside the source or, for a read-only install, in the user's cache folder.
    """
    try:
        return cast(Function, numba.njit(function, cache=True, **_OPTIONS))
    except RuntimeError:  # neither place is writable
        return cast(Function, numba.njit(function, **_OPTIONS))


def step(function: Function) -> Function:
    """Compile a function that only kernels call. It may not allocate, so it counts no references.

    Numba does not notice an edit to a step in another file than the cached kernel's: touch that.
    """
    return cast(Function, numba.njit(function, no_cpython_wrapper=True, _nrt=False, **_OPTIONS))
