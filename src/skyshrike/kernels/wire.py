"""Reading integers out of bytes. Each reader is one machine load and gives an int64.

Callers check lengths first. With NUMBA_BOUNDSCHECK=1 a reader checks too.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from skyshrike.kernels.jit import inline, step

Bytes: TypeAlias = NDArray[np.uint8]


def _reader(size: int, byte_order: str) -> Callable[[Bytes, int], int]:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data, at = (
            context.make_array(signature.args[0])(context, builder, arguments[0]),
            arguments[1],
        )
        if context.enable_boundscheck:
            for end in (at, builder.add(at, at.type(size - 1))):
                cgutils.do_boundscheck(context, builder, end, data.nitems)
        word = ir.IntType(8 * size)
        address = builder.bitcast(builder.gep(data.data, [at]), word.as_pointer())
        value = builder.load(address, align=1)
        if size > 1 and byte_order != sys.byteorder:
            value = builder.bswap(value)
        return builder.zext(value, at.type) if size < 8 else value

    @intrinsic
    def read(_: Any, data: Any, at: Any) -> Any:
        return (types.int64(data, types.int64), build) if data.layout == "C" else None

    return read


read_u8 = _reader(1, "big")
read_u16_be = _reader(2, "big")
read_u32_be = _reader(4, "big")
read_i64_be = _reader(8, "big")
read_u16_le = _reader(2, "little")
read_u32_le = _reader(4, "little")
read_i64_le = _reader(8, "little")


@inline
def read_mac(data: Bytes, at: int) -> int:
    return read_u16_be(data, at) << 32 | read_u32_be(data, at + 2)


@inline
def read_u32(data: Bytes, at: int, big_endian: bool) -> int:
    return read_u32_be(data, at) if big_endian else read_u32_le(data, at)


def word(text: bytes) -> int:
    """What `read_u32_be` gives where these four bytes stand."""
    return int.from_bytes(text)


def pattern(text: bytes) -> Bytes:
    return np.frombuffer(text, np.uint8)


@step
def find(data: Bytes, wanted: Bytes) -> int:
    """Where `wanted` first stands in `data`, or -1."""
    for at in range(len(data) - len(wanted) + 1):
        matched = 0
        while matched < len(wanted) and data[at + matched] == wanted[matched]:
            matched += 1
        if matched == len(wanted):
            return at
    return -1
