"""Packets as a monitor-mode adapter hears them under WPA2: only sizes and times are left."""

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from numpy.random import Generator

from skyshrike.samples.packets import EVERYONE, Host, Message, Packet, merge
from skyshrike.samples.pcap import write_frames
from skyshrike.samples.wire import typed_bytes

LINK_RADIOTAP = 127
# Fields present: flags (no FCS), rate (54 Mbit/s), channel (6, OFDM) and signal (-55 dBm).
RADIOTAP = struct.pack("<BxHIBBHHb", 0, 15, 0b101110, 0, 108, 2437, 0x00C0, -55)
QOS_DATA, TO_DS, FROM_DS, RETRY, PROTECTED = 0x88, 0x01, 0x02, 0x08, 0x40
DIRECT, AD_HOC_BSSID = 0x00, bytes.fromhex("020000000000")
AMSDU_PRESENT, EXTENDED_IV = 0x80, 0x20
SNAP_PREFIX_BYTES, MIC_BYTES, SUBFRAME_HEADER_BYTES, LONGEST_AMSDU_BYTES = 6, 8, 14, 3839
TKIP_MIC_BYTES, GCMP_MIC_BYTES = 12, 16  # the former with its ICV
RELAY_S, RETRY_S, AGGREGATE_WITHIN_S = 0.0003, 0.0002, 0.001


@dataclass
class _Frame:
    time_s: float
    direction: int
    addresses: tuple[bytes, bytes, bytes]  # receiver, transmitter, far end
    msdu_bytes: list[int]

    @property
    def body_bytes(self) -> int:
        *earlier, last = self.msdu_bytes
        return _subframes_bytes(earlier) + SUBFRAME_HEADER_BYTES + last if earlier else last

    def has_room_for(self, later: "_Frame") -> bool:
        return (
            later.time_s - self.time_s <= AGGREGATE_WITHIN_S
            and self.addresses[0] != EVERYONE.mac_bytes
            and _subframes_bytes(self.msdu_bytes + later.msdu_bytes) <= LONGEST_AMSDU_BYTES
        )


def write_monitor_pcap(
    path: Path,
    packets: Iterable[Packet],
    access_point: Host | None,
    rng: Generator,
    *,
    retry_share: float = 0.0,
    aggregate: bool = False,
    mic_bytes: int = MIC_BYTES,
) -> None:
    """Write protected QoS data frames under radiotap.

    A packet between two stations is heard twice, to and from the access point; without
    one it goes straight there. With `aggregate`, packets that follow each other closely
    share a frame (A-MSDU).
    """
    frames = _hops(merge(packets), access_point and access_point.mac_bytes)
    if aggregate:
        frames = _aggregated(frames)
    heard = sorted(_transmissions(frames, retry_share, mic_bytes, rng), key=itemgetter(0))
    write_frames(path, LINK_RADIOTAP, heard)


def _subframes_bytes(msdu_bytes: list[int]) -> int:
    return sum((SUBFRAME_HEADER_BYTES + size + 3) // 4 * 4 for size in msdu_bytes)


def _hops(packets: list[Packet], bssid: bytes | None) -> list[_Frame]:
    frames = []
    for packet in packets:
        time_s, source, target = packet.time_s, packet.source.mac_bytes, packet.target.mac_bytes
        size = SNAP_PREFIX_BYTES + len(typed_bytes(packet))
        if bssid is None:
            frames.append(_Frame(time_s, DIRECT, (target, source, AD_HOC_BSSID), [size]))
            continue
        if source != bssid:
            frames.append(_Frame(time_s, TO_DS, (bssid, source, target), [size]))
            time_s += RELAY_S
        if target != bssid:
            frames.append(_Frame(time_s, FROM_DS, (target, bssid, source), [size]))
    return frames


def _aggregated(frames: list[_Frame]) -> list[_Frame]:
    kept = []
    filling: dict[tuple[bytes, ...], _Frame] = {}
    for frame in frames:
        earlier = filling.get(frame.addresses)
        if earlier and earlier.has_room_for(frame):
            earlier.msdu_bytes += frame.msdu_bytes
        else:
            filling[frame.addresses] = frame
            kept.append(frame)
    return kept


def _transmissions(
    frames: list[_Frame], retry_share: float, mic_bytes: int, rng: Generator
) -> Iterator[Message]:
    sent: Counter[tuple[bytes, ...]] = Counter()
    for frame in frames:
        receiver, transmitter, _ = frame.addresses
        sent[receiver, transmitter] += 1
        number = sent[receiver, transmitter]
        qos = AMSDU_PRESENT if len(frame.msdu_bytes) > 1 else 0
        header = bytes(2) + b"".join(frame.addresses) + struct.pack("<HH", number % 4096 << 4, qos)
        ccmp = struct.pack("<HxBI", number & 0xFFFF, EXTENDED_IV, number >> 16)
        rest = header + ccmp + rng.bytes(frame.body_bytes + mic_bytes)
        flags = frame.direction | PROTECTED
        yield frame.time_s, RADIOTAP + bytes([QOS_DATA, flags]) + rest
        if receiver != EVERYONE.mac_bytes and rng.random() < retry_share:
            yield frame.time_s + RETRY_S, RADIOTAP + bytes([QOS_DATA, flags | RETRY]) + rest
