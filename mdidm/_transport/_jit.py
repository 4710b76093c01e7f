"""Numba set-up, and the few machine operations that the kernels need."""

import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_Function = TypeVar("_Function", bound=Callable[..., Any])

#: A raw address inside a kernel. Indexing it skips Numba's test for negative indices, which
#: would keep the loops from vectorising.
Pointer: TypeAlias = Any

# The kernels allocate nothing, so they need no reference counts (`_nrt`).
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Numba notices a change only in a kernel's own file, so its name on disk covers those it calls.
_CALLED = "_jit", "_lanes", "_simplex", "_lane_simplex", "_kernels"
_SOURCES = zlib.crc32(b"".join(Path(__file__).with_stem(name).read_bytes() for name in _CALLED))


class _Kernel:
    """A compiled function for Python to call, which does without its disk cache if that fails."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.uncached = numba.njit(**_OPTIONS)(function)
        try:
            self.dispatcher = numba.njit(cache=True, **_OPTIONS)(function)
        except RuntimeError:  # no folder is writable
            self.dispatcher = self.uncached

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.dispatcher(*arguments)
        except OSError:  # from the cache, before the kernel ran
            if not self.dispatcher.signatures:  # a failure to save leaves the code in memory
                self.dispatcher = self.uncached
            return self.dispatcher(*arguments)


def kernel(function: _Function) -> _Function:
    """Compile on first use, and keep the machine code on disk where that is possible."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    return cast(_Function, _Kernel(function))


def inlined(function: _Function) -> _Function:
    """Mark a part of a kernel, which is compiled into its caller."""
    jit = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(_Function, jit(function))


def called(function: _Function) -> _Function:
    """Mark a large part of a kernel. Compiling it once, not into each call, saves seconds."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def pasted(function: _Function) -> _Function:
    """Mark a part that calls others. Compiling it alone would optimise those once more."""
    return cast(_Function, numba.njit(inline="always", **_OPTIONS)(function))


def _address(_context: Any, array: Any, offset: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        return builder.gep(data, [arguments[1]])

    return types.CPointer(array.dtype)(array, types.int64), emit


def _lowest_bit(_context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))

    return types.int64(types.int64), emit


#: address(array, offset): a pointer to that element of a C-contiguous array.
address: Callable[[Any, int], Pointer] = intrinsic(_address)
#: lowest_bit(word): the position of the lowest set bit of a non-zero word.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)


def cache_folder(compiled: Any) -> str | None:
    """Return where a kernel's machine code is kept, if anywhere."""
    return cast(str | None, compiled.dispatcher.stats.cache_path)


def is_ready(compiled: Any) -> bool:
    """Return whether a kernel's machine code is in memory, or on disk under its present name."""
    folder = cache_folder(compiled)
    dispatcher = compiled.dispatcher
    if dispatcher.signatures or folder is None:
        return bool(dispatcher.signatures)
    python = f"py{sys.version_info.major}{sys.version_info.minor}"
    return any(Path(folder).glob(f"*{dispatcher.py_func.__qualname__}-*.{python}*.nbc"))
