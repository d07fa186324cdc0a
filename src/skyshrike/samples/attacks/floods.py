"""Floods as hping3 makes them, and their harmless twins."""

from numpy.random import Generator

from skyshrike.samples.packets import Host, Packet, Route, dial, merge, remote
from skyshrike.samples.services import http_request, http_response, ping, ports_unreachable
from skyshrike.samples.tcp import Connection, half_open, knock
from skyshrike.samples.timing import arrivals, log_uniform, pick, ticks

SYN_BACKLOG = 256


def syn_flood(
    attacker: Host,
    victim: Host,
    rng: Generator,
    *,
    spoofed: bool = False,
    port: int = 80,
    per_s: float = 2000,
    seconds: float = 5,
) -> list[Packet]:
    """The victim answers until its backlog is full. Spoofing forges only the IP address."""
    packets = []
    for count, time_s in enumerate(ticks(per_s, seconds, rng)):
        source = attacker._replace(ip=remote(rng).ip) if spoofed else attacker
        syn = knock(Route(source, victim, _rising_port(count), port), time_s, rng)
        packets += half_open(syn, rng) if count < SYN_BACKLOG else [syn]
    return merge(packets)


def udp_flood(
    attacker: Host,
    victim: Host,
    rng: Generator,
    *,
    port: int = 9,
    payload_bytes: int = 512,
    per_s: float = 2000,
    seconds: float = 5,
) -> list[Packet]:
    datagrams = [
        Route(attacker, victim, _rising_port(count), port).datagram(time_s, b"X" * payload_bytes)
        for count, time_s in enumerate(ticks(per_s, seconds, rng))
    ]
    return merge(datagrams, ports_unreachable(datagrams))


def icmp_flood(
    attacker: Host, victim: Host, rng: Generator, *, per_s: float = 2000, seconds: float = 5
) -> list[Packet]:
    times_s = ticks(per_s, seconds, rng)
    return merge(*(ping(time_s, attacker, victim, count) for count, time_s in enumerate(times_s)))


def busy_web_server(
    server: Host, rng: Generator, *, clients: int = 300, per_s: float = 300, seconds: float = 5
) -> list[Packet]:
    """Like a SYN flood, it is many new connections to one port; but they all complete."""
    visitors = [remote(rng) for _ in range(clients)]
    packets = []
    for time_s in arrivals(per_s, seconds, rng):
        connection = Connection(dial(pick(visitors, rng), server, 80, rng), time_s, rng)
        page = http_response(int(log_uniform(200, 10_000, rng)))
        packets += connection.request(http_request(server)).reply(page).close()
    return merge(packets)


def log_download(
    client: Host, server: Host, rng: Generator, *, bits_per_s: float = 25e6, seconds: float = 5
) -> list[Packet]:
    """Like a flood, it is thousands of packets a second at one host; but that host asked."""
    connection = Connection(dial(client, server, 80, rng), 0.0, rng, bits_per_s=bits_per_s)
    log = http_response(int(bits_per_s / 8 * seconds))
    return merge(connection.request(http_request(server)).reply(log).close())


def _rising_port(count: int) -> int:
    return 49_152 + count % 16_384
