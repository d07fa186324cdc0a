"""Copying the frames of some parties to a pcap file."""

import struct
from collections.abc import Iterable
from ipaddress import ip_address

import numpy as np

from skyshrike.capture.frames import MAX_FRAME_BYTES
from skyshrike.capture.pcap import CAPTURED_AT, HEADER_BYTES, NANOSECONDS
from skyshrike.kernels.jit import inline, kernel
from skyshrike.kernels.wire import Bytes
from skyshrike.times import NS_PER_S
from skyshrike.words import is_mac

VERSION = 2, 4
SNAP_BYTES = MAX_FRAME_BYTES // 4  # the most that other readers take
SEARCHED_BYTES = 192  # room for a radio header, 802.11 and a tunnel
LONGEST_ADDRESS = 16


def file_header(link_type: int) -> bytes:
    return struct.pack("<IHHiIII", NANOSECONDS, *VERSION, 0, 0, SNAP_BYTES, link_type)


def patterns_of(addresses: Iterable[str]) -> np.ndarray:
    """A row for each way that they are written in a frame: its length, then its bytes."""
    forms = []
    for address in addresses:
        if is_mac(address):
            mac = bytes.fromhex(address.replace(":", ""))
            forms += [mac, mac[::-1]]  # Bluetooth's order
        else:
            forms.append(ip_address(address).packed)
    rows = [[len(form), *form.ljust(LONGEST_ADDRESS, b"\0")] for form in forms]
    return np.array(rows, np.uint8).reshape(len(rows), 1 + LONGEST_ADDRESS)


def records_of(data: Bytes, frames: np.ndarray, patterns: np.ndarray) -> Bytes:
    """The pcap records of the frames whose headers hold a pattern; with no patterns, of all."""
    out = np.empty(len(data) + HEADER_BYTES * len(frames), np.uint8)
    return out[: _write(data, frames, patterns, out)]


def records_within(records: Bytes, most_bytes: int) -> Bytes:
    """As many whole records from the start as fit."""
    if len(records) <= most_bytes:
        return records
    end = following = 0
    while following <= most_bytes:
        end = following
        following += HEADER_BYTES + struct.unpack_from("<I", records.data, end + CAPTURED_AT)[0]
    return records[:end]


@inline
def _holds(frame: Bytes, patterns: np.ndarray) -> bool:
    for row in range(len(patterns)):
        length = patterns[row, 0]
        for at in range(min(len(frame), SEARCHED_BYTES) - length + 1):
            matched = 0
            while matched < length and frame[at + matched] == patterns[row, 1 + matched]:
                matched += 1
            if matched == length:
                return True
    return len(patterns) == 0


@kernel
def _write(data: Bytes, frames: np.ndarray, patterns: np.ndarray, out: Bytes) -> int:
    end = 0
    for number in range(len(frames)):
        header = frames[number]
        frame = data[header.at : header.at + min(header.captured_bytes, SNAP_BYTES)]
        if not _holds(frame, patterns):
            continue
        seconds, fraction = divmod(header.time, NS_PER_S)
        for word in (seconds, fraction, len(frame), np.int64(header.wire_bytes)):
            for shift in range(0, 32, 8):
                out[end] = word >> shift & 0xFF
                end += 1
        for at in range(len(frame)):
            out[end + at] = frame[at]
        end += len(frame)
    return end
