"""Array types, and the decorator for compiled loops."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

at = np.uint32
"""In a kernel, `x[at(i)]` tells the compiler that `i` is not negative, which spares a test at every access."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a hot loop once per installation, and let threads run it side by side.

    A kernel cannot allocate: without numba's runtime it counts no references, which halves the time of its loops.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=False)(function)
    # Where neither the installation nor the home folder can be written, each process compiles for itself.
    with suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """Compile a part of a hot loop into the kernels that call it."""
    return cast(_Function, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


def digest(*arrays: NDArray[Any]) -> str:
    """A name for the contents of arrays."""
    hashed = hashlib.sha256()
    for array in arrays:
        hashed.update(f"{array.dtype}{array.shape}".encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """The generator of one purpose, which no other draw can shift."""
    return np.random.default_rng([seed, int.from_bytes(hashlib.sha256(purpose.encode()).digest()[:8])])


def sum_by(groups: Ints, values: Floats, count: int) -> Floats:
    """The total of `values` in each of `count` groups."""
    return np.bincount(groups, values, count).astype(np.float64, copy=False)


def ratio(top: Floats, bottom: Floats, otherwise: float) -> Floats:
    """`top / bottom`, and `otherwise` where the bottom is not positive."""
    positive = bottom > 0
    return np.where(positive, top / np.where(positive, bottom, 1.0), otherwise)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """The runs start, start + 1, ... of the given lengths, end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    result: Ints = np.repeat(starts - (ends - lengths), lengths) + np.arange(lengths.sum())
    return result


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
