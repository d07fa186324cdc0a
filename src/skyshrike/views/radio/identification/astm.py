"""Remote ID (ASTM F3411, Open Drone ID): a counter, then one 25-byte message or a pack of them."""

from math import nan

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32_le
from skyshrike.views.radio.elements import hashed
from skyshrike.views.radio.identification.claim import (
    IdType,
    Scheme,
    add_id,
    is_position,
    set_text,
    signed,
    vacant_id,
)
from skyshrike.views.text import DIGITS

BASIC_ID, LOCATION, SELF_ID, SYSTEM, OPERATOR_ID, PACK = 0, 1, 3, 4, 5, 15
MESSAGE_BYTES = 25
COUNTER_BYTES = 1
PACK_HEADER_BYTES = 3
MOST_MESSAGES = 10  # in the standard's first edition; the second allows 9

TEXT_AT = 2
ID_END = 22
UUID_END = 18
HEADING_AT = 2
SPEED_AT = 3
POSITION_AT = 5
PRESSURE_ALTITUDE_AT = 13
ALTITUDE_AT = 15
HEIGHT_AT = 17
TIME_AT = 21
OPERATOR_POSITION_AT = 2

FAST = 0x01
WESTWARD = 0x02
UNKNOWN_SPEED = 255
UNITS_PER_DEGREE = 1e7
FIRST_PRINTABLE, LAST_PRINTABLE = b" ~"


@step
def decode_astm(data: Bytes, claim: Record) -> None:
    at, count = COUNTER_BYTES, 1
    if at + PACK_HEADER_BYTES > len(data):
        return
    if read_u8(data, at) >> 4 == PACK:
        count = read_u8(data, at + 2)
        if read_u8(data, at + 1) != MESSAGE_BYTES or count > MOST_MESSAGES:
            return
        at += PACK_HEADER_BYTES
    # Some senders give their element too short a length, so take the messages that are whole.
    for _ in range(min(count, (len(data) - at) // MESSAGE_BYTES)):
        _decode_message(data[at : at + MESSAGE_BYTES], claim)
        at += MESSAGE_BYTES


@inline
def _decode_message(message: Bytes, claim: Record) -> None:
    kind = read_u8(message, 0) >> 4
    if kind <= OPERATOR_ID:
        claim.schemes |= Scheme.ASTM.value
    if kind == BASIC_ID:
        _decode_id(message, claim)
    elif kind == LOCATION:
        _decode_location(message, claim)
    elif kind == SELF_ID:
        set_text(claim.description, message[TEXT_AT:])
    elif kind == OPERATOR_ID:
        set_text(claim.operator_id, message[TEXT_AT:ID_END])
    elif kind == SYSTEM:
        latitude, longitude = _position(message, OPERATOR_POSITION_AT)
        if is_position(latitude, longitude):
            claim.operator_latitude, claim.operator_longitude = latitude, longitude


@inline
def _decode_id(message: Bytes, claim: Record) -> None:
    id_type, field = read_u8(message, 1) >> 4, message[TEXT_AT:ID_END]
    if id_type not in (IdType.UTM_UUID.value, IdType.SESSION.value) or _is_text(field):
        add_id(claim, id_type, field)
        return
    length = (UUID_END if id_type == IdType.UTM_UUID else ID_END) - TEXT_AT
    one = vacant_id(claim, id_type)
    one.key = hashed(0, field) | 1
    for at in range(len(field)):
        one.text[2 * at] = DIGITS[field[at] >> 4] if at < length else 0
        one.text[2 * at + 1] = DIGITS[field[at] & 0xF] if at < length else 0


@inline
def _is_text(field: Bytes) -> bool:
    has_ended = False
    for at in range(len(field)):
        if field[at] and (has_ended or not FIRST_PRINTABLE <= field[at] <= LAST_PRINTABLE):
            return False
        has_ended = field[at] == 0
    return True


@inline
def _decode_location(message: Bytes, claim: Record) -> None:
    flags, speed = read_u8(message, 1), read_u8(message, SPEED_AT)
    claim.status, claim.fix_time = flags >> 4, read_u16_le(message, TIME_AT)
    heading = read_u8(message, HEADING_AT) + (180 if flags & WESTWARD else 0)
    if heading <= 360:
        claim.heading = heading
    if not flags & FAST:
        claim.speed_m_per_s = speed * 0.25
    elif speed != UNKNOWN_SPEED:
        claim.speed_m_per_s = speed * 0.75 + 63.75

    latitude, longitude = _position(message, POSITION_AT)
    if is_position(latitude, longitude):
        claim.latitude, claim.longitude = latitude, longitude
    altitude_at = ALTITUDE_AT if read_u16_le(message, ALTITUDE_AT) else PRESSURE_ALTITUDE_AT
    claim.altitude_m, claim.height_m = _metres(message, altitude_at), _metres(message, HEIGHT_AT)


@inline
def _metres(message: Bytes, at: int) -> float:
    raw = read_u16_le(message, at)
    return raw / 2 - 1000 if raw else nan


@step
def _position(message: Bytes, at: int) -> tuple[float, float]:
    north, east = signed(read_u32_le(message, at), 32), signed(read_u32_le(message, at + 4), 32)
    return north / UNITS_PER_DEGREE, east / UNITS_PER_DEGREE
