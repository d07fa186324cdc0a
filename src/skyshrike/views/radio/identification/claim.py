"""What one frame claims about an aircraft. A number that it does not give is NaN."""

from enum import IntEnum
from math import nan, sqrt

from skyshrike import earth
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import clear, copy, record_type
from skyshrike.kernels.wire import Bytes
from skyshrike.views.radio.elements import hashed

ID_BYTES = 40  # the longest is 20 bytes written in hexadecimal
TEXT_BYTES = 24
SPACE, ZERO = b" 0"

ID = record_type(key="i8", type="i8", text=("u1", ID_BYTES))  # the key is a hash, or 0 for none
CLAIM = record_type(
    id=ID,  # the serial, if there are two
    second_id=ID,
    operator_id=("u1", TEXT_BYTES),
    description=("u1", TEXT_BYTES),
    latitude="f8",
    longitude="f8",
    altitude_m="f8",
    height_m="f8",
    speed_m_per_s="f8",
    heading="f8",
    operator_latitude="f8",
    operator_longitude="f8",
    fix_time="i8",  # in the scheme's own unit, to tell a new fix from an old one sent again
    status="u1",
    schemes="u1",
)


class Scheme(IntEnum):
    """A bit each, as a frame may hold several."""

    ASTM = 1
    DJI = 2
    FRENCH = 4


class IdType(IntEnum):
    """ASTM's numbers, and then ours."""

    UNDECLARED = 0
    SERIAL = 1
    REGISTRATION = 2
    UTM_UUID = 3
    SESSION = 4
    DJI_SERIAL = 16
    FRENCH = 17


class Status(IntEnum):
    UNDECLARED = 0
    GROUND = 1
    AIRBORNE = 2
    EMERGENCY = 3
    FAILURE = 4


@inline
def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


is_position = inline(earth.is_position)
_offset_m = inline(earth.offset_m)


@step
def distance_m(latitude: float, longitude: float, to_latitude: float, to_longitude: float) -> float:
    east_m, north_m = _offset_m(latitude, longitude, to_latitude, to_longitude)
    return sqrt(east_m * east_m + north_m * north_m)


@inline
def empty_claim(claim: Record) -> None:
    clear(claim)
    claim.latitude = claim.longitude = claim.altitude_m = claim.height_m = nan
    claim.operator_latitude = claim.operator_longitude = nan
    claim.speed_m_per_s = claim.heading = nan


@inline
def set_text(text: Bytes, field: Bytes) -> int:
    """Copy up to the first NUL, less any trailing spaces. Return the length."""
    for at in range(len(text)):
        text[at] = 0
    length = 0
    for at in range(min(len(field), len(text))):
        if not field[at]:
            break
        text[at], length = field[at], at + 1
    while length and text[length - 1] == SPACE:
        length -= 1
        text[length] = 0
    return length


@step
def vacant_id(claim: Record, id_type: int) -> Record:
    """Where an id of this type belongs."""
    takes_first = not claim.id.key or (id_type == IdType.SERIAL and claim.id.type != id_type)
    if claim.id.key and takes_first:
        copy(claim.second_id, claim.id)
    one = claim.id if takes_first else claim.second_id
    one.type = id_type
    return one


@step
def add_id(claim: Record, id_type: int, field: Bytes) -> None:
    """A field of blanks or noughts, as a transmitter sends before it is set up, is no id."""
    at = 0
    while at < len(field) and (field[at] == SPACE or field[at] == ZERO):
        at += 1
    if at < len(field) and field[at]:
        one = vacant_id(claim, id_type)
        one.key = hashed(0, one.text[: set_text(one.text, field)]) | 1
