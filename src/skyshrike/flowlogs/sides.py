"""What each side of a logged flow sent, from the little that a log says of it.

A log gives the flags that a side ever set, not how often, and some give none. Sizes tell the rest:
a packet with no payload is barely longer than its headers.
"""

from skyshrike.decode.addresses import is_ipv4
from skyshrike.decode.icmp import is_answer
from skyshrike.decode.records import ACK, FIN, ICMP, ICMPV6, PSH, RST, SYN, TCP, UDP
from skyshrike.flowlogs.format import UNKNOWN
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.views.ends import set_ends
from skyshrike.views.flows.contacts import MAX_PROBE_PACKETS
from skyshrike.views.flows.tracking import is_server_port
from skyshrike.views.hosts.view import ARP

PADDING_BYTES = 6  # that Ethernet adds to a bare TCP header
MOST_OPTION_BYTES = 28  # a SYN's, with a VLAN tag that the log counted
USUAL_OPTION_BYTES = 12  # timestamps
LEAST_ACK_STREAM = 9  # packets; fewer may be a reflector's repeated SYN-ACK


@inline
def room(row: Record, packets: int, size: int) -> int:
    """The bytes beyond the shortest headers."""
    if row.protocol == ARP:
        return 0
    header = 20 if is_ipv4(row.source_high, row.source_low) else 40
    if row.protocol == TCP:
        header += 20
    elif row.protocol == UDP or row.protocol == ICMP or row.protocol == ICMPV6:
        header += 8
    return max(size - header * packets, 0)


@inline
def payload(row: Record, packets: int, size: int, logged: int, flags: int) -> int:
    """`logged` is negative where the log does not say."""
    most = room(row, packets, size)
    if row.protocol != TCP:
        return most
    is_pushed = flags & (PSH | ACK) == PSH | ACK and most > 0
    if logged >= 0:
        is_real = logged > PADDING_BYTES * packets and flags & ACK != 0
        return min(logged, most) if is_pushed or is_real or flags & UNKNOWN else 0
    if is_pushed or most > MOST_OPTION_BYTES * packets:
        return max(most - USUAL_OPTION_BYTES * packets, most // 2, 1)
    return 0


@inline
def _has_data(row: Record, packets: int, size: int, logged: int) -> bool:
    return payload(row, packets, size, logged, UNKNOWN) > PADDING_BYTES * packets


@step
def guess_flags(row: Record) -> None:
    """For TCP. A flag in `flags_out` is a hint that the flow had one."""
    out, back = widen(row.packets_out), widen(row.packets_back)
    syn, fin = row.flags_out & SYN, row.flags_out & FIN
    data_out = PSH if _has_data(row, out, row.bytes_out, row.payload_out) else 0
    data_back = PSH if _has_data(row, back, row.bytes_back, row.payload_back) else 0
    is_bare = room(row, back, row.bytes_back) <= PADDING_BYTES * back
    are_resets = back <= out and (is_bare or (row.flags_out & RST != 0 and back == out))
    if data_out or data_back or row.flags_out & ACK or (fin and min(out, back) > 1):
        row.flags_out, row.flags_back = syn | fin | ACK | data_out, syn | fin | ACK | data_back
    elif are_resets and (syn or out <= MAX_PROBE_PACKETS):
        row.flags_out, row.flags_back = syn, RST
    elif syn:
        row.flags_out, row.flags_back = SYN | (ACK if out > back else 0), SYN | ACK
    else:
        row.flags_out, row.flags_back = ACK if back or out >= LEAST_ACK_STREAM else 0, ACK


@step
def is_backwards(row: Record) -> bool:
    """Whether the log's source is the server, as the flow tracker would judge it."""
    if row.protocol != TCP:
        return is_answer(row.protocol, row.source_port) and not row.packets_back
    out, back = row.flags_out, row.flags_back
    if out & SYN and (row.packets_back or not out & ACK):
        return False
    if out & ~ACK == RST and row.packets_back and not back & (RST | PSH):
        return True
    is_lone_answer = out & SYN != 0 and row.packets_out == 1
    return out & ACK != 0 and (is_lone_answer or is_server_port(row.source_port, row.target_port))


@inline
def is_closed(row: Record) -> bool:
    out, back = row.flags_out, row.flags_back
    return (out | back) & RST != 0 or out & back & FIN != 0


@step
def turn(row: Record) -> None:
    set_ends(row, row, True)
    row.source_port, row.target_port = row.target_port, row.source_port
    row.packets_out, row.packets_back = row.packets_back, row.packets_out
    row.bytes_out, row.bytes_back = row.bytes_back, row.bytes_out
    row.payload_out, row.payload_back = row.payload_back, row.payload_out
    row.flags_out, row.flags_back = row.flags_back, row.flags_out


@inline
def dress_flow(flow: Record, row: Record) -> None:
    """Give a record of the flow tracker's the row's ends and times."""
    set_ends(flow, row, False)
    flow.source_port, flow.target_port = row.source_port, row.target_port
    flow.protocol, flow.input = row.protocol, row.input
    flow.first, flow.last = row.start, row.end


@inline
def count_flags(side: Record, flags: int, other_flags: int) -> None:
    """The likeliest counts for a side whose `packets` and `payload_bytes` are set."""
    packets = side.packets
    is_talking = side.payload_bytes > 0 or flags & FIN != 0
    if flags & RST:
        is_refusing = packets <= MAX_PROBE_PACKETS or not flags & ACK or not other_flags & ACK
        side.rst = packets if is_refusing and not (is_talking or flags & SYN) else 1
    if flags & SYN:
        is_repeated = not flags & ACK or not (is_talking or other_flags & ACK)
        side.syn = max(packets - side.rst, 1) if is_repeated else 1
    if flags & ACK:
        side.ack = max(packets - (flags & SYN != 0), 1)
    side.fin = flags & FIN != 0
