"""ARP for IPv4 over Ethernet (RFC 826)."""

from skyshrike.decode.addresses import IPV4_MARK
from skyshrike.decode.records import Kind, Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_mac, read_u16_be, read_u32_be

FORMAT_AT = 2
IPV4_OVER_ETHERNET = 0x08000604
OPERATION_AT = 6
SENDER_MAC_AT = 8
SENDER_AT = 14
TARGET_MAC_AT = 18
TARGET_AT = 24
MESSAGE_BYTES = 28

REQUEST = 1
REPLY = 2


@step
def decode_arp(frame: Bytes, at: int, packet: Record) -> Next:
    if at + MESSAGE_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    in_tunnel = packet.kind == Kind.IP  # it then counts as the tunnel's packet
    if in_tunnel or read_u32_be(frame, at + FORMAT_AT) != IPV4_OVER_ETHERNET:
        return Layer.OTHER_PROTOCOL, at
    packet.kind = Kind.ARP
    packet.source_port = read_u16_be(frame, at + OPERATION_AT)
    packet.detail = read_mac(frame, at + SENDER_MAC_AT)
    packet.source_high = packet.target_high = 0
    packet.source_low = IPV4_MARK | read_u32_be(frame, at + SENDER_AT)
    packet.target_low = IPV4_MARK | read_u32_be(frame, at + TARGET_AT)
    packet.source_mac = packet.source_mac or packet.detail
    packet.target_mac = packet.target_mac or read_mac(frame, at + TARGET_MAC_AT)
    return Layer.DONE, at
