"""The Ryze Tello: its app's binary frames (0xCC, length, CRC-8, type, ..., CRC-16) and SDK text."""

from skyshrike.decode.drones.checksums import has_dji_checksums
from skyshrike.decode.records import UDP
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, find, pattern, read_u8, read_u16_le, read_u32_be, word

START = 0xCC
TYPE_AT = 4
TO_DRONE = 0x40
MIN_BYTES = 11

MIN_TEXT_BYTES = 10
STATE = word(b"pitc")
STATE_WITH_PADS = word(b"mid:")
STATE_FIELD = pattern(b";templ:")
STICKS = word(b"rc \0") >> 8
MAX_STICKS_BYTES = 24
STICK_CHARACTERS = pattern(b" -0123456789\r\n")


@step
def recognise_tello(payload: Bytes, packet: Record) -> bool:
    if len(payload) < MIN_TEXT_BYTES or packet.protocol != UDP:
        return False
    if read_u8(payload, 0) == START:
        length = read_u16_le(payload, 1) >> 3
        if length >= MIN_BYTES and has_dji_checksums(payload, 0, length):
            packet.from_drone = not read_u8(payload, TYPE_AT) & TO_DRONE
            return True
    first = read_u32_be(payload, 0)
    if (first == STATE or first == STATE_WITH_PADS) and find(payload, STATE_FIELD) >= 0:
        packet.from_drone = True
        return True
    if first >> 8 == STICKS and len(payload) <= MAX_STICKS_BYTES:
        at = 3
        while at < len(payload) and find(STICK_CHARACTERS, payload[at : at + 1]) >= 0:
            at += 1
        return at == len(payload)
    return False
