"""Link layers, IP, tunnels and transports; and ARP, DHCP, logins and drones' protocols in them."""

import struct
from functools import cache

from scapy.layers.dhcp import BOOTP, DHCP
from scapy.layers.inet import ICMP, IP, TCP, UDP, fragment
from scapy.layers.inet6 import (
    ICMPv6DestUnreach,
    ICMPv6EchoRequest,
    IPv6,
    IPv6ExtHdrFragment,
    IPv6ExtHdrHopByHop,
    IPv6ExtHdrRouting,
)
from scapy.layers.ipsec import AH, ESP
from scapy.layers.sctp import SCTP

from skyshrike.samples import FAMILIES, framing, merge
from skyshrike.samples.packets import ACK, Protocol, Route
from tests.engine import traffic
from tests.engine.carriers import BARE_WIFI, CARRIERS, aggregate
from tests.fuzz import scenes
from tests.fuzz.mutation import damager, mutated
from tests.traffic import ATTACKER, VICTIM

V4 = IP(src=traffic.CLIENT, dst=traffic.SERVER)
V6 = IPv6(src=traffic.CLIENT_V6, dst=traffic.SERVER_V6)
PACKETS = [
    V4 / TCP(flags="S", options=[("MSS", 1460), ("WScale", 7), ("Timestamp", (1, 0))]) / b"start",
    V4 / ICMP(type=3, code=3) / traffic.udp(),
    V4 / SCTP(),
    V4 / AH(nh=17, payloadlen=1) / UDP(),
    V6 / ESP(),
    V6 / IPv6ExtHdrRouting() / ICMPv6EchoRequest(),
    V6 / ICMPv6DestUnreach(code=4) / V6 / UDP(),
    V6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrFragment(m=1) / UDP() / b"start",
    *fragment(traffic.datagram(bytes(24)), 16),
]
CENTRED = framing.Sticks(0, 0, 0, 0)
PAYLOADS = [
    *(family.control.frame(1, CENTRED) for family in FAMILIES.values()),
    *(family.telemetry.frame(0) for family in FAMILIES.values() if family.telemetry),
    bytes(BOOTP() / DHCP(options=[("hostname", b"a"), "pad", ("message-type", 1), "end"])),
    b"\x28\x80" + bytes(19) + framing.duml_sticks(1, CENTRED),
    bytes(range(10)) + b"((",
    b"lewei_cmd\0",
    b"\0\0\0\x40\xfeSMB" + bytes(12),
    b"\0\0\0\x40\xffSMB" + bytes(12),
    b"HTTP/1.1 401 Unauthorized",
    b"GET /?user=a&pass=b HTTP/1.1\r\n\r\n",
    b'POST / HTTP/1.1\r\n\r\n{"password": "a"}',
    b"a1 NO [AUTHENTICATIONFAILED]",
    b"E\0\0\0\x20SFATAL\0C28P01\0",
]
PORTS = 23, 67, 110, 143, 5432, 5556, 7099, 8889


def fuzz(trial):
    damage = damager(trial)
    scenarios = [*trial.sample(scenes.wired(), 3), trial.choice(scenes.drone_links())]
    packets = [one._replace(payload=damage(one.payload)) for one in merge(*scenarios)]
    frames = [scenes.ethernet(one) for one in [*packets, *payloads(trial)]]
    if trial.one_in(3):
        frames = [(link_type, time_s, damage(data)) for link_type, time_s, data in frames]
    frames += [
        (link_type, 1 + at / 1000, data) for at, (link_type, data) in enumerate(headers(trial))
    ]
    scenes.read_frames(trial, sorted(frames, key=lambda one: one[1]), "flows", "hosts", "links")


def variants(chance, data):
    """Changed at random, and cut at every length."""
    return [mutated(chance, data) for _ in range(40)] + [data[:end] for end in range(len(data))]


def payloads(chance):
    """In packets whose lengths and checksums are right."""
    for payload in chance.sample(PAYLOADS, 15):
        route = Route(ATTACKER, VICTIM, *chance.choices(PORTS, k=2))
        packet = route.segment(1, ACK, 1)._replace(
            protocol=chance.choice([Protocol.TCP, Protocol.UDP])
        )
        yield from (packet._replace(payload=sealed(one)) for one in variants(chance, payload))


def sealed(payload):
    """With DJI's two checksums made right, if it starts as DUML or the Tello's frames do."""
    if len(payload) < 6 or payload[0] not in b"\x55\xcc":
        return payload
    body = payload[:3] + bytes([crc(payload[:3], *framing.DJI_CRC8)]) + payload[4:-2]
    return body + struct.pack("<H", crc(body, *framing.DJI_CRC16))


def crc(data, polynomial, value):
    for byte in data:
        value ^= byte
        for _ in range(8):
            value = value >> 1 ^ polynomial * (value & 1)
    return value


def headers(chance):
    for name in CARRIERS:
        link_type, data = carried(name, chance.randrange(len(PACKETS)))
        yield from ((link_type, one) for one in variants(chance, data))
    yield from ((BARE_WIFI, one) for one in variants(chance, bytes(aggregate(*PACKETS[:3]))))
    data = traffic.udp()
    for _ in range(40):  # tunnels within tunnels
        protocol, shim = chance.choice([(4, b""), (47, b"\0\0\x08\0")])
        data = struct.pack(">BxH5xB10x", 0x45, 20 + len(shim + data), protocol) + shim + data
        yield from ((traffic.RAW_IP, one) for one in (data, mutated(chance, data)))


@cache
def carried(name, number):
    link_type, carry = CARRIERS[name]
    return link_type, bytes(carry(PACKETS[number]))
