"""MPLS label stacks (RFC 3032), and Ethernet pseudowires under them (RFC 4448)."""

from skyshrike.decode.records import ETHER_TYPE, Layer, Next
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_u8

ANOTHER_LABEL = ETHER_TYPE + 0x8847
LABEL_BYTES = 4
BOTTOM_AT = 2
CONTROL_WORD_BYTES = 4


@step
def decode_mpls(frame: Bytes, at: int, _packet: Record) -> Next:
    after = at + LABEL_BYTES
    if after >= len(frame):
        return Layer.CUT_SHORT, at
    if not read_u8(frame, at + BOTTOM_AT) & 1:
        return ANOTHER_LABEL, after
    version = read_u8(frame, after) >> 4  # the stack does not say what it carries
    if version == 4 or version == 6:
        return Layer.IP, after
    return Layer.ETHERNET, after + (CONTROL_WORD_BYTES if version == 0 else 0)
