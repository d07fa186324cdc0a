"""What a flow tells the `hosts` view: a contact, a few times in its life, not once a packet.

A flow reports a second or two after it opens, when its outcome is known; then when it has more to
tell, promptly if that is much; and when it ends. Each report covers the packets since the last.
"""

from skyshrike.decode.addresses import is_group
from skyshrike.decode.icmp import is_query
from skyshrike.decode.records import ESP, ICMP, ICMPV6, SCTP, TCP, UDP, Content
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import clear, record_type
from skyshrike.times import NS_PER_S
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
    password="u2",
    passwords="u2",
)

# Traits of a contact.
ANY = 1 << 0
OPENED = 1 << 1  # the flow's first report
ANSWERED = 1 << 2  # and the target took it up
PROBE = 1 << 3  # and it asked no more than whether something is there
UNANSWERED = 1 << 4  # packets that the target did not take up, or pings
SESSION = 1 << 5  # a new TCP connection
LOGIN = 1 << 6  # refusals, passwords, or a whole session with room for no more than a login
STALLED = 1 << 7  # a connection that its client holds open without getting anywhere

FIRST_SERVICE_CLIENT_PORT = 1024
FIRST_EPHEMERAL_PORT = 32768
MAX_PROBE_PACKETS = 4
MAX_PROBE_PAYLOAD_BYTES = 256
TRACEROUTE_PORTS = 33434, 33689
MAX_TRACEROUTE_TTL = 32
MAX_CRAFTED_WINDOW = 512  # a real receiver of a fast stream offers more

# SNMP traps, syslog, NetFlow, IPFIX, sFlow, StatsD, GELF and collectd are never answered.
COLLECTOR_PORTS = 162, 514, 1514, 5140, 2055, 2056, 9995, 9996, 4739, 6343, 8125, 12201, 25826
VPN_PORTS = 1194, 4500, 51820  # OpenVPN, IPsec and WireGuard
MIN_VPN_PACKETS = 64  # a reflector's flows are shorter
DNS_PORT = 53
DNS_QUERY_BYTES = 17, 96
MAX_PLAIN_DNS_ANSWER_BYTES = 256  # larger ones may be amplification

STALL_NS = 8 * NS_PER_S
MAX_STALLED_BYTES = 16_384
MAX_UNSERVED_BYTES = 2048
TINY_WINDOW = 32

OPAQUE_LOGIN_PORTS = 22, 23, 2323, 3389, 5900  # SSH, Telnet, RDP and VNC
MIN_LOGIN_PAYLOADS = 3  # from the client; a banner grab has fewer
MAX_LOGIN_BYTES = 12_000
MAX_LOGIN_PACKETS = 40  # from the client, where only it is heard


@inline
def _has(flow: Record, content: Content) -> bool:
    return flow.contents >> content.value & 1 != 0


@inline
def _is_among(port: int, ports: tuple[int, ...]) -> bool:
    is_found = False
    for one in ports:
        is_found |= port == one
    return is_found


@inline
def _converses(side: Record, other: Record) -> bool:
    """Whether `side` sounds like one end of a connection whose other end may not be heard."""
    if other.rst > min(side.packets - 1, MAX_PROBE_PACKETS):  # each is refused
        return False
    is_crafted = side.first_window == side.last_window <= MAX_CRAFTED_WINDOW
    is_past_handshake = side.packets > max(side.syn, 1) + side.rst and side.ack > 0
    return side.payload_packets > MAX_PROBE_PACKETS or (is_past_handshake and not is_crafted)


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
    return both_talk or _converses(out, back) or _converses(back, out)


@inline
def _is_taken_up(flow: Record, out: Record, back: Record) -> bool:
    if flow.protocol == TCP and is_connected(flow, out, back):
        return True
    if flow.protocol == SCTP:  # a lone answer is an abort, or a handshake that went no further
        return back.packets > 1
    return bool(back.syn or back.payload_packets or back.packets > back.rst)


@inline
def _is_probe(flow: Record, out: Record, back: Record) -> bool:
    if flow.protocol == ICMP or flow.protocol == ICMPV6:
        return is_query(flow.protocol, flow.source_port)
    is_reply = flow.source_port < FIRST_SERVICE_CLIENT_PORT <= flow.target_port
    if flow.protocol == TCP:
        if out.syn:
            is_closed_in_order = back.fin or (out.fin and out.ack)
            return out.payload_packets + back.payload_packets == 0 and not is_closed_in_order
        lone = out.packets <= MAX_PROBE_PACKETS and back.packets == back.rst
        return lone and not (is_reply or out.rst or out.payload_packets)
    is_traceroute = (
        TRACEROUTE_PORTS[0] <= flow.target_port <= TRACEROUTE_PORTS[1]
        and out.ttl <= MAX_TRACEROUTE_TTL
    )
    return (
        (flow.protocol == UDP or flow.protocol == SCTP or not out.payload_bytes)
        and out.packets <= MAX_PROBE_PACKETS
        and out.payload_bytes <= MAX_PROBE_PAYLOAD_BYTES * out.packets
        and not _is_taken_up(flow, out, back)
        and not (is_reply or is_traceroute or _has(flow, Content.STUN))
    )


@inline
def may_stall(flow: Record, out: Record, back: Record) -> bool:
    return (
        flow.protocol == TCP
        and not (flow.closed or out.fin)
        and out.payload_bytes + back.payload_bytes <= MAX_STALLED_BYTES
        and min(out.packets, back.packets) > 0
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
    return (
        (_has(flow, Content.SSH_BANNER) or _is_among(flow.target_port, OPAQUE_LOGIN_PORTS))
        and flow.protocol == TCP
        and out.syn > 0
        and out.payload_packets >= MIN_LOGIN_PAYLOADS
        and out.payload_bytes + back.payload_bytes <= MAX_LOGIN_BYTES
        and (back.payload_bytes > 0 if back.packets else out.packets <= MAX_LOGIN_PACKETS)
    )


@inline
def _needs_no_answer(flow: Record, out: Record) -> bool:
    """Media and feeds get none; a VPN's or a name server's often goes by another path."""
    source, target, size = flow.source_port, flow.target_port, out.payload_bytes // out.packets
    is_vpn = flow.protocol == ESP or _is_among(source, VPN_PORTS) or _is_among(target, VPN_PORTS)
    return size > 0 and (
        2 * flow.media > flow.seen
        or _is_among(target, COLLECTOR_PORTS)
        or (is_vpn and out.packets >= MIN_VPN_PACKETS)
        or (target == DNS_PORT and DNS_QUERY_BYTES[0] <= size <= DNS_QUERY_BYTES[1])
        or (source == DNS_PORT and size <= MAX_PLAIN_DNS_ANSWER_BYTES)
    )


@inline
def _is_refusal(flow: Record, out: Record, back: Record) -> bool:
    """Whether it holds nothing but resets to a client, whose request was not heard."""
    first_client_port = FIRST_SERVICE_CLIENT_PORT if out.ack else FIRST_EPHEMERAL_PORT
    is_to_client = not out.packets or flow.target_port >= first_client_port
    return is_to_client and out.packets + back.packets == out.rst + back.rst


@inline
def _is_unanswered(flow: Record, out: Record, back: Record) -> bool:
    if flow.protocol == TCP:
        return not (_is_refusal(flow, out, back) or is_connected(flow, out, back))
    if flow.protocol == ICMP or flow.protocol == ICMPV6:  # errors are answers themselves
        return is_query(flow.protocol, flow.source_port)
    return not (back.packets or _needs_no_answer(flow, out))


@inline
def _is_reflected(flow: Record, out: Record, back: Record) -> bool:
    """Whether answers came that nobody asked for. Their sender is then the source."""
    is_unasked = out.packets == out.rst and back.packets > 0
    return is_unasked and not (flow.protocol == TCP and is_connected(flow, out, back))


@step
def report(
    flow: Record, out: Record, back: Record, tick: int, ended: bool, output: FlowOutput
) -> None:
    """Write a contact for what has happened since the last, if anything has."""
    traits = 0
    is_new = not flow.reported & OPENED
    reverse = _is_reflected(flow, out, back)
    if is_new:
        traits |= OPENED
        if not reverse and _is_taken_up(flow, out, back):
            traits |= ANSWERED
        if not reverse and out.packets and _is_probe(flow, out, back):
            traits |= PROBE
        if flow.protocol == TCP and out.syn and is_connected(flow, out, back):
            traits |= SESSION
    packets_out = out.packets - flow.reported_packets[0]
    packets_back = back.packets - flow.reported_packets[1]
    if (packets_back if reverse else packets_out) and _is_unanswered(flow, out, back):
        traits |= UNANSWERED
    if flow.refusals or flow.passwords or (ended and _was_only_a_login(flow, out, back)):
        traits |= LOGIN
    is_old = tick * NS_PER_S - flow.first >= STALL_NS
    is_held = flow.reported & STALLED or (is_old and may_stall(flow, out, back))
    is_news = packets_out or packets_back or not flow.reported & STALLED
    if is_held and is_news and _is_stalled(flow, out, back):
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
    contact.password, contact.passwords = flow.password, flow.passwords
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
    flow.refusals = flow.acceptances = flow.passwords = 0
