"""IPv4 (RFC 791), and IPv6 with its extension headers (RFC 8200).

A header inside a tunnel replaces the outer one, so a packet belongs to its innermost flow.
"""

from skyshrike.decode.addresses import IPV4_MARK
from skyshrike.decode.records import IP_PROTOCOL, TCP, UDP, Fragment, Kind, Layer, Next
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.wire import Bytes, read_i64_be, read_u8, read_u16_be, read_u32_be

V4_LENGTH_AT = 2
V4_ID_AT = 4
V4_FRAGMENT_AT = 6
V4_TTL_AT = 8
V4_PROTOCOL_AT = 9
V4_SOURCE_AT = 12
V4_TARGET_AT = 16
V4_BYTES = 20
V4_MORE_FRAGMENTS = 0x2000
V4_OFFSET = 0x1FFF

V6_LENGTH_AT = 4
V6_NEXT_AT = 6
V6_TTL_AT = 7
V6_SOURCE_AT = 8
V6_TARGET_AT = 24
V6_BYTES = 40
V6_MORE_FRAGMENTS = 0x0001
V6_OFFSET = 0xFFF8
EXTENSION_BYTES = 8

HOP_BY_HOP = 0
IPV4_IN_IP = 4
IPV6_IN_IP = 41
ROUTING = 43
FRAGMENT = 44
AUTHENTICATION = 51
NOTHING = 59
DESTINATION_OPTIONS = 60


@inline
def decode_ip(frame: Bytes, at: int, wire_end: int, packet: Record) -> Next:
    if at + V4_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    version = read_u8(frame, at) >> 4
    if version == 4:
        return _decode_v4(frame, at, wire_end, packet)
    if version == 6:
        return _decode_v6(frame, at, wire_end, packet)
    return Layer.BAD_IP_HEADER, at


@inline
def _decode_v4(frame: Bytes, at: int, wire_end: int, packet: Record) -> Next:
    header_bytes = 4 * (read_u8(frame, at) & 0xF)
    length = read_u16_be(frame, at + V4_LENGTH_AT) or wire_end - at  # 0 when offloaded
    if header_bytes < V4_BYTES or length < header_bytes:
        return Layer.BAD_IP_HEADER, at
    _begin(packet, length, header_bytes, wire_end - at)
    packet.source_high = packet.target_high = 0
    packet.source_low = IPV4_MARK | read_u32_be(frame, at + V4_SOURCE_AT)
    packet.target_low = IPV4_MARK | read_u32_be(frame, at + V4_TARGET_AT)
    packet.ttl = read_u8(frame, at + V4_TTL_AT)
    packet.protocol = read_u8(frame, at + V4_PROTOCOL_AT)
    number = read_u16_be(frame, at + V4_ID_AT)
    packet.identity ^= number

    position = read_u16_be(frame, at + V4_FRAGMENT_AT)
    if position & (V4_MORE_FRAGMENTS | V4_OFFSET):
        _note_fragment(packet, number << 8 | packet.protocol, position & V4_OFFSET)
    return _carried(packet), at + header_bytes


@step
def _decode_v6(frame: Bytes, at: int, wire_end: int, packet: Record) -> Next:
    if at + V6_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    protocol = read_u8(frame, at + V6_NEXT_AT)
    length = V6_BYTES + read_u16_be(frame, at + V6_LENGTH_AT)
    if length == V6_BYTES and protocol != NOTHING:  # a jumbogram, or offloaded
        length = max(wire_end - at, V6_BYTES)
    _begin(packet, length, V6_BYTES, wire_end - at)
    packet.source_high = read_i64_be(frame, at + V6_SOURCE_AT)
    packet.source_low = read_i64_be(frame, at + V6_SOURCE_AT + 8)
    packet.target_high = read_i64_be(frame, at + V6_TARGET_AT)
    packet.target_low = read_i64_be(frame, at + V6_TARGET_AT + 8)
    packet.ttl = read_u8(frame, at + V6_TTL_AT)

    at += V6_BYTES
    while _is_extension(protocol) and packet.fragment != Fragment.LATER:
        if at + EXTENSION_BYTES > len(frame):
            packet.protocol = protocol
            return Layer.CUT_SHORT, at
        size = EXTENSION_BYTES
        if protocol != FRAGMENT:
            size += read_u8(frame, at + 1) * (4 if protocol == AUTHENTICATION else 8)
        elif read_u16_be(frame, at + 2) & (V6_MORE_FRAGMENTS | V6_OFFSET):
            offset = read_u16_be(frame, at + 2) & V6_OFFSET
            _note_fragment(packet, read_u32_be(frame, at + 4), offset)
        protocol = read_u8(frame, at)
        at += size
        take_header(packet, size)
    packet.protocol = protocol
    return _carried(packet), at


@inline
def take_header(packet: Record, header_bytes: int) -> None:
    packet.payload_bytes = max(packet.payload_bytes - header_bytes, 0)


@inline
def _begin(packet: Record, length: int, header_bytes: int, on_wire: int) -> None:
    if packet.fragment == Fragment.FIRST:  # the tunnel's later fragments bring the rest
        packet.split_tunnel = True
        length = max(min(length, on_wire), header_bytes)
    packet.kind = Kind.IP
    packet.ip_bytes = length
    packet.payload_bytes = length - header_bytes
    packet.source_port = packet.target_port = 0


@step
def _note_fragment(packet: Record, number: int, offset: int) -> None:
    source = mix(packet.source_high, packet.source_low)
    packet.datagram = mix(mix(mix(source, packet.target_high), packet.target_low), number)
    packet.fragment = Fragment.LATER if offset else Fragment.FIRST
    packet.split_tunnel = False
    packet.identity ^= offset << 16


@inline
def _is_extension(protocol: int) -> bool:
    return (
        protocol == HOP_BY_HOP
        or protocol == ROUTING
        or protocol == FRAGMENT
        or protocol == AUTHENTICATION
        or protocol == DESTINATION_OPTIONS
    )


@inline
def _carried(packet: Record) -> int:
    protocol = widen(packet.protocol)
    if packet.fragment == Fragment.LATER:
        return Layer.DONE
    if protocol == TCP:
        return Layer.TCP
    if protocol == UDP:
        return Layer.UDP
    return Layer.IP if protocol == IPV4_IN_IP or protocol == IPV6_IN_IP else IP_PROTOCOL + protocol
