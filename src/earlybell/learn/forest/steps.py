"""How the forest's loops are compiled, and their random numbers."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]
# Kernels cast to unsigned where they index, which spares Numba's test for a negative index.
Int = Any
Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing is allocated, and without Numba's runtime passing an array on costs no reference count.
_OPTIONS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, from any number of threads."""
    # Numba's cache watches the kernel's own file alone. The name stands for the steps' files too.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += f"_{zlib.crc32(sources):x}"
    compiled = njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the package's folder nor the user's can be written to
        compiled.enable_caching()
    return cast(Function, compiled)


def step(function: Function) -> Function:
    """Compile a function into the kernels that call it."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, njit(**options, **_OPTIONS)(function))


@step
def draw_below(state: Array, limit: Int) -> Int:
    """A whole number from 0 up to `limit`, by SplitMix64 on the state's one cell."""
    bits = state[0] + np.uint64(0x9E3779B97F4A7C15)
    state[0] = bits
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))
