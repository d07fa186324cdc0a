"""Ethernet (IEEE 802.3), its VLAN tags (802.1Q) and LLC/SNAP headers (RFC 1042)."""

from skyshrike.decode.records import ETHER_TYPE, Layer, Next
from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.wire import Bytes, read_mac, read_u16_be, read_u32_be

SOURCE_AT = 6
TYPE_AT = 12
HEADER_BYTES = 14
MAX_LENGTH = 1500  # a smaller type is a length, and an LLC header follows

TAG_BYTES = 4
SNAP = 0xAAAA0300
SNAP_TYPE_AT = 6
SNAP_BYTES = 8


@inline
def layer_of(ether_type: int) -> int:
    if ether_type == 0x0800 or ether_type == 0x86DD:
        return Layer.IP
    if ether_type == 0x6558:
        return Layer.ETHERNET
    return Layer.LLC if ether_type <= MAX_LENGTH else ETHER_TYPE + ether_type


@inline
def decode_ethernet(frame: Bytes, at: int, packet: Record) -> Next:
    if at + HEADER_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    packet.target_mac = read_mac(frame, at)
    packet.source_mac = read_mac(frame, at + SOURCE_AT)
    return layer_of(read_u16_be(frame, at + TYPE_AT)), at + HEADER_BYTES


@inline
def decode_vlan(frame: Bytes, at: int, packet: Record) -> Next:
    if at + TAG_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    packet.vlan = read_u16_be(frame, at) & 0xFFF
    return layer_of(read_u16_be(frame, at + 2)), at + TAG_BYTES


@inline
def has_snap(frame: Bytes, at: int) -> bool:
    return at + SNAP_BYTES <= len(frame) and read_u32_be(frame, at) == SNAP


@inline
def decode_llc(frame: Bytes, at: int) -> Next:
    if not has_snap(frame, at):
        return Layer.OTHER_PROTOCOL, at
    return layer_of(read_u16_be(frame, at + SNAP_TYPE_AT)), at + SNAP_BYTES
