"""The usual capture of `bulk_capture`, bent into other shapes. Each gives records, one a row."""

import struct
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from benchmarks import bulk_capture as bulk
from benchmarks.bulk_capture import RECORD, RECORD_BYTES, Batch, Size, headers_of

Records = Iterator[np.ndarray]

SNAP_BYTES = 128
PACKETS_PER_FLOW = 40
ROUND_PACKETS = 1_000_000
IP_AT = RECORD_BYTES + bulk.ETHERNET_BYTES
TRANSPORT_AT = IP_AT + bulk.IP_BYTES
ETHERNET = [*RECORD, ("target_mac", "V6"), ("source_mac", "V6"), ("ethertype", ">u2")]

IPV6 = np.dtype([
    *ETHERNET,
    ("version", ">u4"), ("payload_bytes", ">u2"), ("protocol", "u1"), ("ttl", "u1"),
    ("source", ">u4", 4), ("target", ">u4", 4),
])  # fmt: skip
VXLAN = np.dtype([
    *ETHERNET,
    ("vlan", ">u2"), ("inner_type", ">u2"), ("version", ">u2"), ("ip_bytes", ">u2"),
    ("rest_of_ip", "V16"), ("ports", ">u4"), ("udp_bytes", ">u2"), ("checksum", ">u2"),
    ("flags_and_network", ">u8"),
])  # fmt: skip
RADIOTAP = struct.pack("<HHIHHbx", 0, 14, 0b101000, 2437, 0xA0, -60)  # channel and signal
WIFI = np.dtype([
    *RECORD,
    ("radiotap", f"V{len(RADIOTAP)}"), ("control", ">u4"), ("receiver", "V6"),
    ("transmitter", "V6"), ("access_point", "V6"), ("sequence", "<u2"), ("ccmp", "V8"),
])  # fmt: skip
ARP = np.dtype([
    *ETHERNET,
    ("format", "V6"), ("operation", ">u2"), ("sender_mac", "V6"), ("source", ">u4"),
    ("asked_mac", "V6"), ("target", ">u4"),
])  # fmt: skip


def size_of(packets: int) -> Size:
    return Size(packets, packets // PACKETS_PER_FLOW, SNAP_BYTES, whole_frames=False)


def usual(packets: int) -> Records:
    return bulk.records("staggered", size_of(packets))


def longer(packets: int) -> Records:
    """As dense however long it is, whereas `usual` puts any number of packets in 200 s."""
    return bulk.records("staggered", size_of(ROUND_PACKETS), max(packets // ROUND_PACKETS, 1))


def one_packet_flows(packets: int) -> Records:
    return bulk.records("flood", size_of(packets))


def tiny_packets(packets: int) -> Records:
    return _changed(packets, lambda one: replace(one, payload_bytes=one.payload_bytes.clip(max=6)))


def one_flow(packets: int) -> Records:
    rng = np.random.default_rng(0)
    return _painted(bulk.ordinary("concurrent", _flows(replace(size_of(packets), flows=1)), rng))


def collisions(packets: int) -> Records:
    """The worst that traffic can do without the tables' secret: every flow falls to one shard,
    as its addresses and its ports each have the same sum."""
    flows = _flows(size_of(packets))
    flows.server = bulk.FIRST_SERVER + bulk.FIRST_CLIENT + bulk.CLIENTS - flows.client
    flows.server_port = 65_535 - flows.client_port
    return _painted(bulk.ordinary("staggered", flows, np.random.default_rng(0)))


def ipv6(packets: int) -> Records:
    for rows in usual(packets):
        old, (wrapped, new) = headers_of(rows), under(IPV6, rows, TRANSPORT_AT)
        new["ethertype"], new["version"] = 0x86DD, 6 << 28
        new["payload_bytes"] = old["ip_bytes"] - bulk.IP_BYTES
        new["protocol"], new["ttl"] = old["protocol"], old["ttl"]
        for end in ("source", "target"):
            new[end][:, 0], new[end][:, 1:] = 0x2001_0DB8, old[end][:, None]
        yield wrapped


def tunnels(packets: int) -> Records:
    """VXLAN in a VLAN."""
    for rows in usual(packets):
        wrapped, new = under(VXLAN, rows, RECORD_BYTES)
        new["ethertype"], new["vlan"], new["inner_type"], new["version"] = 0x8100, 7, 0x800, 0x4500
        new["ip_bytes"] = new["wire"] - bulk.ETHERNET_BYTES - 4
        new["rest_of_ip"] = bytes([0, 0, 0x40, 0, 64, bulk.UDP, 0, 0, 192, 0, 2, 1, 192, 0, 2, 2])
        new["ports"], new["udp_bytes"] = 50_000 << 16 | 4789, new["ip_bytes"] - bulk.IP_BYTES
        new["flags_and_network"] = 8 << 56 | 1 << 8
        yield wrapped


def protected_air(packets: int) -> Records:
    """The same conversations as a monitor-mode adapter hears them under WPA2."""
    for rows in usual(packets):
        old, (wrapped, new) = headers_of(rows, np.dtype(ETHERNET)), under(WIFI, rows, IP_AT)
        new["radiotap"], new["control"] = RADIOTAP, 0x0840_0000
        new["receiver"], new["transmitter"] = old["target_mac"], old["source_mac"]
        new["sequence"] = np.arange(len(rows)) << 4
        yield wrapped


def arp(packets: int) -> Records:
    """Each packet of a client is a request for its server's address, and each other an answer."""
    for rows in usual(packets):
        old, (wrapped, new) = headers_of(rows), under(ARP, rows[:, :IP_AT], IP_AT)
        asks = old["source"] < bulk.FIRST_SERVER
        new["captured"] = new["wire"] = ARP.itemsize - RECORD_BYTES
        new["ethertype"], new["format"] = 0x0806, bytes.fromhex("000108000604")
        new["operation"], new["sender_mac"] = np.where(asks, 1, 2), new["source_mac"]
        new["source"], new["target"] = old["source"], old["target"]
        new["target_mac"][asks] = b"\xff" * 6
        yield wrapped


def _flows(size: Size) -> np.recarray:
    return bulk.draw_flows(size, 0, np.random.default_rng(0))


def _changed(packets: int, change: Callable[[Batch], Batch]) -> Records:
    batches = bulk.ordinary("staggered", _flows(size_of(packets)), np.random.default_rng(0))
    return _painted(map(change, batches))


def _painted(batches: Iterator[Batch]) -> Records:
    canvas = bulk.new_canvas(SNAP_BYTES, np.random.default_rng(0))
    return (bulk.paint(batch, bulk.EPOCH_S, canvas) for batch in batches)


def under(layout: np.dtype, rows: np.ndarray, kept_from: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's bytes from `kept_from` on, under new headers that start as the old ones did."""
    added = layout.itemsize - kept_from
    wrapped = np.zeros((len(rows), rows.shape[1] + added), np.uint8)
    wrapped[:, :IP_AT], wrapped[:, layout.itemsize :] = rows[:, :IP_AT], rows[:, kept_from:]
    headers = headers_of(wrapped, layout)
    headers["captured"] += added
    headers["wire"] += added
    return wrapped, headers
