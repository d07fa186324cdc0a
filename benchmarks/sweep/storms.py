"""Attacks in which every packet is a new lie. Each gives records, one a row."""

import re

import numpy as np

from benchmarks import bulk_capture as bulk
from benchmarks.bulk_capture import RECORD, RECORD_BYTES, headers_of
from benchmarks.sweep.generated import (
    ARP,
    ETHERNET,
    IP_AT,
    TRANSPORT_AT,
    Records,
    arp,
    under,
    usual,
)
from skyshrike.samples.remote_id import Aircraft, Place, remote_id_element
from skyshrike.samples.wifi import AccessPoint

DHCP = np.dtype([
    *ETHERNET,
    ("version", ">u2"), ("ip_bytes", ">u2"), ("rest_of_ip", "V16"), ("ports", ">u4"),
    ("udp_bytes", ">u2"), ("checksum", ">u2"), ("operation", ">u4"), ("times_and_addresses", "V24"),
    ("client_mac", "V6"), ("names", "V202"), ("options", "V8"),
])  # fmt: skip
FORGED_PER_S = 2000  # about as many as one channel carries
ATTACKER = bytes.fromhex("02ee00000001")


def arp_storm(packets: int) -> Records:
    """One station answers every packet unasked, as if it were the sender."""
    for rows in arp(packets):
        new = headers_of(rows, ARP)
        new["operation"], new["source_mac"], new["sender_mac"] = 2, ATTACKER, ATTACKER
        yield rows


def dhcp_storm(packets: int) -> Records:
    """One station asks for a lease in every packet, each time in a new name."""
    rng = np.random.default_rng(0)
    for rows in usual(packets):
        wrapped, new = under(DHCP, rows[:, :IP_AT], IP_AT)
        new["captured"] = new["wire"] = DHCP.itemsize - RECORD_BYTES
        new["source_mac"], new["target_mac"] = ATTACKER, b"\xff" * 6
        new["version"], new["ip_bytes"] = 0x4500, DHCP.itemsize - IP_AT
        new["rest_of_ip"] = bytes([0, 0, 0, 0, 64, bulk.UDP, 0, 0, 0, 0, 0, 0, 255, 255, 255, 255])
        new["ports"], new["udp_bytes"] = 68 << 16 | 67, DHCP.itemsize - TRANSPORT_AT
        new["operation"], new["options"] = 0x0101_0600, bytes.fromhex("63825363 350101 ff")
        new["client_mac"] = np.frombuffer(rng.bytes(6 * len(rows)), "V6")
        yield wrapped


def forged_beacons(packets: int) -> Records:
    """Each is of a new network, with a new name."""
    return _numbered(_forger(b"Free-AAAAAAAA").beacon(0, 0)[1], packets)


def forged_swarm(packets: int) -> Records:
    """Each beacon is the Remote ID of a new aircraft, from a new address."""
    aircraft = Aircraft("1ABCFAAAAAAAA", lambda _: Place(47.2, 8.7, 100))
    return _numbered(_forger(b"RID").beacon(0, 0, remote_id_element(aircraft, 0, 0))[1], packets)


def _forger(ssid: bytes) -> AccessPoint:
    return AccessPoint("02:00:aa:bb:cc:dd", ssid, uptime_s=0)


def _numbered(frame: bytes, packets: int) -> Records:
    """Copies that have their number for the address bytes aa:bb:cc:dd, and in eight letters A."""
    template = bytes(RECORD_BYTES) + frame
    for first in range(0, packets, bulk.BATCH_PACKETS):
        numbers = np.arange(first, min(first + bulk.BATCH_PACKETS, packets))
        rows = np.tile(np.frombuffer(template, np.uint8), (len(numbers), 1))
        scattered = (numbers * 0x9E37_79B1).astype(">u4").view(np.uint8).reshape(-1, 4)
        letters = ord("A") + np.hstack([scattered >> 4, scattered & 0xF])
        for stand_in, values in (b"\xaa\xbb\xcc\xdd", scattered), (b"A" * 8, letters):
            for found in re.finditer(stand_in, template):
                rows[:, found.start() : found.end()] = values
        headers = headers_of(rows, np.dtype(RECORD))
        seconds, beats = np.divmod(numbers, FORGED_PER_S)
        headers["seconds"] = bulk.EPOCH_S + seconds
        headers["microseconds"] = beats * 1_000_000 // FORGED_PER_S
        headers["captured"] = headers["wire"] = len(frame)
        yield rows
