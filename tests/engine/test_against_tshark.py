"""Counts on every public capture equal tshark's."""

import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import pytest

from tests.engine.traffic import COUNTS, ENDS, packets_in, read

SUFFIXES = ".pcap", ".pcapng", ".cap", ".gz"
SPLIT_TUNNEL = "gtp-u-fragmented.pcap"
IPV6_HEADER_BYTES = 40
REMARK = re.compile(r": (\d+ frames have no time|the time of|the program that captured it dropped)")
TRANSPORTS = {6: "tcp", 17: "udp"}
FIELDS = (
    "frame.len", "frame.encap_type", "frame.protocols",
    "ip.src", "ip.dst", "ip.len", "ip.frag_offset",
    "ipv6.src", "ipv6.dst", "ipv6.plen", "ipv6.fraghdr.offset",
    "tcp.srcport", "tcp.dstport", "udp.srcport", "udp.dstport",
)  # fmt: skip
AS_CAPTURED = (
    "-o", "ip.defragment:false", "-o", "ipv6.defragment:false", "-o", "wlan.defragment:false",
    "-o", "tcp.desegment_tcp_streams:false", "-o", "tcp.analyze_sequence_numbers:false",
    "--disable-protocol", "icmp", "--disable-protocol", "icmpv6",  # errors quote other packets
)  # fmt: skip


class Direction(NamedTuple):
    source: str
    target: str
    ports: tuple = ()  # TCP or UDP, the source's port and the target's


def dissect(tshark, path, options=AS_CAPTURED):
    """Each frame's fields. Of a field that tunnels repeat, the innermost."""
    fields = [part for field in FIELDS for part in ("-e", field)]
    command = [tshark, "-n", "-r", path, *options, "-T", "fields", "-E", "occurrence=l", *fields]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    records = [dict(zip(FIELDS, line.split("\t"), strict=True)) for line in lines]
    return [record for record in records if record["frame.encap_type"]]  # not custom blocks


def ip_packets(frames):
    """The direction and size of each, and whether it is a fragment without ports."""
    for frame in frames:
        layers = frame["frame.protocols"].split(":")
        if not (headers := [at for at, name in enumerate(layers) if name in ("ip", "ipv6")]):
            continue
        version, *rest = layers[headers[-1] :]
        if version == "ip":
            size, offset = int(frame["ip.len"]), frame["ip.frag_offset"]
        else:
            size, offset = IPV6_HEADER_BYTES + int(frame["ipv6.plen"]), frame["ipv6.fraghdr.offset"]
        ports = ()
        if name := next((name for name in rest if name in TRANSPORTS.values()), None):
            ports = name, int(frame[f"{name}.srcport"]), int(frame[f"{name}.dstport"])
        direction = Direction(frame[f"{version}.src"], frame[f"{version}.dst"], ports)
        yield direction, size, offset not in ("", "0")


def directions(flows):
    """The same from flows: each direction, its packets and its bytes."""
    for row in flows.select(*ENDS, *COUNTS).iter_rows():
        protocol, source, source_port, target, target_port, *counts = row
        name = TRANSPORTS.get(protocol)
        out, back = (name, source_port, target_port), (name, target_port, source_port)
        yield Direction(source, target, out if name else ()), *counts[::2]
        yield Direction(target, source, back if name else ()), *counts[1::2]


def totals(rows, fragmenting):
    """Hosts that send fragments are compared without ports, which tshark does not give those."""
    counts = Counter()
    for direction, packets, size in rows:
        key = direction[:2] if direction[:2] in fragmenting else direction
        counts[key, "packets"] += packets
        counts[key, "bytes"] += size
    return +counts


@pytest.fixture(scope="module")
def captures(shared_data):
    return sorted(path for path in shared_data.glob("captures/*/*") if path.suffix in SUFFIXES)


def test_frames_bytes_and_conversations(tshark, captures):
    assert len(captures) > 100
    with ThreadPoolExecutor(2) as pool:
        dissections = pool.map(lambda path: dissect(tshark, path), captures)
        for path, frames in zip(captures, dissections, strict=True):
            flows, summary = read(path)
            packets = list(ip_packets(frames))
            wire_bytes = sum(int(frame["frame.len"]) for frame in frames)
            assert (summary.frames, summary.bytes) == (len(frames), wire_bytes), path
            assert (packets_in(flows), summary.duplicates) == (len(packets), 0), path
            assert all(REMARK.search(problem) for problem in summary.problems), path
            assert not summary.problems or path.match("formats/pcapng-*"), path
            if path.name != SPLIT_TUNNEL:
                fragmenting = {direction[:2] for direction, _, is_later in packets if is_later}
                theirs = ((direction, 1, size) for direction, size, _ in packets)
                assert totals(directions(flows), fragmenting) == totals(theirs, fragmenting), path


def test_a_fragmented_tunnel_holds_the_bytes_that_tshark_reassembles(tshark, shared_data):
    path = shared_data / "captures/formats" / SPLIT_TUNNEL
    reassembled = [size for way, size, _ in ip_packets(dissect(tshark, path, ())) if way.ports]
    never_finished = 4 * (1500 - 36)  # first fragments, less the tunnel's headers
    flows, _ = read(path)
    assert (flows["bytes_out"] + flows["bytes_back"]).sum() == sum(reassembled) + never_finished
    assert set(flows["protocol"]) == {6}
