"""The pcap format (draft-ietf-opsawg-pcap): a file header, then a 16-byte header a frame."""

import struct

import numpy as np

from skyshrike.capture.frames import MAX_FRAME_BYTES, Stop, untimed_remark
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import new_record, record_type
from skyshrike.kernels.wire import Bytes, read_u32, read_u32_be, read_u32_le
from skyshrike.times import NS_PER_S

MICROSECONDS, NANOSECONDS, MODIFIED = KINDS = 0xA1B2C3D4, 0xA1B23C4D, 0xA1B2CD34
MAGICS = {struct.pack(order, kind) for kind in KINDS for order in (">I", "<I")}

FILE_HEADER_BYTES = 24
LINK_TYPE_AT = 20
HAS_FCS = 1 << 26  # in the link type's word
FCS_SHIFT = 28  # to its length, in pairs of bytes

SECONDS_AT = 0
FRACTION_AT = 4
CAPTURED_AT = 8
WIRE_AT = 12
HEADER_BYTES = 16
MODIFIED_HEADER_BYTES = 24  # of a patched tcpdump, which some routers still write

_FILE = record_type(
    header_bytes="i8", unit_ns="i8", untimed="i8", link_type="u2", fcs_bytes="i1", big_endian="?"
)


class Pcap:
    interface_count = 1

    def __init__(self) -> None:
        self._file = new_record(_FILE)

    def walk(self, data: Bytes, at: int, frames: np.ndarray) -> tuple[int, int, int]:
        """Describe the frames from `at` on. Return their number, their end and why they end."""
        return _walk(data, at, frames, self._file)

    def remarks(self) -> list[str]:
        return untimed_remark(int(self._file["untimed"]))


@kernel
def _walk(data: Bytes, at: int, frames: np.ndarray, file: Record) -> tuple[int, int, int]:
    count = 0
    while count < len(frames):
        if at + HEADER_BYTES > len(data):
            return count, at, Stop.NEEDS_BYTES.value
        captured = read_u32(data, at + CAPTURED_AT, file.big_endian)
        wire = read_u32(data, at + WIRE_AT, file.big_endian)
        # Another file header may follow, where captures were joined by `cat`.
        if not file.header_bytes or (captured | wire == 0 and _has_magic(data, at)):
            if at + FILE_HEADER_BYTES > len(data):
                return count, at, Stop.NEEDS_BYTES.value
            _read_file_header(data, at, file)
            at += FILE_HEADER_BYTES
            continue

        seconds = read_u32(data, at + SECONDS_AT, file.big_endian)
        fraction = read_u32(data, at + FRACTION_AT, file.big_endian)
        if captured > MAX_FRAME_BYTES or captured | wire | seconds == 0:  # zeros: a crashed writer
            return count, at, Stop.BAD_LENGTH.value
        start = at + file.header_bytes
        if start + captured > len(data):
            return count, at, Stop.NEEDS_BYTES.value

        frame = frames[count]
        frame.time = seconds * NS_PER_S + fraction * file.unit_ns
        frame.at, frame.captured_bytes, frame.wire_bytes = start, captured, max(wire, captured)
        frame.link_type, frame.fcs_bytes, frame.interface = file.link_type, file.fcs_bytes, 0
        file.untimed += frame.time == 0
        count, at = count + 1, start + captured
    return count, at, Stop.FRAMES_FULL.value


@inline
def _has_magic(data: Bytes, at: int) -> bool:
    return read_u32_be(data, at) in KINDS or read_u32_le(data, at) in KINDS


@inline
def _read_file_header(data: Bytes, at: int, file: Record) -> None:
    file.big_endian = read_u32_be(data, at) in KINDS
    kind = read_u32(data, at, file.big_endian)
    file.unit_ns = 1 if kind == NANOSECONDS else 1000
    file.header_bytes = MODIFIED_HEADER_BYTES if kind == MODIFIED else HEADER_BYTES
    link = read_u32(data, at + LINK_TYPE_AT, file.big_endian)
    file.link_type = link & 0xFFFF
    file.fcs_bytes = 2 * (link >> FCS_SHIFT) if link & HAS_FCS else 0
