"""Tunnels: GRE (RFC 2784, 2890) with PPTP and ERSPAN, VXLAN (RFC 7348), Geneve (RFC 8926) and
GTP-U (3GPP TS 29.281). What only looks like one by its port is an ordinary payload."""

from skyshrike.decode.ethernet import layer_of
from skyshrike.decode.records import Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_be

GRE_CHECKSUM = 0x8000
GRE_KEY = 0x2000
GRE_SEQUENCE = 0x1000
GRE_ACKNOWLEDGEMENT = 0x0080
GRE_PPTP = 0x0001  # a version, and the only one with acknowledgements
ERSPAN_2 = 0x88BE
ERSPAN_3 = 0x22EB
ERSPAN_3_BYTES = 12
ERSPAN_HAS_SUBHEADER = 0x01  # in its last byte

HEADER_BYTES = 8  # of VXLAN, Geneve, GTP-U, ERSPAN II and a subheader alike
RESERVED_AT = 7  # zero in VXLAN and Geneve
VXLAN_FLAGS = 0x08
VXLAN_HAS_POLICY = 0x80
GTP_VERSION_1 = 0x30
GTP_DATA = 0xFF
GTP_HAS_OPTIONS = 0x07
GTP_HAS_EXTENSION = 0x04


@step
def decode_gre(frame: Bytes, at: int, _packet: Record) -> Next:
    if at + 4 > len(frame):
        return Layer.CUT_SHORT, at
    flags, carried = read_u16_be(frame, at), read_u16_be(frame, at + 2)
    at += 4
    for option in (GRE_CHECKSUM, GRE_KEY, GRE_SEQUENCE, GRE_ACKNOWLEDGEMENT * (flags & GRE_PPTP)):
        at += 4 if flags & option else 0
    if carried == ERSPAN_2:  # type I has neither a sequence number nor a header
        return Layer.ETHERNET, at + (HEADER_BYTES if flags & GRE_SEQUENCE else 0)
    if carried == ERSPAN_3:
        at += ERSPAN_3_BYTES
        has_more = at <= len(frame) and read_u8(frame, at - 1) & ERSPAN_HAS_SUBHEADER != 0
        return Layer.ETHERNET, at + HEADER_BYTES * has_more
    return layer_of(carried), at


@step
def decode_vxlan(frame: Bytes, at: int, _packet: Record) -> Next:
    if _ends_in_zero(frame, at) and read_u8(frame, at) & ~VXLAN_HAS_POLICY == VXLAN_FLAGS:
        return Layer.ETHERNET, at + HEADER_BYTES
    return Layer.PAYLOAD, at


@step
def decode_geneve(frame: Bytes, at: int, _packet: Record) -> Next:
    """It starts with a version of 0 in two bits, and its words of options in six."""
    if _ends_in_zero(frame, at) and read_u8(frame, at) >> 6 == 0:
        return layer_of(read_u16_be(frame, at + 2)), at + HEADER_BYTES + 4 * read_u8(frame, at)
    return Layer.PAYLOAD, at


@step
def _ends_in_zero(frame: Bytes, at: int) -> bool:
    return at + HEADER_BYTES <= len(frame) and read_u8(frame, at + RESERVED_AT) == 0


@step
def decode_gtp(frame: Bytes, at: int, _packet: Record) -> Next:
    inner = at + HEADER_BYTES
    flags = read_u8(frame, at) if inner <= len(frame) else 0
    if flags & 0xF0 != GTP_VERSION_1 or read_u8(frame, at + 1) != GTP_DATA:
        return Layer.PAYLOAD, at
    inner += 4 if flags & GTP_HAS_OPTIONS else 0
    # The last byte of each header names the extension after it; the first gives its length.
    while flags & GTP_HAS_EXTENSION and inner < len(frame) and read_u8(frame, inner - 1):
        inner += 4 * max(read_u8(frame, inner), 1)
    return Layer.IP, inner
