"""MAVLink v1 and v2: a payload that starts with a frame whose checksum holds."""

from skyshrike.capture.mavlink import (
    LENGTH_AT,
    Framing,
    check_frame,
    header_of,
    is_start,
    payload_at,
)
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8

HEARTBEAT = 0
HEARTBEAT_TYPE_AT = 4
GROUND_STATION_TYPE = 6
GROUND_STATION_COMPONENT = 190
FIRST_GROUND_SYSTEM = 245  # ground stations count down from 255


@inline
def recognise_mavlink(payload: Bytes, packet: Record) -> bool:
    return is_start(read_u8(payload, 0)) and _check(payload, packet)


@step
def _check(payload: Bytes, packet: Record) -> bool:
    if check_frame(payload)[0] != Framing.SOUND:
        return False
    packet.from_drone = not is_from_ground(payload)
    return True


@inline
def is_from_ground(frame: Bytes) -> bool:
    _, system, component, message = header_of(frame)
    return (
        system >= FIRST_GROUND_SYSTEM
        or component == GROUND_STATION_COMPONENT
        or (
            message == HEARTBEAT
            and read_u8(frame, LENGTH_AT) > HEARTBEAT_TYPE_AT
            and read_u8(frame, payload_at(frame) + HEARTBEAT_TYPE_AT) == GROUND_STATION_TYPE
        )
    )
