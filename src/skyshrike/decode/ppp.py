"""PPP (RFC 1661), bare or behind a PPPoE session header (RFC 2516)."""

from skyshrike.decode.records import Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_be

PPPOE_BYTES = 6
HDLC_FRAMING = 0xFF03
IPV4 = 0x21
IPV6 = 0x57


@step
def decode_pppoe(frame: Bytes, at: int, packet: Record) -> Next:
    return decode_ppp(frame, at + PPPOE_BYTES, packet)


@step
def decode_ppp(frame: Bytes, at: int, _packet: Record) -> Next:
    if at + 4 > len(frame):
        return Layer.CUT_SHORT, at
    if read_u16_be(frame, at) == HDLC_FRAMING:
        at += 2
    if read_u8(frame, at) == 0:  # the protocol's leading zero is optional
        at += 1
    protocol = read_u8(frame, at)
    return (Layer.IP if protocol == IPV4 or protocol == IPV6 else Layer.OTHER_PROTOCOL), at + 1
