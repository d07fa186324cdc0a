"""Writing packets to a pcap file."""

import struct
from collections.abc import Iterable
from pathlib import Path

from skyshrike.files import replacing
from skyshrike.samples.packets import Message, Packet, merge
from skyshrike.samples.wire import typed_bytes

EPOCH_S = 1_767_268_800  # time zero of every scenario: noon UTC on 1 January 2026
MAGIC, VERSION, SNAP_BYTES = 0xA1B2C3D4, (2, 4), 65_535
LINK_ETHERNET = 1


def write_pcap(path: Path, packets: Iterable[Packet]) -> None:
    """Write Ethernet frames in time order."""
    frames = (
        (packet.time_s, packet.target.mac_bytes + packet.source.mac_bytes + typed_bytes(packet))
        for packet in merge(packets)
    )
    write_frames(path, LINK_ETHERNET, frames)


def write_frames(path: Path, link_type: int, frames: Iterable[Message]) -> None:
    with replacing(path) as scratch, scratch.open("wb") as out:
        out.write(struct.pack("<IHHiIII", MAGIC, *VERSION, 0, 0, SNAP_BYTES, link_type))
        for time_s, frame in frames:
            seconds, microseconds = divmod(round(time_s * 1e6), 1_000_000)
            out.write(struct.pack("<IIII", EPOCH_S + seconds, microseconds, len(frame), len(frame)))
            out.write(frame)
