"""ICMP (RFC 792) and ICMPv6 (RFC 4443).

A message's "ports" are its type and the type that answers it, as in Community ID, so a request
and its reply share a flow. A message that has no answer uses its code instead.
"""

import numpy as np

from skyshrike.decode.ip import take_header
from skyshrike.decode.records import ICMP, ICMPV6, Layer, Next
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u32_be

HEADER_BYTES = 8
_ANSWERS = {
    ICMP: {8: 0, 10: 9, 13: 14, 15: 16, 17: 18},
    ICMPV6: {128: 129, 130: 131, 133: 134, 135: 136, 139: 140, 144: 145},
}


def _partners(answers: dict[int, int]) -> list[int]:
    both_ways = answers | {reply: request for request, reply in answers.items()}
    return [both_ways.get(kind, -1) for kind in range(256)]


PARTNERS = np.array([_partners(_ANSWERS[ICMP]), _partners(_ANSWERS[ICMPV6])], np.int16)


@inline
def is_query(protocol: int, kind: int) -> bool:
    """Whether the message asks one host to show itself: an echo, timestamp or mask request."""
    if protocol == ICMP:
        return kind == 8 or kind == 13 or kind == 17
    return protocol == ICMPV6 and kind == 128


@inline
def is_answer(protocol: int, kind: int) -> bool:
    """Whether the message is the reply to such a query."""
    if protocol == ICMP:
        return kind == 0 or kind == 14 or kind == 18
    return protocol == ICMPV6 and kind == 129


@step
def decode_icmp(frame: Bytes, at: int, packet: Record) -> Next:
    take_header(packet, HEADER_BYTES)
    if at + 4 > len(frame):
        return Layer.CUT_SHORT, at
    kind = read_u8(frame, at)
    partner = PARTNERS[int(packet.protocol == ICMPV6), kind]
    packet.source_port = kind
    packet.target_port = partner if partner >= 0 else read_u8(frame, at + 1)
    packet.sequence = read_u32_be(frame, at)  # its checksum tells one message from the next
    return Layer.DONE, at
