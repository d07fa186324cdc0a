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
WHOLE_ETHERNET = 3  # a protocol


@step
def decode_cooked(frame: Bytes, at: int, packet: Record) -> Next:
    return _decode(frame, at, VERSION_1, packet)


@step
def decode_cooked_2(frame: Bytes, at: int, packet: Record) -> Next:
    return _decode(frame, at, VERSION_2, packet)


@step
def _decode(frame: Bytes, at: int, layout: tuple[int, ...], packet: Record) -> Next:
    protocol_at, device_at, address_length_at, address_at, header_bytes = layout
    end = at + header_bytes
    if end > len(frame):
        return Layer.CUT_SHORT, at
    device, protocol = read_u16_be(frame, at + device_at), read_u16_be(frame, at + protocol_at)
    if device == RADIOTAP_DEVICE:
        return Layer.RADIOTAP, end
    if device == NETLINK_DEVICE:
        return Layer.OTHER_PROTOCOL, end
    if read_u8(frame, at + address_length_at) == 6:
        packet.source_mac = read_mac(frame, at + address_at)
    return (Layer.ETHERNET if protocol == WHOLE_ETHERNET else layer_of(protocol)), end
