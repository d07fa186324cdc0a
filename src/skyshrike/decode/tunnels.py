"""Tunnels: GRE (RFC 2784, 2890) with PPTP and ERSPAN, VXLAN (RFC 7348), Geneve (RFC 8926) and
GTP-U (3GPP TS 29.281). What only looks like one by its port is an ordinary payload."""

from skyshrike.decode.ethernet import layer_of
from skyshrike.decode.records import Layer, Next
from skyshrike.kernels.jit import inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_be

GRE_CHECKSUM = 0x8000
GRE_KEY = 0x2000
GRE_SEQUENCE = 0x1000
GRE_ACKNOWLEDGEMENT = 0x0080
GRE_PPP = 0x880B
ERSPAN_2 = 0x88BE
ERSPAN_3 = 0x22EB

HEADER_BYTES = 8  # of VXLAN, Geneve and GTP-U alike
RESERVED_AT = 7  # zero in VXLAN and Geneve
VXLAN_FLAGS = 0x08
VXLAN_HAS_POLICY = 0x80
GTP_VERSION_1 = 0x30
GTP_DATA = 0xFF
GTP_HAS_OPTIONS = 0x07
GTP_HAS_EXTENSION = 0x04


@inline
def tunnel_on(udp_port: int) -> Layer:
    if udp_port == 4789 or udp_port == 8472:  # the second is Linux's default
        return Layer.VXLAN
    if udp_port == 6081:
        return Layer.GENEVE
    return Layer.GTP if udp_port == 2152 else Layer.PAYLOAD


@step
def decode_gre(frame: Bytes, at: int) -> Next:
    if at + 4 > len(frame):
        return Layer.CUT_SHORT, at
    flags, carried = read_u16_be(frame, at), read_u16_be(frame, at + 2)
    at += 4
    for option in (GRE_CHECKSUM, GRE_KEY, GRE_SEQUENCE, GRE_ACKNOWLEDGEMENT):
        at += 4 if flags & option else 0
    if carried == ERSPAN_2:  # type I has neither a sequence number nor a header
        return Layer.ETHERNET, at + (8 if flags & GRE_SEQUENCE else 0)
    if carried == ERSPAN_3:
        return Layer.ETHERNET, at + 12
    return (Layer.PPP if carried == GRE_PPP else layer_of(carried)), at


@step
def decode_udp_tunnel(frame: Bytes, at: int, tunnel: Layer) -> Next:
    inner = at + HEADER_BYTES
    if inner > len(frame):
        return Layer.PAYLOAD, at
    flags, ends_in_zero = read_u8(frame, at), read_u8(frame, at + RESERVED_AT) == 0
    if tunnel == Layer.VXLAN and flags & ~VXLAN_HAS_POLICY == VXLAN_FLAGS and ends_in_zero:
        return Layer.ETHERNET, inner
    if tunnel == Layer.GENEVE and flags >> 6 == 0 and ends_in_zero:
        return layer_of(read_u16_be(frame, at + 2)), inner + 4 * flags
    if tunnel == Layer.GTP and flags & 0xF0 == GTP_VERSION_1 and read_u8(frame, at + 1) == GTP_DATA:
        inner += 4 if flags & GTP_HAS_OPTIONS else 0
        # The last byte of each header names the extension after it; the first gives its length.
        while flags & GTP_HAS_EXTENSION and inner < len(frame) and read_u8(frame, inner - 1):
            inner += 4 * max(read_u8(frame, inner), 1)
        return Layer.IP, inner
    return Layer.PAYLOAD, at
