"""Where a frame starts, by its number in the LINKTYPE registry."""

from skyshrike.capture.frames import TELEMETRY_LINK
from skyshrike.decode.records import Layer
from skyshrike.kernels.jit import inline


@inline
def first_layer(link_type: int) -> Layer:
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
    if link_type == 113:
        return Layer.COOKED
    if link_type == 276:
        return Layer.COOKED_2
    if link_type == 0 or link_type == 108:
        return Layer.LOOPBACK
    if link_type == 9 or link_type == 50:
        return Layer.PPP
    if link_type == 101 or link_type == 12 or link_type == 14 or 228 <= link_type <= 229:
        return Layer.IP
    if link_type == TELEMETRY_LINK:
        return Layer.TELEMETRY
    if link_type == 251:
        return Layer.BLUETOOTH
    if link_type == 256:
        return Layer.BLUETOOTH_PSEUDO_HEADER
    if link_type == 272:
        return Layer.BLUETOOTH_NORDIC
    if link_type == 253:  # netlink shares captures with the links above
        return Layer.OTHER_PROTOCOL
    return Layer.UNSUPPORTED_LINK
