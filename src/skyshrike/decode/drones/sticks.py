"""Stick positions in a protocol that we do not know: neighbouring channels at rest.

A stick at rest reads half its range: about 0x80 in a byte, 0x40 in seven bits, or 1500 as a servo
pulse. One packet proves nothing; the `links` view checks that they are steady and nearly constant.
"""

import numpy as np

from skyshrike.decode.records import Content
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8

MIN_BYTES = 4
MAX_BYTES = 160
SEARCHED_BYTES = 32
MAX_CENTRED = 9  # more is a fill, such as silence in audio
SERVO_LITTLE_ENDIAN = 0xDC05
SERVO_BIG_ENDIAN = 0x05DC

# One bit a byte is shifted into each half of a word: two tests for one table look-up.
_BYTE_CENTRES = np.zeros(256, np.int64)
_BYTE_CENTRES[[0x7E, 0x7F, 0x80, 0x81]] = 1
_BYTE_CENTRES[[0x3F, 0x40]] = 1 << SEARCHED_BYTES
_HALF = (1 << SEARCHED_BYTES) - 1


@inline
def count_bits(bits: int) -> int:
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@inline
def _has_three_in_five(bits: int) -> bool:
    one, two, three, four = bits >> 1, bits >> 2, bits >> 3, bits >> 4
    close = bits & (one & (two | three | four) | two & (three | four) | three & four)
    return close != 0 and count_bits(bits) <= MAX_CENTRED


@step
def recognise_sticks(payload: Bytes, packet: Record) -> Content:
    """Also leaves one bit of each byte in `packet.detail`, to show how many of them change."""
    if len(payload) < MIN_BYTES or packet.payload_bytes > MAX_BYTES:
        return Content.UNKNOWN
    centred = pulses = pair = 0
    for at in range(min(len(payload), SEARCHED_BYTES)):
        byte = read_u8(payload, at)
        centred = centred << 1 | _BYTE_CENTRES[byte]
        pair = (pair << 8 | byte) & 0xFFFF
        pulses = pulses << 1 | (pair == SERVO_LITTLE_ENDIAN) | (pair == SERVO_BIG_ENDIAN)
    if not (
        _has_three_in_five(centred & _HALF)
        or _has_three_in_five(centred >> SEARCHED_BYTES & _HALF)
        or count_bits(pulses) >= 3
    ):
        return Content.UNKNOWN
    for at in range(min(len(payload), SEARCHED_BYTES)):
        packet.detail = packet.detail << 1 | read_u8(payload, at) * 157 >> 7 & 1
    return Content.STICKS
