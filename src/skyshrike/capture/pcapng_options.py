"""The options that end a pcapng block: each a code, a length and a value, padded to four bytes."""

from typing import NamedTuple

from skyshrike.capture.frames import BAD_FCS
from skyshrike.kernels.jit import Record, inline, outline
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.wire import Bytes, read_u8, read_u32
from skyshrike.times import NS_PER_S


class Option(NamedTuple):
    code: int
    size: int  # 1, 4 or 8 bytes of one integer
    default: int = 0


END = 0
# Of an interface, of a packet, and of statistics, which count from the start of the capture.
RESOLUTION, FCS_LENGTH, OFFSET = Option(9, 1, default=6), Option(13, 1), Option(14, 8)
FLAGS, DROPPED_BEFORE = Option(2, 4), Option(4, 8)
DROPPED_BY_ADAPTER, DROPPED_BY_SYSTEM = Option(5, 8), Option(7, 8)

POWER_OF_TWO = 0x80
FINEST_POWER_OF_TWO, FINEST_POWER_OF_TEN = 62, 18
FARTHEST_OFFSET_S = 1 << 61  # so that adding it cannot overflow
FLAGS_FCS_SHIFT = 5
FLAGS_CRC_ERROR = 1 << 24
MOST_DROPS = 1 << 40  # writers mark an unknown count with ones

INTERFACE = record_type(
    snap_bytes="i8",
    units_per_s="u8",
    unit_ns="f8",
    offset_s="i8",
    dropped="i8",
    link_type="u2",
    fcs_bytes="i1",
)


@inline
def first_half(word: int, big: bool) -> int:
    """Of two 16-bit fields that were read as one word."""
    return word >> 16 if big else word & 0xFFFF


@outline
def _option(options: Bytes, option: Option, big: bool) -> int:
    code, size, default = option
    at = 0
    while at + 8 <= len(options):
        word = read_u32(options, at, big)
        found, length = first_half(word, big), first_half(word, not big)
        at += 4
        if found == END or at + length > len(options):
            break
        if found == code and length == size:
            if size < 8:
                return read_u8(options, at) if size == 1 else read_u32(options, at, big)
            first, second = read_u32(options, at, big), read_u32(options, at + 4, big)
            return first << 32 | second if big else second << 32 | first
        at += length + 3 & -4
    return default


@inline
def describe(interface: Record, options: Bytes, big: bool) -> bool:
    """False if its unit of time is finer than any clock's."""
    resolution = _option(options, RESOLUTION, big)
    is_binary, power = resolution & POWER_OF_TWO, resolution & ~POWER_OF_TWO
    if power > (FINEST_POWER_OF_TWO if is_binary else FINEST_POWER_OF_TEN):
        return False
    interface.units_per_s = (2 if is_binary else 10) ** power
    interface.unit_ns = NS_PER_S / interface.units_per_s
    offset_s = _option(options, OFFSET, big)
    interface.offset_s = min(max(offset_s, -FARTHEST_OFFSET_S), FARTHEST_OFFSET_S)
    length = _option(options, FCS_LENGTH, big)  # the draft says bits; its example is bytes
    interface.fcs_bytes = length // 8 or length
    return True


@inline
def fcs_bytes(interface: Record, options: Bytes, big: bool) -> int:
    flags = _option(options, FLAGS, big)
    if flags & FLAGS_CRC_ERROR:
        return BAD_FCS
    return flags >> FLAGS_FCS_SHIFT & 0xF or interface.fcs_bytes


@inline
def drops(options: Bytes, option: Option, big: bool) -> int:
    count = _option(options, option, big)
    return count if 0 < count < MOST_DROPS else 0
