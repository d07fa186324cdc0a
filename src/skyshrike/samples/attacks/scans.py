"""Port scans and host sweeps as nmap makes them, and their harmless twins."""

from collections.abc import Collection, Sequence
from typing import Literal

from numpy.random import Generator

from skyshrike.samples.packets import FIN, RST, Host, Packet, Route, dial, merge, remote
from skyshrike.samples.services import ping, ports_unreachable, resolve
from skyshrike.samples.tcp import Connection, answer, half_open, knock, refused, unanswered
from skyshrike.samples.timing import arrivals, log_uniform, ticks


def port_scan(
    attacker: Host,
    victim: Host,
    rng: Generator,
    *,
    method: Literal["syn", "connect", "fin", "udp"] = "syn",
    ports: Sequence[int] = range(1, 1001),
    open_ports: Collection[int] = (22, 80, 443),
    per_s: float = 500,
) -> list[Packet]:
    raw_socket = dial(attacker, victim, 0, rng)  # nmap's own packets all leave from one port
    packets, closed = [], []
    times_s = ticks(per_s, len(ports) / per_s, rng)
    for time_s, port in zip(times_s, rng.permutation(ports).tolist(), strict=False):
        route, is_open = raw_socket._replace(target_port=port), port in open_ports
        if method == "udp":
            packets.append(route.datagram(time_s, b""))
            closed += [] if is_open else packets[-1:]
        elif method == "fin":
            fin = knock(route, time_s, rng, FIN)
            packets += [fin] if is_open else refused(fin)
        elif method == "connect":
            route = dial(attacker, victim, port, rng)
            if is_open:
                packets += Connection(route, time_s, rng).reset()
            else:
                packets += refused(knock(route, time_s, rng))
        else:
            packets += _syn_probe(route, time_s, is_open, rng)
    return merge(packets, ports_unreachable(closed))


def host_sweep(
    attacker: Host,
    targets: Sequence[Host],
    rng: Generator,
    *,
    method: Literal["arp", "icmp", "tcp"] = "arp",
    alive_share: float = 0.1,
    per_s: float = 100,
    port: int = 80,
) -> list[Packet]:
    packets = []
    times_s = ticks(per_s, len(targets) / per_s, rng)
    for count, (time_s, target) in enumerate(zip(times_s, targets, strict=False)):
        if method == "arp":
            exchange = resolve(time_s, attacker, target)
        elif method == "icmp":
            exchange = ping(time_s, attacker, target, count)
        else:
            exchange = _syn_probe(dial(attacker, target, port, rng), time_s, count % 2 == 0, rng)
        packets += exchange if rng.random() < alive_share else exchange[:1]
    return merge(packets)


def passive_ftp(
    client: Host, server: Host, rng: Generator, *, files: int = 100, per_s: float = 10
) -> list[Packet]:
    """Like a port scan, it visits many ports of one host; but each was offered, and answers."""
    control = Connection(dial(client, server, 21, rng), 0.0, rng).reply(b"220 Ready\r\n")
    transfers = []
    for time_s in ticks(per_s, files / per_s, rng):
        port = int(rng.integers(50_000, 60_000))
        address = ",".join(map(str, server.ip_bytes + port.to_bytes(2))).encode()
        control.wait_until(time_s).request(b"PASV\r\n")
        control.reply(b"227 Entering Passive Mode (%s)\r\n" % address)
        data = Connection(dial(client, server, port, rng), control.now_s, rng)
        control.wait_until(data.now_s).request(b"RETR photo.jpg\r\n").reply(b"150 Sending\r\n")
        data.wait_until(control.now_s).reply(rng.bytes(int(log_uniform(500, 30_000, rng))))
        transfers += data.close()
        control.wait_until(data.now_s).reply(b"226 Done\r\n")
    return merge(control.close(), transfers)


def peer_to_peer(
    client: Host, rng: Generator, *, peers: int = 150, dead_share: float = 0.6, per_s: float = 10
) -> list[Packet]:
    """Like a sweep, it tries many hosts in vain; but they are scattered, and so are the ports."""
    packets = []
    for time_s in arrivals(per_s, peers / per_s, rng):
        port = 51_413 if rng.random() < 0.3 else int(rng.integers(49_152, 65_536))
        route = dial(client, remote(rng), port, rng)
        if rng.random() < dead_share:
            syn = knock(route, time_s, rng)
            packets += unanswered(syn) if rng.random() < 0.8 else refused(syn)
        else:
            connection = Connection(route, time_s, rng, round_trip_s=rng.uniform(0.02, 0.2))
            packets += connection.request(rng.bytes(68)).reply(rng.bytes(16_384)).close()
    return merge(packets)


def monitoring(
    monitor: Host, targets: Sequence[Host], rng: Generator, *, seconds: float = 60
) -> list[Packet]:
    """Like a sweep, it pings host after host; but the same few, which answer, every second."""
    packets = []
    for target in targets:
        packets += resolve(0.0, monitor, target)
        for count, time_s in enumerate(ticks(1, seconds, rng)):
            packets += ping(time_s, monitor, target, count)
    return merge(packets)


def _syn_probe(route: Route, time_s: float, is_open: bool, rng: Generator) -> list[Packet]:
    syn = knock(route, time_s, rng)._replace(window=1024)
    if not is_open:
        return refused(syn)
    _, accepted = half_open(syn, rng)
    return [syn, accepted, answer(accepted, RST, syn.sequence + 1)]
