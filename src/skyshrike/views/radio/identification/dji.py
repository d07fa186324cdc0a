"""DJI DroneID in Wi-Fi beacons: a command, then its record. The layout is as Kismet reads it."""

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u32_le
from skyshrike.views.radio.elements import DJI_FLIGHT_RECORD
from skyshrike.views.radio.identification.claim import (
    IdType,
    Scheme,
    add_id,
    distance_m,
    is_position,
    signed,
)

FLIGHT_PURPOSE = 0x11
SERIAL_BYTES = 16

SERIAL_AT = 5
LONGITUDE_AT = 21
LATITUDE_AT = 25
PILOT_VERSION = 2
PILOT_LATITUDE_AT = 49
PILOT_LONGITUDE_AT = 53

UNITS_PER_DEGREE = 174_533
# Firmware differs behind the aircraft's position, so a pilot out of all range is a misreading.
FARTHEST_PILOT_M = 20_000


@step
def decode_dji(data: Bytes, claim: Record) -> None:
    command, record = read_u8(data, 0), data[1:]
    if command == FLIGHT_PURPOSE and len(record) >= SERIAL_BYTES:
        claim.schemes |= Scheme.DJI.value
        add_id(claim, IdType.DJI_SERIAL.value, record[:SERIAL_BYTES])
    if command != DJI_FLIGHT_RECORD or len(record) < LATITUDE_AT + 4:
        return
    claim.schemes |= Scheme.DJI.value
    add_id(claim, IdType.DJI_SERIAL.value, record[SERIAL_AT : SERIAL_AT + SERIAL_BYTES])
    latitude, longitude = _degrees(record, LATITUDE_AT), _degrees(record, LONGITUDE_AT)
    if not is_position(latitude, longitude):
        return
    claim.latitude, claim.longitude = latitude, longitude
    if record[0] == PILOT_VERSION and len(record) >= PILOT_LONGITUDE_AT + 4:
        north, east = _degrees(record, PILOT_LATITUDE_AT), _degrees(record, PILOT_LONGITUDE_AT)
        is_near = distance_m(latitude, longitude, north, east) <= FARTHEST_PILOT_M
        if is_near and is_position(north, east):
            claim.operator_latitude, claim.operator_longitude = north, east


@inline
def _degrees(record: Bytes, at: int) -> float:
    return round(signed(read_u32_le(record, at), 32) / UNITS_PER_DEGREE * 1e7) / 1e7
