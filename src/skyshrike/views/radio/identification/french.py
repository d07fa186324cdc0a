"""The French electronic identification: fields of a type, a length and a big-endian value."""

from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.wire import Bytes, read_u8
from skyshrike.views.radio.identification.claim import IdType, Scheme, add_id, is_position, signed

FRENCH_ID = 2
SERIAL = 3
LATITUDE = 4
LONGITUDE = 5
ALTITUDE = 6
HEIGHT = 7
TAKE_OFF_LATITUDE = 8
TAKE_OFF_LONGITUDE = 9
SPEED = 10
HEADING = 11

NUMBER_BYTES = 4  # at most
UNITS_PER_DEGREE = 1e5


@step
def decode_french(data: Bytes, claim: Record) -> None:
    """The take-off point stands for the operator, as it may in ASTM's scheme."""
    at = 0
    latitude = take_off_latitude = longitude = take_off_longitude = 0.0
    while at + 2 < len(data) and at + 2 + read_u8(data, at + 1) <= len(data):
        field, value = read_u8(data, at), data[at + 2 : at + 2 + read_u8(data, at + 1)]
        at += 2 + len(value)
        if field in (FRENCH_ID, SERIAL):
            claim.schemes |= Scheme.FRENCH.value
            add_id(claim, IdType.SERIAL.value if field == SERIAL else IdType.FRENCH.value, value)
        if not 0 < len(value) <= NUMBER_BYTES:
            continue
        raw = 0
        for byte_at in range(len(value)):
            raw = raw << 8 | read_u8(value, byte_at)
        number = signed(raw, 8 * len(value))
        if field == LATITUDE:
            latitude = number / UNITS_PER_DEGREE
        elif field == LONGITUDE:
            longitude = number / UNITS_PER_DEGREE
        elif field == TAKE_OFF_LATITUDE:
            take_off_latitude = number / UNITS_PER_DEGREE
        elif field == TAKE_OFF_LONGITUDE:
            take_off_longitude = number / UNITS_PER_DEGREE
        elif field == ALTITUDE:
            claim.altitude_m = number
        elif field == HEIGHT:
            claim.height_m = number
        elif field == SPEED:
            claim.speed_m_per_s = raw
        elif field == HEADING:
            claim.heading = raw
    if is_position(latitude, longitude):
        claim.latitude, claim.longitude = latitude, longitude
    if is_position(take_off_latitude, take_off_longitude):
        claim.operator_latitude, claim.operator_longitude = take_off_latitude, take_off_longitude
