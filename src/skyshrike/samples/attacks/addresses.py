"""Attacks on who has which address (ARP spoofing, DHCP starvation), and their harmless twins."""

from collections.abc import Sequence

from numpy.random import Generator

from skyshrike.samples.packets import Host, Packet, merge, neighbours
from skyshrike.samples.services import arp_reply, arp_request, lease, resolve
from skyshrike.samples.timing import ticks


def arp_spoofing(
    attacker: Host,
    victim: Host,
    gateway: Host,
    rng: Generator,
    *,
    both_ways: bool = True,
    per_s: float = 0.5,
    seconds: float = 30,
) -> list[Packet]:
    """As arpspoof does: find both parties, then repeat replies that nobody asked for."""
    packets = resolve(0.0, victim, gateway)
    packets += resolve(0.5, attacker, victim) + resolve(0.6, attacker, gateway)
    for time_s in ticks(per_s, seconds, rng):
        packets.append(arp_reply(1 + time_s, attacker._replace(ip=gateway.ip), victim))
        if both_ways:
            packets.append(arp_reply(1 + time_s, attacker._replace(ip=victim.ip), gateway))
    return merge(packets)


def address_handover(
    old: Host, new_mac: str, asker: Host, rng: Generator, *, seconds: float = 60
) -> list[Packet]:
    """Like spoofing, an address moves (fail-over, a new lease); but its old owner falls silent."""
    new, moved_s = old._replace(mac=new_mac), seconds / 2
    announcements = [arp_request(moved_s + count, new, new.ip) for count in range(3)]
    askings_s = ticks(0.2, seconds, rng)
    return merge(
        announcements, *(resolve(t, asker, old if t < moved_s else new) for t in askings_s)
    )


def proxy_arp(router: Host, asker: Host, behind: Sequence[Host], rng: Generator) -> list[Packet]:
    """Like spoofing, one station answers for many addresses; but when asked, and unopposed."""
    owners = [router, *(hidden._replace(mac=router.mac) for hidden in behind)]
    return merge(*(resolve(t, asker, owner) for owner in owners for t in ticks(1 / 30, 60, rng)))


def dhcp_starvation(
    attacker: Host,
    server: Host,
    rng: Generator,
    *,
    forge_ethernet: bool = True,
    pool: int = 100,
    per_s: float = 50,
    seconds: float = 10,
) -> list[Packet]:
    """Take leases for invented clients; once the pool is empty, discoveries go unanswered.

    Over Wi-Fi the sender cannot forge its own address, only the one inside the request.
    """
    addresses = neighbours(server, pool)
    packets = []
    for count, time_s in enumerate(ticks(per_s, seconds, rng)):
        invented = addresses[count % pool]._replace(mac="02:" + rng.bytes(5).hex(":"))
        for packet in lease(time_s, invented, server, rng)[: 4 if count < pool else 1]:
            if packet.source != server and not forge_ethernet:
                packet = packet._replace(source=packet.source._replace(mac=attacker.mac))
            packets.append(packet)
    return merge(packets)


def office_booting(
    server: Host, rng: Generator, *, machines: int = 40, seconds: float = 30
) -> list[Packet]:
    """Like starvation, it is many new clients at once; but each goes on to use its address."""
    packets = []
    for machine in neighbours(server, machines):
        time_s = rng.uniform(0, seconds)
        packets += lease(time_s, machine, server, rng)
        packets.append(arp_request(time_s + 0.1, machine, machine.ip))
        packets += resolve(time_s + 0.5, machine, server)
    return merge(packets)
