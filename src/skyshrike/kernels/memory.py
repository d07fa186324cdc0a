"""Whole-record operations that Numba would otherwise do a byte at a time, or not at all."""

import mmap
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from skyshrike.kernels.jit import Record

CACHE_LINE_BYTES = 64
HUGE_BYTES = 4 << 20  # larger tables ask for huge pages, as NumPy's own arrays do
HUGE_PAGE_BYTES = 2 << 20
SMALL_START_BYTES = 64 << 10  # in small pages, so that a table with few rows clears no huge one
_WORD = ir.IntType(64)
_FLAG = ir.IntType(32)


def record_type(**fields: Any) -> np.dtype:
    """An aligned structured type with the fields in the order given."""
    return np.dtype(list(fields.items()), align=True)


def new_record(dtype: np.dtype) -> Record:
    """A zeroed record that kernels change in place."""
    return np.zeros(1, dtype)[0]


def new_table(rows: int, dtype: np.dtype) -> np.ndarray:
    """Zeroed records that start on a cache line. Pages cost nothing until they are used."""
    # Not np.zeros: in a second scan it would reuse the first one's heap, and clear all of it.
    size = max(rows * dtype.itemsize, 1)
    if size < HUGE_BYTES or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.ndarray(rows, dtype, mmap.mmap(-1, size, access=mmap.ACCESS_COPY))
    pages = mmap.mmap(-1, size + HUGE_PAGE_BYTES, access=mmap.ACCESS_COPY)
    start = -(np.frombuffer(pages, np.uint8).ctypes.data + SMALL_START_BYTES) % HUGE_PAGE_BYTES
    with suppress(OSError):
        pages.madvise(mmap.MADV_HUGEPAGE, start + SMALL_START_BYTES, size - SMALL_START_BYTES)
    return np.ndarray(rows, dtype, pages, start)


@intrinsic
def clear(_: Any, record: Any) -> Any:
    """Set every field of `record` to zero."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, arguments[0], _WORD(record.size), 0)

    return types.void(record), build


@intrinsic
def copy(_: Any, target: Any, source: Any) -> Any:
    """Copy every field of `source` to `target`, a record of the same type."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        cgutils.raw_memmove(builder, *arguments, _WORD(source.size), 1)

    return (types.void(target, source), build) if target == source else None


def _prefetcher(lines: int) -> Callable[[Record], None]:
    @intrinsic
    def fetch_lines(_: Any, record: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            start = builder.bitcast(arguments[0], cgutils.voidptr_t)
            shape = ir.FunctionType(ir.VoidType(), [start.type, _FLAG, _FLAG, _FLAG])
            fetch = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
            for_writing, keep_close, data = _FLAG(1), _FLAG(3), _FLAG(1)
            for at in range(0, record.size, CACHE_LINE_BYTES)[:lines]:
                line = builder.gep(start, [_WORD(at)])
                builder.call(fetch, [line, for_writing, keep_close, data])

        return types.void(record), build

    return fetch_lines


# They start fetching a record, or only its busy front, so that waits for memory overlap.
prefetch_whole = _prefetcher(sys.maxsize)
prefetch = _prefetcher(2)
