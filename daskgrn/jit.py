"""The decorators that every numba function goes through."""

from collections.abc import Callable
from typing import Any

import numba

# nogil lets Dask's threads run kernels side by side; parallel=True can abort under them.
# NumPy's error model drops the zero-division checks that would stop loops from vectorising.
_SETTINGS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls, and cache it on disk where that is possible."""
    try:
        return numba.njit(cache=True, **_SETTINGS)(function)
    except RuntimeError:  # neither the package nor the home folder is writable
        return numba.njit(**_SETTINGS)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that kernels call; it is cached as a part of them."""
    return numba.njit(no_cfunc_wrapper=True, **_SETTINGS)(function)


def scalar_helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that only reads and writes single elements, and so need not count references.

    numba otherwise does that with atomic instructions on each call, which outweigh a short body.
    """
    return numba.njit(no_cfunc_wrapper=True, _nrt=False, **_SETTINGS)(function)
