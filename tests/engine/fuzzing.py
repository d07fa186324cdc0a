"""Damaged input for kernels that check every index. test_fuzzing.py runs this as a program."""

import gzip
import random
import sys
from pathlib import Path

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest
import zstandard
from scapy.layers.dhcp import BOOTP, DHCP
from scapy.layers.inet import ICMP, IP, UDP, fragment
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment, IPv6ExtHdrHopByHop
from scapy.layers.ipsec import ESP
from scapy.layers.l2 import ARP
from scapy.layers.sctp import SCTP

from skyshrike.kernels.jit import kernel, step
from skyshrike.kernels.wire import read_u32_be
from skyshrike.samples import FAMILIES, framing
from tests.engine import traffic
from tests.engine.carriers import BARE_WIFI, CARRIERS, aggregate
from tests.engine.traffic import Blocks, connection, datagram, ether, frame, read, spaced, tcp, udp

VIEWS = "flows", "hosts", "links"
V4 = IP(src=traffic.CLIENT, dst=traffic.SERVER)
V6 = IPv6(src=traffic.CLIENT_V6, dst=traffic.SERVER_V6)
PACKETS = [
    tcp("PA", b"GET / HTTP/1.1\r\n\r\n"),
    V4 / ICMP(),
    V4 / SCTP(),
    V6 / ESP(),
    V6 / IPv6ExtHdrHopByHop() / IPv6ExtHdrFragment(m=1) / UDP() / b"start",
    *fragment(datagram(bytes(24)), 16),
]
PAYLOADS = [
    *(family.control.frame(1, framing.Sticks(0, 0, 0, 0)) for family in FAMILIES.values()),
    *(family.telemetry.frame(0) for family in FAMILIES.values() if family.telemetry),
    bytes(BOOTP() / DHCP(options=[("hostname", b"a"), "pad", ("message-type", 1), "end"])),
    b"\xfe\0" + bytes(8),
    b"\xfd\0" + bytes(12),
    b"\x28\x80" + bytes(19) + framing.duml_sticks(1, framing.Sticks(0, 0, 0, 0)),
    bytes(range(10)) + b"((",
    b"lewei_cmd\0",
    b"\0\0\0\x40\xfeSMB" + bytes(12),
    b"HTTP/1.1 401 Unauthorized",
    b"a1 NO [AUTHENTICATIONFAILED]",
]


@step
def read_within_a_slice(data, at):
    return read_u32_be(data[:8], at)


@kernel
def read_word(data, at):
    return read_within_a_slice(data, at)


def check_that_a_stray_read_would_be_caught():
    data = np.zeros(64, np.uint8)
    assert read_word(data, 4) == 0
    for at in (5, -1):
        with pytest.raises(IndexError):
            read_word(data, at)


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randrange(1, 4)):
        data[chance.randrange(len(data))] = chance.choice([0, 1, 0x80, 0xFF, chance.randrange(256)])
    return bytes(data[: chance.choice([len(data), chance.randrange(len(data) + 1)])])


def variants(data, chance):
    """Cut at every length, and changed at random."""
    return [data[:end] for end in range(len(data) + 1)] + [
        mutated(data, chance) for _ in range(150)
    ]


def damaged_frames(chance):
    """Link types and frames."""
    sound = [(link, carry(packet)) for link, carry in CARRIERS.values() for packet in PACKETS]
    arp = ARP(hwsrc=traffic.CLIENT_MAC, psrc=traffic.CLIENT, pdst=traffic.SERVER)
    sound += [(BARE_WIFI, aggregate(*PACKETS)), (traffic.ETHERNET, ether() / arp)]
    headers = [V4 / UDP(dport=67), V4 / UDP(dport=7099), tcp("PA", ports=(143, 40000))]
    for link_type, data in sound:
        yield from ((link_type, variant) for variant in variants(bytes(data), chance))
    for header in headers:
        start = bytes(header)[:2] + bytes(2) + bytes(header)[4:]  # as if offloaded: any size fits
        for payload in PAYLOADS:
            yield from ((traffic.RAW_IP, start + variant) for variant in variants(payload, chance))


def check_view(path, view, **limits):
    table, summary = read(path, view, **limits)
    assert sum(summary.read.values()) + sum(summary.skipped.values()) == summary.frames
    assert table.select(pl.all_horizontal(cs.float().is_finite()).all()).item()
    assert (table["end"] >= table["start"]).all()
    return table, summary


def fuzz_frames(path, chance):
    blocks, frames = Blocks(), list(damaged_frames(chance))
    link_types = sorted({link_type for link_type, _ in frames})
    parts, time_s = [blocks.section(), *map(blocks.interface, link_types)], 0
    for link_type, data in frames:
        time_s += chance.choices([0.001, -0.5, 30, -5000, 5000], [2000, 1, 1, 1, 1])[0]
        claimed = len(data) + chance.choice([0, 0, 0, 100, 1 << 31])
        one = frame(time_s, data)._replace(wire_bytes=claimed)
        parts.append(blocks.packet(one, link_types.index(link_type)))
    path.write_bytes(b"".join(parts))
    for view in VIEWS:
        assert check_view(path, view)[1].frames == len(frames)
        check_view(path, view, flows=32, links=32, hosts=4, batch_packets=1000)


def overfill_the_smallest_tables(path):
    packets = [udp(target=f"10.0.1.{count % 250}", port=count) for count in range(600)]
    path.write_bytes(traffic.pcap(spaced(packets)))
    for view in VIEWS:
        check_view(path, view, flows=1, links=1, hosts=1, batch_packets=1)


def fuzz_files(folder, chance):
    blocks, frames = Blocks(">"), spaced(connection()[:3])
    plain = traffic.pcap(frames)
    mixed = (
        traffic.pcapng(frames) + blocks.section() + blocks.interface() + blocks.packet(frames[0])
    )
    mixed += blocks.block(3, "I", 28, data=udp()) + blocks.block(2, "12xII", 28, 28, data=udp())
    for number, sound in enumerate(
        [plain, mixed, gzip.compress(plain, mtime=0), zstandard.compress(mixed)]
    ):
        (kind := folder / str(number)).mkdir()
        for count, content in enumerate(variants(sound, chance)):
            (kind / str(count)).write_bytes(content)
        _, summary = check_view(kind, "flows")
        assert summary.frames > 0
        assert not any("\n" in problem for problem in summary.problems)


if __name__ == "__main__":
    scratch, seeded = Path(sys.argv[1]), random.Random(int(sys.argv[2]))
    check_that_a_stray_read_would_be_caught()
    fuzz_frames(scratch / "frames", seeded)
    overfill_the_smallest_tables(scratch / "flood")
    fuzz_files(scratch, seeded)
