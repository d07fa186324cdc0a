"""Folding words into a 64-bit key."""

import secrets
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_GOLDEN_RATIO = 0x9E3779B97F4A7C15


def new_secret() -> int:
    """A start for `mix` that traffic cannot know, and so cannot craft collisions for."""
    return secrets.randbits(63)


@intrinsic
def mix(_: Any, key: Any, value: Any) -> Any:
    """`key` with `value` stirred in: both halves of a 128-bit product, folded together."""

    def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        narrow, wide = ir.IntType(64), ir.IntType(128)
        product = builder.mul(builder.zext(builder.xor(*arguments), wide), wide(_GOLDEN_RATIO))
        high = builder.lshr(product, wide(64))
        return builder.xor(builder.trunc(product, narrow), builder.trunc(high, narrow))

    return types.int64(types.int64, types.int64), build
