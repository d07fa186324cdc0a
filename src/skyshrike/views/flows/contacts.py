"""What a flow tells the `hosts` view: a contact, a few times in its life, not once a packet.

A flow reports a second or two after it opens, when its outcome is known; then when it has more to
tell, promptly if that is much; and when it ends. Each report covers the packets since the last.
"""

from skyshrike.capture.frames import NS_PER_S
from skyshrike.decode.addresses import is_group
from skyshrike.decode.icmp import is_query
from skyshrike.decode.records import ICMP, ICMPV6, SCTP, TCP, UDP, Content
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import clear, record_type
from skyshrike.views.ends import set_ends
from skyshrike.views.flows.state import FlowOutput

CONTACT = record_type(
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    tick="u4",
    port="u2",
    protocol="u1",
    traits="u1",
    start="i8",
    end="i8",
    packets_out="u4",
    packets_back="u4",
    bytes_out="i8",
    bytes_back="i8",
    attempts="u4",  # connection requests, pings, or 1 for any other new flow
    refusals="u4",
    acceptances="u4",
    input="u4",
    duration_s="f4",
    source_port="u2",
)

# Traits of a contact.
ANY = 1 << 0
OPENED = 1 << 1  # the flow's first report
ANSWERED = 1 << 2  # and the target took it up
PROBE = 1 << 3  # and it asked no more than whether something is there
UNANSWERED = 1 << 4  # packets that the target did not take up, or pings
SESSION = 1 << 5  # a new TCP connection
LOGIN = 1 << 6  # refused logins, or a whole session that can have held no more than a login
STALLED = 1 << 7  # a connection that its client holds open without getting anywhere

FIRST_SERVICE_CLIENT_PORT = 1024
FIRST_EPHEMERAL_PORT = 32768
MAX_PROBE_PACKETS = 4
MAX_PROBE_PAYLOAD_BYTES = 256
TRACEROUTE_PORTS = 33434, 33689
MAX_TRACEROUTE_TTL = 32

STALL_NS = 8 * NS_PER_S
MAX_STALLED_BYTES = 16_384
MAX_UNSERVED_BYTES = 2048
TINY_WINDOW = 32

OPAQUE_LOGIN_PORTS = 22, 23, 2323, 3389, 5900  # SSH, Telnet, RDP and VNC
MIN_LOGIN_PAYLOADS = 3  # from the client; a banner grab has fewer
MAX_LOGIN_BYTES = 12_000


@inline
def _has(flow: Record, content: Content) -> bool:
    return flow.contents >> content.value & 1 != 0


@inline
def is_connected(flow: Record, out: Record, back: Record) -> bool:
    """Whether a TCP flow got past its handshake, or was met after it."""
    if out.syn:
        return (
            (back.syn > 0 and out.ack > out.rst)
            or back.payload_packets > 0
            or (out.ack > 0 and out.payload_packets > 0)
        )
    both_talk = out.packets > out.rst and back.packets > back.rst
    return both_talk or out.payload_packets + back.payload_packets > MAX_PROBE_PACKETS


@inline
def _is_probe(flow: Record, out: Record, back: Record) -> bool:
    if flow.protocol == ICMP or flow.protocol == ICMPV6:
        return is_query(flow.protocol, flow.source_port)
    is_reply = flow.source_port < FIRST_SERVICE_CLIENT_PORT <= flow.target_port
    if flow.protocol == TCP:
        if out.syn:
            return out.payload_packets + back.payload_packets == 0 and not back.fin
        lone = out.packets <= MAX_PROBE_PACKETS and back.packets == back.rst
        return lone and not (is_reply or out.rst or out.payload_packets)
    is_traceroute = (
        TRACEROUTE_PORTS[0] <= flow.target_port <= TRACEROUTE_PORTS[1]
        and out.ttl <= MAX_TRACEROUTE_TTL
    )
    return (
        (flow.protocol == UDP or flow.protocol == SCTP)
        and out.packets <= MAX_PROBE_PACKETS
        and out.payload_bytes <= MAX_PROBE_PAYLOAD_BYTES * out.packets
        and not (back.packets or is_reply or is_traceroute or _has(flow, Content.STUN))
    )


@inline
def may_stall(flow: Record, out: Record, back: Record) -> bool:
    return (
        flow.protocol == TCP
        and not flow.reported & STALLED
        and not (flow.closed or out.fin)
        and out.payload_bytes + back.payload_bytes <= MAX_STALLED_BYTES
        and back.packets > 0
        and is_connected(flow, out, back)
    )


@inline
def _is_stalled(flow: Record, out: Record, back: Record) -> bool:
    # A whole request that waits for its answer is a long poll.
    unserved = out.syn and not back.payload_packets and not _has(flow, Content.HTTP_REQUEST)
    unread = back.payload_packets and out.last_window <= TINY_WINDOW
    return bool(
        (unserved and out.payload_bytes <= MAX_UNSERVED_BYTES) or unread or flow.trickles >= 2
    )


@inline
def _was_only_a_login(flow: Record, out: Record, back: Record) -> bool:
    is_login_service = _has(flow, Content.SSH_BANNER)
    for port in OPAQUE_LOGIN_PORTS:
        is_login_service |= flow.target_port == port
    return (
        is_login_service
        and flow.protocol == TCP
        and out.syn > 0
        and out.payload_packets >= MIN_LOGIN_PAYLOADS
        and 0 < back.payload_bytes <= MAX_LOGIN_BYTES - out.payload_bytes
    )


@inline
def _is_unanswered(flow: Record, out: Record, back: Record) -> bool:
    if flow.protocol == TCP:
        return not is_connected(flow, out, back)
    if flow.protocol == ICMP or flow.protocol == ICMPV6:  # errors are answers themselves
        return is_query(flow.protocol, flow.source_port)
    return not (out.packets and back.packets) and 2 * flow.media <= flow.seen


@step
def report(
    flow: Record, out: Record, back: Record, tick: int, ended: bool, output: FlowOutput
) -> None:
    """Write a contact for what has happened since the last, if anything has."""
    traits = 0
    is_new = not flow.reported & OPENED
    # Where only the answering side was heard, as in a reflection attack, that side is the source.
    reverse = out.packets == 0
    if is_new:
        traits |= OPENED
        if not reverse and (back.syn or back.payload_packets or (back.packets > back.rst)):
            traits |= ANSWERED
        if not reverse and _is_probe(flow, out, back):
            traits |= PROBE
        if flow.protocol == TCP and out.syn and is_connected(flow, out, back):
            traits |= SESSION
    packets_out = out.packets - flow.reported_packets[0]
    packets_back = back.packets - flow.reported_packets[1]
    if (packets_back if reverse else packets_out) and _is_unanswered(flow, out, back):
        traits |= UNANSWERED
    if flow.refusals or (ended and _was_only_a_login(flow, out, back)):
        traits |= LOGIN
    is_old = tick * NS_PER_S - flow.first >= STALL_NS
    if is_old and may_stall(flow, out, back) and _is_stalled(flow, out, back):
        traits |= STALLED
    if not (traits or packets_out or packets_back):
        return

    contact = output.contacts[output.written.rows]
    output.written.rows += 1
    clear(contact)
    set_ends(contact, flow, reverse)
    if is_group(contact.target_high, contact.target_low):
        traits &= ~(PROBE | UNANSWERED)
    contact.tick, contact.protocol, contact.input = tick, flow.protocol, flow.input
    contact.traits = traits | ANY
    whole_life = traits & (OPENED | LOGIN | STALLED)
    contact.start = (flow.first if whole_life else flow.unreported_since) + flow.wall_offset
    contact.end = flow.last + flow.wall_offset
    contact.duration_s = (flow.last - flow.first) / NS_PER_S
    contact.refusals, contact.acceptances = flow.refusals, flow.acceptances
    bytes_out, bytes_back = out.bytes - flow.reported_bytes[0], back.bytes - flow.reported_bytes[1]
    if reverse:
        contact.source_port, contact.port = flow.target_port, flow.source_port
        contact.packets_out, contact.bytes_out = packets_back, bytes_back
    else:
        contact.source_port, contact.port = flow.source_port, flow.target_port
        contact.packets_out, contact.bytes_out = packets_out, bytes_out
        contact.packets_back, contact.bytes_back = packets_back, bytes_back
    is_ping = is_query(flow.protocol, flow.source_port)
    contact.attempts = contact.packets_out if is_ping else max(out.syn - flow.reported_syns, is_new)

    flow.reported |= traits & (OPENED | STALLED)
    flow.reported_packets[0], flow.reported_packets[1] = out.packets, back.packets
    flow.reported_bytes[0], flow.reported_bytes[1] = out.bytes, back.bytes
    flow.reported_syns = out.syn
    flow.refusals = flow.acceptances = 0
