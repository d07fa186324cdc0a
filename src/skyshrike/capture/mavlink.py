"""MAVLink framing: where a frame ends, and whether its checksum holds.

v1: FE, length, sequence, system, component, id, payload, checksum.
v2: FD, length, two bytes of flags, sequence, system, component, id (3), payload, checksum, and
    if signed: link, timestamp (6), signature (6).
"""

from enum import IntEnum, auto

import numpy as np

from skyshrike.capture.mavlink_seeds import SEEDS
from skyshrike.kernels.jit import inline, step, widen
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32_le

V1 = 0xFE
V2 = 0xFD
V1_HEADER_BYTES = 6
V2_HEADER_BYTES = 10
LENGTH_AT = 1
INCOMPATIBLE_AT = 2
V1_SEQUENCE_AT = 2  # the system, the component and the id follow it
V2_SEQUENCE_AT = 4
CHECKSUM_BYTES = 2
SIGNED = 0x01
SIGNATURE_BYTES = 13
LONGEST_FRAME_BYTES = 280
POLYNOMIAL = 0x8408

_IDS, _SEEDS = np.array(sorted(SEEDS.items()), np.int32).T.copy()


def _checksum_tables() -> np.ndarray:
    """CRC-16/MCRF4XX of each byte, followed by none to three zeros."""
    tables, sums = np.empty((4, 256), np.uint16), np.arange(256)
    for table in tables:
        for _ in range(8):
            sums = sums >> 1 ^ POLYNOMIAL * (sums & 1)
        table[:] = sums
    return tables


_LAST, _THIRD, _SECOND, _FIRST = _checksum_tables()  # by a byte's place among four


class Framing(IntEnum):
    SOUND = 0
    UNKNOWN_ID = auto()  # so its checksum cannot be checked
    PARTIAL = auto()
    BROKEN = auto()


@inline
def is_start(byte: int) -> bool:
    return byte == V1 or byte == V2


@inline
def is_v2(frame: Bytes) -> bool:
    return read_u8(frame, 0) == V2


@inline
def is_signed(frame: Bytes) -> bool:
    return is_v2(frame) and read_u8(frame, INCOMPATIBLE_AT) == SIGNED


@inline
def payload_at(frame: Bytes) -> int:
    return V2_HEADER_BYTES if is_v2(frame) else V1_HEADER_BYTES


@inline
def header_of(frame: Bytes) -> tuple[int, int, int, int]:
    """The sequence number, system, component and message id."""
    at = V2_SEQUENCE_AT if is_v2(frame) else V1_SEQUENCE_AT
    message = read_u8(frame, at + 3) | (read_u16_le(frame, at + 4) << 8 if is_v2(frame) else 0)
    return read_u8(frame, at), read_u8(frame, at + 1), read_u8(frame, at + 2), message


@inline
def frame_bytes(frame: Bytes) -> int:
    trailer = CHECKSUM_BYTES + SIGNATURE_BYTES * is_signed(frame)
    return payload_at(frame) + read_u8(frame, LENGTH_AT) + trailer


@step
def check_frame(data: Bytes) -> tuple[Framing, int]:
    """What `data`, which is not empty, starts with, and the length of that frame."""
    if not is_start(read_u8(data, 0)):
        return Framing.BROKEN, 0
    if len(data) < payload_at(data):
        return Framing.PARTIAL, 0
    if is_v2(data) and read_u8(data, INCOMPATIBLE_AT) & ~SIGNED:
        return Framing.BROKEN, 0
    end, length = payload_at(data) + read_u8(data, LENGTH_AT), frame_bytes(data)
    if length > len(data):
        return Framing.PARTIAL, length
    seed = _seed_of(header_of(data)[3])
    if seed < 0:
        return Framing.UNKNOWN_ID, length
    holds = checksum_of(data[1:end], seed) == read_u16_le(data, end)
    return Framing.SOUND if holds else Framing.BROKEN, length


@inline
def _seed_of(message: int) -> int:
    """-1 for an unknown id."""
    first, count = 0, len(_IDS)
    while count > 1:
        half = count >> 1
        first += half * (_IDS[first + half] <= message)
        count -= half
    return _SEEDS[first] if _IDS[first] == message else -1


@inline
def checksum_of(data: Bytes, seed: int) -> int:
    """Four bytes at a step, as each step waits for the one before."""
    checksum, whole = 0xFFFF, len(data) & ~3
    for at in range(0, whole, 4):
        word = checksum ^ read_u32_le(data, at)
        early = _FIRST[word & 0xFF] ^ _SECOND[word >> 8 & 0xFF]
        checksum = widen(early ^ _THIRD[word >> 16 & 0xFF] ^ _LAST[word >> 24 & 0xFF])
    for at in range(whole, len(data)):
        checksum = checksum >> 8 ^ _LAST[(checksum ^ read_u8(data, at)) & 0xFF]
    return checksum >> 8 ^ _LAST[(checksum ^ seed) & 0xFF]
