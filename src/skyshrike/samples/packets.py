"""Hosts, and descriptions of the packets between them."""

from collections.abc import Iterable
from enum import IntEnum
from ipaddress import IPv4Address
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from numpy.random import Generator

FIN, SYN, RST, PSH, ACK = 0x01, 0x02, 0x04, 0x08, 0x10
OPEN_WINDOW_BYTES = 64_240

Message = tuple[float, bytes]  # when, in seconds, and what


class Protocol(IntEnum):
    """IP protocol numbers, and the EtherType of ARP."""

    ICMP = 1
    TCP = 6
    UDP = 17
    ARP = 0x0806


class Host(NamedTuple):
    mac: str
    ip: str

    @property
    def mac_bytes(self) -> bytes:
        return bytes.fromhex(self.mac.replace(":", ""))

    @property
    def ip_bytes(self) -> bytes:
        return bytes(map(int, self.ip.split(".")))


class Packet(NamedTuple):
    """For ARP and ICMP, `payload` is the whole message. The last four fields are TCP's."""

    time_s: float
    source: Host
    target: Host
    protocol: Protocol
    payload: bytes
    source_port: int = 0
    target_port: int = 0
    flags: int = 0
    sequence: int = 0
    acknowledged: int = 0
    window: int = OPEN_WINDOW_BYTES


class Route(NamedTuple):
    """One direction between two ports."""

    source: Host
    target: Host
    source_port: int
    target_port: int

    @property
    def back(self) -> "Route":
        return Route(self.target, self.source, self.target_port, self.source_port)

    def datagram(self, time_s: float, payload: bytes) -> Packet:
        source, target, source_port, target_port = self
        return Packet(time_s, source, target, Protocol.UDP, payload, source_port, target_port)

    def datagrams(self, messages: Iterable[Message]) -> list[Packet]:
        return [self.datagram(*message) for message in messages]

    def segment(self, time_s: float, flags: int, sequence: int, acknowledged: int = 0) -> Packet:
        return self.datagram(time_s, b"")._replace(
            protocol=Protocol.TCP, flags=flags, sequence=sequence, acknowledged=acknowledged
        )


def dial(client: Host, server: Host, port: int, rng: Generator) -> Route:
    """The route from a fresh ephemeral port."""
    return Route(client, server, int(rng.integers(49_152, 65_536)), port)


def host(ip: str) -> Host:
    """A local host whose MAC address names no maker.

    >>> host("10.0.0.7").mac
    '02:00:0a:00:00:07'
    """
    return Host("02:00:" + IPv4Address(ip).packed.hex(":"), ip)


ROUTER = host("192.168.50.1")
EVERYONE = Host("ff:ff:ff:ff:ff:ff", "255.255.255.255")


def remote(rng: Generator) -> Host:
    """A host at a public address, and so behind the router's MAC address."""
    return ROUTER._replace(ip=str(IPv4Address(int(rng.integers(11 << 24, 100 << 24)))))


def neighbours(first: Host, count: int) -> list[Host]:
    """The hosts at the addresses after that of `first`."""
    return [host(str(IPv4Address(first.ip) + step + 1)) for step in range(count)]


def merge(*scenarios: Iterable[Packet]) -> list[Packet]:
    return sorted(chain(*scenarios), key=attrgetter("time_s"))


def shift(packets: Iterable[Packet], by_s: float) -> list[Packet]:
    return [packet._replace(time_s=packet.time_s + by_s) for packet in packets]
