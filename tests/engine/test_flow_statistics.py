"""Every column of the `flows` view, against a plain computation from the list of packets."""

import random
import socket
import struct
from itertools import pairwise
from statistics import fmean, stdev
from typing import NamedTuple

import polars as pl
import polars.selectors as cs
import pytest

from tests.engine.traffic import CLIENT, EPOCH, SERVER, frame

FLAGS = {"fin": 1, "syn": 2, "rst": 4, "psh": 8, "ack": 16, "urg": 32, "ece": 64, "cwr": 128}
MICROS_PER_S = 10**6
PAUSE_US, IDLE_US = MICROS_PER_S, 5 * MICROS_PER_S


class Sent(NamedTuple):
    time_us: int
    side: str
    header_bytes: int
    payload_bytes: int
    flags: int
    window: int
    ttl: int

    @property
    def size(self):
        return self.header_bytes + self.payload_bytes


def conversation(chance, protocol):
    """One packet or many, in bursts and silences, some of exactly a pause's or an idle's length."""
    time_us, side, packets = chance.randrange(60 * MICROS_PER_S), "out", []
    turn_taking = chance.choice([0, 0.1, 0.5])
    for count in range(chance.choice([1, 2, 3, 20, 200])):
        header_bytes, flags, window = 28, 0, 0
        if protocol == 6:
            header_bytes, window = chance.choice([40, 52, 60]), chance.randrange(65536)
            flags = FLAGS["syn"]
            if count:
                rare = [name for name in ("psh", "urg", "ece", "cwr") if chance.random() < 0.2]
                ending = chance.choices([0, FLAGS["fin"], FLAGS["rst"]], [200, 3, 1])[0]
                flags = FLAGS["ack"] | ending | sum(FLAGS[name] for name in rare)
        payload_bytes = chance.choice([0, 1400, chance.randrange(1400)])
        ttl = chance.randrange(1, 256)
        packets.append(Sent(time_us, side, header_bytes, payload_bytes, flags, window, ttl))
        gaps = [0, chance.randrange(50_000), PAUSE_US, IDLE_US, chance.randrange(15 * MICROS_PER_S)]
        time_us += chance.choices(gaps, [2, 20, 1, 1, 3])[0]
        if chance.random() < turn_taking:
            side = "back" if side == "out" else "out"
    return packets


def encoded(packet, protocol, port):
    way = 1 if packet.side == "out" else -1
    addresses, ports = map(socket.inet_aton, (CLIENT, SERVER)[::way]), (port, 80)[::way]
    data = struct.pack(
        ">BxH4xBB2x4s4s2H", 0x45, packet.size, packet.ttl, protocol, *addresses, *ports
    )
    if protocol == 6:
        data += struct.pack(">8xBBH", (packet.header_bytes - 20) << 2, packet.flags, packet.window)
    return frame(packet.time_us / MICROS_PER_S, data.ljust(packet.size, b"\0"))


def ratio(amount, count):
    return amount / count if count else 0


def spread(name, values):
    statistics = {
        "mean": fmean(values or [0]),
        "std": stdev(values) if len(values) > 1 else 0,
        "min": min(values, default=0),
        "max": max(values, default=0),
    }
    return {name.format(statistic): value for statistic, value in statistics.items()}


def span_s(packets):
    return (packets[-1].time_us - packets[0].time_us) / MICROS_PER_S


def gaps_s(packets):
    return [span_s(pair) for pair in pairwise(packets)]


def split(packets, longest_gap_us, by_side=False):
    parts = [[packet] for packet in packets[:1]]
    for before, packet in pairwise(packets):
        if packet.time_us - before.time_us > longest_gap_us or by_side * (
            packet.side != before.side
        ):
            parts.append([])
        parts[-1].append(packet)
    return parts


def one_direction(everything, side):
    packets = [packet for packet in everything if packet.side == side]
    runs = split([packet for packet in everything if packet.payload_bytes], PAUSE_US, by_side=True)
    bulks = [run for run in runs if len(run) >= 4 and run[0].side == side]
    bulk_bytes = sum(packet.payload_bytes for bulk in bulks for packet in bulk)
    columns = {
        "packets": len(packets),
        "bytes": sum(packet.size for packet in packets),
        "payload_bytes": sum(packet.payload_bytes for packet in packets),
        "payload_packets": sum(packet.payload_bytes > 0 for packet in packets),
        "packets_per_s": ratio(len(packets), span_s(everything)),
        **spread("size_{}", [packet.size for packet in packets]),
        "header_bytes": sum(packet.header_bytes for packet in packets),
        "header_min": min((packet.header_bytes for packet in packets), default=0),
        "ttl": packets[0].ttl if packets else 0,
        "window": packets[0].window if packets else 0,
        **{name: sum(packet.flags & bit > 0 for packet in packets) for name, bit in FLAGS.items()},
        "bulks": len(bulks),
        "bulk_packets": ratio(sum(map(len, bulks)), len(bulks)),
        "bulk_bytes": ratio(bulk_bytes, len(bulks)),
        "bulk_bytes_per_s": ratio(bulk_bytes, sum(map(span_s, bulks))),
    }
    gaps = spread(f"gap_{{}}_{side}_s", gaps_s(packets))
    return {f"{name}_{side}": value for name, value in columns.items()} | gaps


def expected_row(packets, protocol, port):
    row = one_direction(packets, "out") | one_direction(packets, "back")
    sizes, subflows = [packet.size for packet in packets], len(split(packets, PAUSE_US))
    return row | {
        "start": EPOCH + 1000 * packets[0].time_us,
        "end": EPOCH + 1000 * packets[-1].time_us,
        "protocol": protocol,
        "source": CLIENT,
        "source_port": port,
        "target": SERVER,
        "target_port": 80,
        "duration_s": span_s(packets),
        "packets_per_s": ratio(len(packets), span_s(packets)),
        "bytes_per_s": ratio(sum(sizes), span_s(packets)),
        "back_to_out": row["packets_back"] / row["packets_out"],
        "closed": bool(row["rst_out"] or row["rst_back"] or (row["fin_out"] and row["fin_back"])),
        **spread("size_{}", sizes),
        **spread("gap_{}_s", gaps_s(packets)),
        **spread("active_{}_s", [span_s(part) for part in split(packets, IDLE_US)]),
        **spread("idle_{}_s", [gap for gap in gaps_s(packets) if gap > 5]),
        "subflows": subflows,
        "subflow_packets": len(packets) / subflows,
        "subflow_bytes": sum(sizes) / subflows,
    }


@pytest.fixture(scope="module")
def traffic():
    chance, frames, rows = random.Random(1), [], []
    for port in range(40000, 40200):
        protocol = chance.choice([6, 17])
        packets = conversation(chance, protocol)
        frames += [encoded(packet, protocol, port) for packet in packets]
        rows.append(expected_row(packets, protocol, port))
    return sorted(frames, key=lambda one: one.time), pl.DataFrame(rows, infer_schema_length=None)


def test_every_column_equals_the_plain_computation(flows_of, traffic):
    frames, expected = traffic
    flows = flows_of(frames).sort("source_port").with_columns(cs.datetime().dt.epoch("ns"))
    assert sorted(flows.columns) == sorted(expected.columns)
    for column in flows:
        wanted = expected[column.name].to_list()
        assert any(wanted) or column.name == "syn_back", f"nothing exercises {column.name}"
        if column.dtype.is_float():
            wanted = pytest.approx(wanted, rel=1e-6, abs=1e-7)
        assert column.to_list() == wanted, column.name


def test_shifting_the_clock_changes_no_statistic(flows_of, traffic):
    frames, _ = traffic
    shifted = [one._replace(time=one.time - EPOCH + 123_456_000) for one in frames]
    here, there = (
        flows_of(one).sort("source_port").drop("start", "end") for one in (frames, shifted)
    )
    assert here.equals(there)
