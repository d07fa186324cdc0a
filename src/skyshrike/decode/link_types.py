"""Where a frame starts, by its number in the LINKTYPE registry."""

from skyshrike.decode.records import LINK_TYPE, Layer
from skyshrike.kernels.jit import inline


@inline
def first_layer(link_type: int) -> int:
    if link_type == 1:
        return Layer.ETHERNET
    if link_type == 127:
        return Layer.RADIOTAP
    if link_type == 105:
        return Layer.WIFI
    if link_type == 192:
        return Layer.PPI
    if link_type == 119 or link_type == 163:
        return Layer.PRISM
    if link_type == 101 or link_type == 12 or link_type == 14 or 228 <= link_type <= 229:
        return Layer.IP
    if link_type == 253:  # netlink shares captures with the links above
        return Layer.OTHER_PROTOCOL
    return LINK_TYPE + link_type
