"""Copying bytes. Numba's slice assignment allocates, and a loop is slow on a packet's few."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def copy_bytes(_: Any, target: Any, source: Any) -> Any:
    """Copy to the start of `target` as much of `source` as fits."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pairs = zip(signature.args, arguments, strict=True)
        to, of = (context.make_array(kind)(context, builder, array) for kind, array in pairs)
        count = builder.select(builder.icmp_signed("<", to.nitems, of.nitems), to.nitems, of.nitems)
        cgutils.raw_memmove(builder, to.data, of.data, count, 1)

    are_bytes = all(one.layout == "C" and one.dtype == types.uint8 for one in (target, source))
    return (types.void(target, source), build) if are_bytes else None
