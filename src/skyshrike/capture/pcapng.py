"""The pcapng format (draft-ietf-opsawg-pcapng): blocks of type, length, body and length again.

The kernel walks packet blocks. It stops at section and interface headers, which Python reads.
"""

import struct

import numpy as np

from skyshrike.capture.frames import MAX_BLOCK_BYTES, NS_PER_S, DamageError, Stop
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import new_record, record_type
from skyshrike.kernels.wire import Bytes, read_u32, read_u32_be

MAGIC = b"\x0a\x0d\x0d\x0a"
MAX_INTERFACES = 4096
LAST_SECOND = 1 << 32  # the year 2106, as in pcap; it keeps sums of times within 64 bits

SECTION = 0x0A0D0D0A
INTERFACE = 1
OLD_PACKET = 2
SIMPLE_PACKET = 3
ENHANCED_PACKET = 6

LENGTH_AT = 4
BODY_AT = 8
EMPTY_BLOCK_BYTES = 12
BIG_ENDIAN_MARK = 0x1A2B3C4D

TIME_HIGH_AT = 12
TIME_LOW_AT = 16
CAPTURED_AT = 20
WIRE_AT = 24
PACKET_AT = 28
SIMPLE_PACKET_AT = 12

OPTIONS_AT = 16
RESOLUTION_OPTION = 9
OFFSET_OPTION = 14

_INTERFACE = record_type(
    link_type="i8", snap_bytes="i8", units_per_s="i8", unit_ns="f8", offset_s="i8"
)
_SECTION = record_type(big_endian="?", interfaces="i8", last_time="i8")


class Pcapng:
    def __init__(self) -> None:
        self._section = new_record(_SECTION)
        self._interfaces = np.empty(MAX_INTERFACES, _INTERFACE)

    @property
    def interface_count(self) -> int:
        return int(self._section["interfaces"])

    def walk(self, data: Bytes, at: int, frames: np.ndarray) -> tuple[int, int, Stop]:
        """Describe the frames from `at` on. Return their number, their end and why they end."""
        count, at, stop = _walk(data, at, frames, self._section, self._interfaces)
        if stop == Stop.HEADER and not count:  # a header waits until earlier frames are delivered
            order = ">" if self._section["big_endian"] else "<"
            kind, length = struct.unpack_from(order + "II", data.data, at)
            if kind == SECTION:
                self._section["interfaces"] = 0
            else:
                self._add_interface(data[at : at + length - 4].tobytes(), order)
            at += length
        return count, at, Stop(stop)

    def _add_interface(self, block: bytes, order: str) -> None:
        if self.interface_count == MAX_INTERFACES:
            raise DamageError(f"more than {MAX_INTERFACES} interfaces")
        units_per_s, offset_s = 10**6, 0
        try:
            link_type, snap_bytes = struct.unpack_from(order + "H2xI", block, BODY_AT)
            at = OPTIONS_AT
            while at < len(block):
                code, length = struct.unpack_from(order + "HH", block, at)
                if code == RESOLUTION_OPTION:
                    (power,) = struct.unpack_from("B", block, at + 4)
                    units_per_s = 2 ** (power & 0x7F) if power & 0x80 else 10**power
                elif code == OFFSET_OPTION:
                    (offset_s,) = struct.unpack_from(order + "q", block, at + 4)
                at += 4 + length + -length % 4
            self._interfaces[self.interface_count] = (
                link_type,
                snap_bytes or MAX_BLOCK_BYTES,
                units_per_s,
                NS_PER_S / units_per_s,
                offset_s,
            )
        except (struct.error, OverflowError):
            raise DamageError("a malformed interface description") from None
        self._section["interfaces"] += 1


@inline
def _time_ns(units: int, interface: Record) -> int:
    seconds, fraction = divmod(units, interface.units_per_s)
    seconds = min(max(seconds + interface.offset_s, 0), LAST_SECOND)
    return seconds * NS_PER_S + int(fraction * interface.unit_ns)


@kernel
def _walk(
    data: Bytes, at: int, frames: np.ndarray, section: Record, interfaces: np.ndarray
) -> tuple[int, int, int]:
    count = 0
    while count < len(frames):
        if at + EMPTY_BLOCK_BYTES > len(data):
            return count, at, Stop.NEEDS_BYTES.value
        kind = read_u32(data, at, section.big_endian)
        if kind == SECTION:
            section.big_endian = read_u32_be(data, at + BODY_AT) == BIG_ENDIAN_MARK
        big = section.big_endian
        length = read_u32(data, at + LENGTH_AT, big)
        if length < EMPTY_BLOCK_BYTES or length > MAX_BLOCK_BYTES or length % 4:
            return count, at, Stop.BAD_LENGTH.value
        if at + length > len(data):
            return count, at, Stop.NEEDS_BYTES.value
        if read_u32(data, at + length - 4, big) != length:
            return count, at, Stop.BAD_LENGTH.value
        if kind == SECTION or kind == INTERFACE:
            return count, at, Stop.HEADER.value
        if kind != ENHANCED_PACKET and kind != SIMPLE_PACKET and kind != OLD_PACKET:
            at += length
            continue

        packet_at = SIMPLE_PACKET_AT if kind == SIMPLE_PACKET else PACKET_AT
        room = length - packet_at - 4
        if room < 0:
            return count, at, Stop.BAD_LENGTH.value
        first_word = read_u32(data, at + BODY_AT, big)
        number = 0 if kind == SIMPLE_PACKET else first_word
        if kind == OLD_PACKET:  # a 16-bit number, then a count of drops
            number = number >> 16 if big else number & 0xFFFF
        if number >= section.interfaces:
            return count, at, Stop.BAD_INTERFACE.value
        interface = interfaces[number]

        if kind == SIMPLE_PACKET:  # it has no time of its own
            wire = first_word
            captured = min(wire, room, interface.snap_bytes)
        else:
            wire = read_u32(data, at + WIRE_AT, big)
            captured = read_u32(data, at + CAPTURED_AT, big)
            if captured > room:
                return count, at, Stop.BAD_LENGTH.value
            high = read_u32(data, at + TIME_HIGH_AT, big)
            low = read_u32(data, at + TIME_LOW_AT, big)
            section.last_time = _time_ns(high << 32 | low, interface)

        frame = frames[count]
        frame.time = section.last_time
        frame.at = at + packet_at
        frame.captured_bytes = captured
        frame.wire_bytes = max(wire, captured)
        frame.link_type = interface.link_type
        frame.interface = number
        count += 1
        at += length
    return count, at, Stop.FRAMES_FULL.value
