"""The public captures: their labels, and their packets in a form that can be rewritten."""

import csv
import os
import re
import struct
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skyshrike.capture.inputs import find_inputs
from skyshrike.capture.reader import Capture
from skyshrike.decode.records import UDP, Content, Kind
from skyshrike.samples import Host, Packet, host
from skyshrike.samples.packets import EVERYONE, Protocol
from skyshrike.stream.packets import PacketStream
from skyshrike.times import NS_PER_S
from skyshrike.views.shards import Limits, copied, join
from skyshrike.views.text import end_text

HEADER_BYTES, UDP_HEADER_BYTES, LONGEST_IP_BYTES = 28, 8, 65_000
LONGEST_PAUSE_S = 60  # that still counts as time covered
# Only these hold both control and video, by their entries in the index.
WITH_SHAPE = re.compile(r"video.*\d+ control packets")
NEUTRAL_DRONE, NEUTRAL_CONTROLLER = host("10.9.0.1"), host("10.9.0.2")
_IP = r"\d+\.\d+\.\d+\.\d+"


class Labelled(NamedTuple):
    path: Path
    label: str
    family: str
    truth: str
    repository: str

    @property
    def has_shape(self) -> bool:
        return self.label == "drone" and WITH_SHAPE.search(self.truth) is not None

    @property
    def parties(self) -> tuple[str, str]:
        """The IP addresses of the drone and its controller."""
        if "TCP on" in self.truth:  # both ends on one host
            return (re.findall(_IP, self.truth)[0],) * 2
        drone, controller = (
            re.findall(rf"(?:{role}) (?:\S+ )?({_IP})", self.truth)[0]
            for role in ("drone|vehicle|PX4", "controller|ground station")
        )
        return drone, controller


def data_folder() -> Path:
    folder = os.environ.get("SKYSHRIKE_DATA")
    if not folder:
        sys.exit("set SKYSHRIKE_DATA to the folder that holds captures/SOURCES.tsv")
    return Path(folder)


def labelled(data: Path, *labels: str) -> list[Labelled]:
    """The packet captures that have any of the labels."""
    with (data / "captures/SOURCES.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return [
        Labelled(data / "captures" / row["file"], *(row[name] for name in Labelled._fields[1:]))
        for row in rows
        if row["label"] in labels and row["link_type"] != "tlog"
    ]


def covered_s(capture: Labelled) -> float:
    """The time that a capture covers, without its long pauses and leaps."""
    gaps_s = np.diff(np.maximum.accumulate(_records(capture.path)["clock"])) / NS_PER_S
    return float(gaps_s[gaps_s <= LONGEST_PAUSE_S].sum())


def between_neutral_hosts(capture: Labelled, routed: bool = False) -> list[Packet]:
    """The sizes and times of a capture's data, with new addresses and empty payloads.

    With `routed`, hosts that shared a MAC address still do, as those behind a router would.
    """
    records = _data(capture.path)
    ends = end_text(records, "source", "target")
    hosts: dict[object, Host] = {}
    if capture.label == "drone":
        hosts.update(zip(capture.parties, (NEUTRAL_DRONE, NEUTRAL_CONTROLLER), strict=True))

    def neutral(address: str, mac: int) -> Host:
        if mac >> 40 & 1:
            return EVERYONE
        key = mac if routed and mac else address
        if key not in hosts:
            hosts[key] = host(f"10.8.{len(hosts) // 250}.{len(hosts) % 250 + 1}")
        return hosts[key]

    sizes = records["ip_bytes"].clip(HEADER_BYTES, LONGEST_IP_BYTES) - HEADER_BYTES
    sources, targets = (
        map(neutral, ends[end], records[f"{end}_mac"].tolist()) for end in ("source", "target")
    )
    return [
        Packet(time_s, source, target, Protocol.UDP, bytes(size))
        for time_s, source, target, size in zip(
            _times_s(records), sources, targets, sizes.tolist(), strict=True
        )
    ]


def with_framing_broken(capture: Labelled) -> list[Packet]:
    """A drone capture's UDP, with the first and last bytes of each known frame changed."""
    records = _data(capture.path)
    records = records[records["protocol"] == UDP]
    frames = [
        (int(frame["time"]), bytes(data[frame["at"] : frame["at"] + frame["captured_bytes"]]))
        for data, piece in Capture(str(capture.path)).pieces()
        for frame in piece
    ]
    at_time: dict[int, bytes] = {}
    for time, frame in frames:
        at_time[time] = at_time.get(time, b"") + frame

    packets, ends = [], end_text(records, "source", "target")
    for record, time_s, *addresses in zip(records, _times_s(records), *ends.values(), strict=True):
        if ":" in addresses[0]:
            continue
        ports, size = (
            (int(record["source_port"]), int(record["target_port"])),
            int(record["payload_bytes"]),
        )
        frame = at_time[int(record["time"])]
        start = frame.find(struct.pack("!HHH", *ports, size + UDP_HEADER_BYTES)) + UDP_HEADER_BYTES
        payload = bytearray(frame[start : start + size])
        if record["content"] >= Content.MAVLINK:
            payload[0] ^= 0x35
            payload[-1] ^= 0x5C
        packets.append(Packet(time_s, *map(host, addresses), Protocol.UDP, bytes(payload), *ports))
    return packets


@cache
def _records(path: Path) -> np.ndarray:
    stream = PacketStream(find_inputs(path), Limits().batch_packets)
    return join([copied(batch.packets) for batch in stream])


def _data(path: Path) -> np.ndarray:
    records = _records(path)
    return records[np.isin(records["kind"], [Kind.IP, Kind.PROTECTED]) & ~records["repeated"]]


def _times_s(records: np.ndarray) -> list[float]:
    return ((records["clock"] - records["clock"][:1]) / NS_PER_S).tolist()
