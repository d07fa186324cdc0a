"""The pcapng format (draft-ietf-opsawg-pcapng): blocks of type, length, body and length again."""

import numpy as np

from skyshrike.capture import pcapng_options as options
from skyshrike.capture.frames import MAX_BLOCK_BYTES, Stop, untimed_remark
from skyshrike.capture.pcapng_options import first_half
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import new_record, record_type
from skyshrike.kernels.wire import Bytes, read_u32, read_u32_be
from skyshrike.times import NS_PER_S
from skyshrike.words import counted

MAGIC = b"\x0a\x0d\x0d\x0a"
MAX_INTERFACES = 4096
LAST_SECOND = 1 << 32  # the year 2106, as in pcap; it keeps sums of times within 64 bits

SECTION = 0x0A0D0D0A
INTERFACE = 1
OLD_PACKET = 2
SIMPLE_PACKET = 3
STATISTICS = 5
ENHANCED_PACKET = 6

LENGTH_AT = 4
BODY_AT = 8
EMPTY_BLOCK_BYTES = 12

BIG_ENDIAN_MARK = 0x1A2B3C4D
VERSION_AT = 12
VERSION = 1
SNAP_AT = 12
INTERFACE_OPTIONS_AT = 16
STATISTICS_OPTIONS_AT = 20

TIME_HIGH_AT = 12
TIME_LOW_AT = 16
CAPTURED_AT = 20
WIRE_AT = 24
PACKET_AT = 28
SIMPLE_PACKET_AT = 12
UNKNOWN_DROPS = 0xFFFF

SOUND = -1  # no reason to stop

_FILE = record_type(
    interfaces="i8",  # in this section
    most_interfaces="i8",
    last_time="i8",
    untimed="i8",
    out_of_range="i8",
    dropped_between="i8",  # by what packets say; statistics may count the same frames
    dropped_in_all="i8",
    big_endian="?",
)


class Pcapng:
    def __init__(self) -> None:
        self._file = new_record(_FILE)
        self._interfaces = np.empty(MAX_INTERFACES, options.INTERFACE)

    @property
    def interface_count(self) -> int:
        return int(self._file["most_interfaces"])

    def walk(self, data: Bytes, at: int, frames: np.ndarray) -> tuple[int, int, int]:
        """Describe the frames from `at` on. Return their number, their end and why they end."""
        return _walk(data, at, frames, self._file, self._interfaces)

    def remarks(self) -> list[str]:
        file = self._file
        remarks = untimed_remark(int(file["untimed"]))
        if count := int(file["out_of_range"]):
            frames = counted(count, "frame")
            remarks.append(f"the time of {frames} is not within 1970 to 2106, and was moved there")
        if count := int(max(file["dropped_between"], file["dropped_in_all"])):
            remarks.append(f"the program that captured it dropped {counted(count, 'frame')}")
        return remarks


@kernel
def _walk(
    data: Bytes, at: int, frames: np.ndarray, file: Record, interfaces: np.ndarray
) -> tuple[int, int, int]:
    count = 0
    while count < len(frames):
        if at + EMPTY_BLOCK_BYTES > len(data):
            return count, at, Stop.NEEDS_BYTES.value
        kind = read_u32(data, at, file.big_endian)
        if kind == SECTION:
            file.big_endian = read_u32_be(data, at + BODY_AT) == BIG_ENDIAN_MARK
        length = read_u32(data, at + LENGTH_AT, file.big_endian)
        if length < EMPTY_BLOCK_BYTES or length > MAX_BLOCK_BYTES or length % 4:
            return count, at, Stop.BAD_LENGTH.value
        if at + length > len(data):
            return count, at, Stop.NEEDS_BYTES.value
        if read_u32(data, at + length - 4, file.big_endian) != length:
            return count, at, Stop.BAD_LENGTH.value

        block, stop = data[at : at + length - 4], SOUND
        if kind == ENHANCED_PACKET or kind == SIMPLE_PACKET or kind == OLD_PACKET:
            stop = _read_packet(block, kind, frames[count], file, interfaces)
            frames[count].at += at
            count += stop == SOUND
        elif kind == SECTION:
            stop = _read_section(block, file)
        elif kind == INTERFACE:
            if count and file.interfaces == file.most_interfaces:  # earlier frames knew fewer
                return count, at, Stop.FRAMES_FULL.value
            stop = _read_interface(block, file, interfaces)
        elif kind == STATISTICS:
            _read_statistics(block, file, interfaces)
        if stop != SOUND:
            return count, at, stop
        at += length
    return count, at, Stop.FRAMES_FULL.value


@inline
def _read_section(block: Bytes, file: Record) -> int:
    file.interfaces, big = 0, file.big_endian
    if len(block) <= VERSION_AT or first_half(read_u32(block, VERSION_AT, big), big) != VERSION:
        return Stop.UNKNOWN_VERSION.value
    return SOUND


@inline
def _read_interface(block: Bytes, file: Record, interfaces: np.ndarray) -> int:
    if file.interfaces == MAX_INTERFACES:
        return Stop.TOO_MANY_INTERFACES.value
    interface, big = interfaces[file.interfaces], file.big_endian
    if len(block) <= SNAP_AT or not options.describe(interface, block[INTERFACE_OPTIONS_AT:], big):
        return Stop.BAD_INTERFACE.value
    interface.link_type = first_half(read_u32(block, BODY_AT, big), big)
    interface.snap_bytes = read_u32(block, SNAP_AT, big) or MAX_BLOCK_BYTES
    interface.dropped = 0
    file.interfaces += 1
    file.most_interfaces = max(file.most_interfaces, file.interfaces)
    return SOUND


@inline
def _read_statistics(block: Bytes, file: Record, interfaces: np.ndarray) -> None:
    counts, big = block[STATISTICS_OPTIONS_AT:], file.big_endian
    if len(counts) and read_u32(block, BODY_AT, big) < file.interfaces:
        interface = interfaces[read_u32(block, BODY_AT, big)]
        dropped = options.drops(counts, options.DROPPED_BY_ADAPTER, big)
        dropped += options.drops(counts, options.DROPPED_BY_SYSTEM, big)
        added = max(dropped - interface.dropped, 0)
        interface.dropped += added
        file.dropped_in_all += added


@inline
def _read_packet(
    block: Bytes, kind: int, frame: Record, file: Record, interfaces: np.ndarray
) -> int:
    start, big = SIMPLE_PACKET_AT if kind == SIMPLE_PACKET else PACKET_AT, file.big_endian
    if start > len(block):
        return Stop.BAD_LENGTH.value
    word = read_u32(block, BODY_AT, big)
    number = word if kind == ENHANCED_PACKET else first_half(word, big) * (kind == OLD_PACKET)
    if number >= file.interfaces:
        return Stop.UNKNOWN_INTERFACE.value
    interface = interfaces[number]
    frame.fcs_bytes = interface.fcs_bytes

    if kind == SIMPLE_PACKET:  # it has no time of its own
        wire, captured = word, min(word, len(block) - start, interface.snap_bytes)
        file.untimed += 1
    else:
        wire, captured = read_u32(block, WIRE_AT, big), read_u32(block, CAPTURED_AT, big)
        if start + captured > len(block):
            return Stop.BAD_LENGTH.value
        units = read_u32(block, TIME_HIGH_AT, big) << 32 | read_u32(block, TIME_LOW_AT, big)
        _note_time(units, interface, file)
        if kind == OLD_PACKET and first_half(word, not big) != UNKNOWN_DROPS:
            file.dropped_between += first_half(word, not big)
        rest = block[start + captured + -captured % 4 :]
        if len(rest):
            frame.fcs_bytes = options.fcs_bytes(interface, rest, big)
            file.dropped_between += options.drops(rest, options.DROPPED_BEFORE, big)

    frame.time, frame.link_type, frame.interface = file.last_time, interface.link_type, number
    frame.at, frame.captured_bytes, frame.wire_bytes = start, captured, max(wire, captured)
    return SOUND


@inline
def _note_time(units: int, interface: Record, file: Record) -> None:
    whole, fraction = divmod(np.uint64(units), interface.units_per_s)
    seconds = widen(min(whole, np.uint64(2 * options.FARTHEST_OFFSET_S))) + interface.offset_s
    within = min(max(seconds, 0), LAST_SECOND)
    file.last_time = within * NS_PER_S + int(fraction * interface.unit_ns)
    file.out_of_range += within != seconds
    file.untimed += units == 0
