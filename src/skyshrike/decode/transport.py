"""Transports: TCP (RFC 9293), UDP (RFC 768), SCTP (RFC 9260) and ESP (RFC 4303)."""

from skyshrike.decode.ip import take_header
from skyshrike.decode.records import UDP_PORT, Layer, Next
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, widen
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_be, read_u32_be

TCP_SEQUENCE_AT = 4
TCP_ACKNOWLEDGED_AT = 8
TCP_LENGTH_AT = 12
TCP_FLAGS_AT = 13
TCP_WINDOW_AT = 14
TCP_NEEDED_BYTES = 16  # short snap lengths cut the rest
TCP_BYTES = 20

UDP_CHECKSUM_AT = 6
UDP_BYTES = 8
SCTP_CHECKSUM_AT = 8
SCTP_BYTES = 12
ESP_SEQUENCE_AT = 4


@inline
def _read_ports(frame: Bytes, at: int, packet: Record) -> None:
    if at + 4 <= len(frame):
        packet.source_port = read_u16_be(frame, at)
        packet.target_port = read_u16_be(frame, at + 2)


@inline
def decode_tcp(frame: Bytes, at: int, packet: Record) -> Next:
    _read_ports(frame, at, packet)
    if at + TCP_NEEDED_BYTES > len(frame):
        take_header(packet, TCP_BYTES)
        return Layer.CUT_SHORT, at
    packet.sequence = read_u32_be(frame, at + TCP_SEQUENCE_AT)
    packet.identity = mix(packet.identity << 32, read_u32_be(frame, at + TCP_ACKNOWLEDGED_AT))
    packet.flags = read_u8(frame, at + TCP_FLAGS_AT)
    packet.window = read_u16_be(frame, at + TCP_WINDOW_AT)
    header_bytes = 4 * (read_u8(frame, at + TCP_LENGTH_AT) >> 4)
    take_header(packet, max(header_bytes, TCP_BYTES))
    return (Layer.PAYLOAD if header_bytes >= TCP_BYTES else Layer.BAD_TCP_HEADER), at + header_bytes


@inline
def decode_udp(frame: Bytes, at: int, packet: Record) -> Next:
    _read_ports(frame, at, packet)
    take_header(packet, UDP_BYTES)
    if at + UDP_BYTES > len(frame):
        return Layer.CUT_SHORT, at
    packet.identity ^= read_u16_be(frame, at + UDP_CHECKSUM_AT) << 16
    return UDP_PORT + widen(packet.target_port), at + UDP_BYTES


@inline
def decode_sctp(frame: Bytes, at: int, packet: Record) -> Next:
    _read_ports(frame, at, packet)
    take_header(packet, SCTP_BYTES)
    _read_sequence(frame, at + SCTP_CHECKSUM_AT, packet)
    return Layer.DONE, at


@inline
def decode_esp(frame: Bytes, at: int, packet: Record) -> Next:
    _read_sequence(frame, at + ESP_SEQUENCE_AT, packet)
    return Layer.DONE, at


@inline
def _read_sequence(frame: Bytes, at: int, packet: Record) -> None:
    """Keep a word that tells one packet from the next, which IPv6's own header does not."""
    if at + 4 <= len(frame):
        packet.sequence = read_u32_be(frame, at)
