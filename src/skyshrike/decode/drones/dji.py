"""DJI's DUML frames: 0x55, ten bits of length, version, CRC-8, sender, ..., CRC-16.

Over Wi-Fi they follow a header whose first word is the datagram's length with the top bit set.
"""

from skyshrike.decode.drones.checksums import has_dji_checksums
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le

START = 0x55
VERSION = 1
SENDER_AT = 4
MIN_BYTES = 13
WRAPPED = 0x8000
MAX_WRAPPER_BYTES = 64

APP = 2
REMOTE_CONTROL = 6
COMPUTER = 10


@inline
def recognise_dji(payload: Bytes, packet: Record) -> bool:
    if read_u8(payload, 0) == START:
        return _search(payload, 0, packet)
    if read_u16_le(payload, 0) == WRAPPED | packet.payload_bytes:
        return _search(payload, MAX_WRAPPER_BYTES, packet)
    return False


@step
def _search(payload: Bytes, last_start: int, packet: Record) -> bool:
    for at in range(min(last_start, len(payload) - MIN_BYTES) + 1):
        version, length = divmod(read_u16_le(payload, at + 1), 1 << 10)
        is_framed = read_u8(payload, at) == START and version == VERSION and length >= MIN_BYTES
        if is_framed and has_dji_checksums(payload, at, at + length):
            sender = read_u8(payload, at + SENDER_AT) & 0x1F
            packet.from_drone = sender != APP and sender != REMOTE_CONTROL and sender != COMPUTER
            return True
    return False
