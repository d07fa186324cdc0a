"""Linux cooked headers (LINKTYPE_LINUX_SLL and SLL2), as `tcpdump -i any` writes them."""

from skyshrike.decode.ethernet import layer_of
from skyshrike.decode.records import Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_mac, read_u8, read_u16_be

# Offsets of the protocol, the kind of device, the address length and the address; header bytes.
VERSION_1 = 14, 2, 5, 6, 16
VERSION_2 = 0, 8, 11, 12, 20

RADIOTAP_DEVICE = 803
NETLINK_DEVICE = 824


@step
def decode_cooked(frame: Bytes, layer: Layer, packet: Record) -> Next:
    layout = VERSION_1 if layer == Layer.COOKED else VERSION_2
    protocol_at, device_at, address_length_at, address_at, header_bytes = layout
    if header_bytes > len(frame):
        return Layer.CUT_SHORT, 0
    device = read_u16_be(frame, device_at)
    if device == RADIOTAP_DEVICE:
        return Layer.RADIOTAP, header_bytes
    if device == NETLINK_DEVICE:
        return Layer.OTHER_PROTOCOL, header_bytes
    if read_u8(frame, address_length_at) == 6:
        packet.source_mac = read_mac(frame, address_at)
    return layer_of(read_u16_be(frame, protocol_at)), header_bytes
