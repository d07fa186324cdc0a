"""Small exchanges that many scenarios need: ARP, ICMP, DNS, DHCP, and HTTP and TLS framing."""

import struct

from numpy.random import Generator

from skyshrike.samples.packets import EVERYONE, ROUTER, Host, Packet, Protocol, Route, dial
from skyshrike.samples.tcp import LOCAL_ROUND_TRIP_S
from skyshrike.samples.wire import IP_HEADER, IPV4, ip_bytes

ARP_REQUEST, ARP_REPLY = 1, 2
ECHO_REPLY, UNREACHABLE, ECHO_REQUEST, PORT_UNREACHABLE = 0, 3, 8, 3
DHCP_DISCOVER, DHCP_OFFER, DHCP_REQUEST, DHCP_ACK = 1, 2, 3, 5
DHCP_COOKIE, DHCP_TYPE_OPTION, DHCP_END = 0x63825363, 53, 255
TLS_APPLICATION_DATA, TLS_RECORD_BYTES = b"\x17\x03\x03", 16_384


def arp_request(time_s: float, asker: Host, ip: str) -> Packet:
    """Asking for one's own address announces it."""
    return _arp(time_s, ARP_REQUEST, asker, Host("00:00:00:00:00:00", ip))._replace(target=EVERYONE)


def arp_reply(time_s: float, owner: Host, asker: Host) -> Packet:
    return _arp(time_s, ARP_REPLY, owner, asker)


def resolve(time_s: float, asker: Host, owner: Host) -> list[Packet]:
    reply = arp_reply(time_s + LOCAL_ROUND_TRIP_S, owner, asker)
    return [arp_request(time_s, asker, owner.ip), reply]


def _arp(time_s: float, operation: int, sender: Host, target: Host) -> Packet:
    header = struct.pack("!HHBBH", 1, IPV4, 6, 4, operation)
    parties = sender.mac_bytes + sender.ip_bytes + target.mac_bytes + target.ip_bytes
    return Packet(time_s, sender, target, Protocol.ARP, header + parties)


def ping(time_s: float, source: Host, target: Host, count: int) -> list[Packet]:
    """An echo request and its reply."""
    rest = struct.pack("!3xHH", 1, count % 2**16) + bytes(range(56))
    reply_s = time_s + LOCAL_ROUND_TRIP_S
    return [
        Packet(time_s, source, target, Protocol.ICMP, bytes([ECHO_REQUEST]) + rest),
        Packet(reply_s, target, source, Protocol.ICMP, bytes([ECHO_REPLY]) + rest),
    ]


def ports_unreachable(datagrams: list[Packet]) -> list[Packet]:
    """A host's answers to datagrams for closed ports: as Linux, six at once, then one a second."""
    answers: list[Packet] = []
    for datagram in datagrams:
        if len(answers) < 6 or datagram.time_s >= answers[-1].time_s + 1:
            quoted = ip_bytes(datagram)[: IP_HEADER.size + 8]
            message = struct.pack("!BB6x", UNREACHABLE, PORT_UNREACHABLE) + quoted
            time_s = datagram.time_s + LOCAL_ROUND_TRIP_S
            answers.append(Packet(time_s, datagram.target, datagram.source, Protocol.ICMP, message))
    return answers


def look_up(time_s: float, client: Host, name: str, found: Host, rng: Generator) -> list[Packet]:
    """A DNS query to the router, and its answer."""
    route, query_id = dial(client, ROUTER, 53, rng), rng.bytes(2)
    labels = b"".join(bytes([len(label)]) + label for label in name.encode().split(b"."))
    question = labels + struct.pack("!xHH", 1, 1)  # type A, class IN
    record = struct.pack("!HHHIH", 0xC00C, 1, 1, 300, 4) + found.ip_bytes
    query = query_id + struct.pack("!HHH4x", 0x0100, 1, 0) + question
    response = query_id + struct.pack("!HHH4x", 0x8180, 1, 1) + question + record
    answered_s = time_s + rng.uniform(0.002, 0.04)
    return [route.datagram(time_s, query), route.back.datagram(answered_s, response)]


def lease(time_s: float, client: Host, server: Host, rng: Generator) -> list[Packet]:
    """Discover, offer, request and acknowledgement (RFC 2131), giving `client` its address."""
    transaction = rng.bytes(4)
    asking = Route(client._replace(ip="0.0.0.0"), EVERYONE, 68, 67)
    granting = Route(server, client, 67, 68)
    packets = []
    for step, kind in enumerate([DHCP_DISCOVER, DHCP_OFFER, DHCP_REQUEST, DHCP_ACK]):
        is_reply = step % 2
        offered = client.ip_bytes if is_reply else bytes(4)
        message = struct.pack(
            "!BBBx4s8x4s8x16s192xI", 1 + is_reply, 1, 6, transaction, offered, client.mac_bytes,
            DHCP_COOKIE,
        )  # fmt: skip
        options = bytes([DHCP_TYPE_OPTION, 1, kind, DHCP_END]).ljust(60, b"\0")
        route = granting if is_reply else asking
        packets.append(route.datagram(time_s + step * LOCAL_ROUND_TRIP_S, message + options))
    return packets


def http_request(server: Host, *headers: str, method: str = "GET") -> bytes:
    return _lines(f"{method} / HTTP/1.1", f"Host: {server.ip}", "Accept: */*", *headers)


def http_response(body_bytes: int, *headers: str, status: str = "200 OK") -> bytes:
    head = _lines(f"HTTP/1.1 {status}", f"Content-Length: {body_bytes}", *headers)
    return head + b"." * body_bytes


def _lines(*lines: str) -> bytes:
    return "\r\n".join([*lines, "", ""]).encode()


def tls(size: float, rng: Generator) -> bytes:
    """About `size` bytes of encrypted records."""
    whole, rest = divmod(int(size), TLS_RECORD_BYTES)
    lengths = [TLS_RECORD_BYTES] * whole + [max(rest, 20)]
    return b"".join(TLS_APPLICATION_DATA + n.to_bytes(2) + rng.bytes(n) for n in lengths)
