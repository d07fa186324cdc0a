"""MAVLink v1 and v2: a payload that starts with a frame whose checksum holds."""

import numpy as np

from skyshrike.decode.drones.checksums import CRC16, crc, crc_byte
from skyshrike.decode.drones.mavlink_seeds import SEEDS
from skyshrike.decode.records import Content
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.wire import Bytes, read_u8, read_u16_le, read_u32_le

V1 = 0xFE
V2 = 0xFD
V1_HEADER_BYTES = 6
V2_HEADER_BYTES = 10
V1_SYSTEM_AT = 3
V2_SYSTEM_AT = 5
V1_ID_AT = 5
V2_ID_AT = 7
INCOMPATIBLE_AT = 2
SIGNED = 0x01

HEARTBEAT = 0
HEARTBEAT_TYPE_AT = 4
GROUND_STATION_TYPE = 6
GROUND_STATION_COMPONENT = 190
FIRST_GROUND_SYSTEM = 245  # ground stations count down from 255

_SEEDS = np.array(sorted(SEEDS.items()), np.int32)


@inline
def recognise_mavlink(payload: Bytes, packet: Record) -> Content:
    first = read_u8(payload, 0)
    return _check(payload, packet) if first == V1 or first == V2 else Content.UNKNOWN


@step
def _check(payload: Bytes, packet: Record) -> Content:
    is_v2 = read_u8(payload, 0) == V2
    body = V2_HEADER_BYTES if is_v2 else V1_HEADER_BYTES
    end = body + read_u8(payload, 1)
    if end + 2 > len(payload) or (is_v2 and read_u8(payload, INCOMPATIBLE_AT) & ~SIGNED):
        return Content.UNKNOWN
    system_at = V2_SYSTEM_AT if is_v2 else V1_SYSTEM_AT
    message = read_u32_le(payload, V2_ID_AT) & 0xFFFFFF if is_v2 else read_u8(payload, V1_ID_AT)
    known = 0
    while known + 1 < len(_SEEDS) and _SEEDS[known, 0] < message:
        known += 1
    checksum = crc_byte(CRC16, crc(CRC16, 0xFFFF, payload, 1, end), _SEEDS[known, 1])
    if _SEEDS[known, 0] != message or checksum != read_u16_le(payload, end):
        return Content.UNKNOWN

    type_at = body + HEARTBEAT_TYPE_AT
    packet.from_drone = not (
        read_u8(payload, system_at) >= FIRST_GROUND_SYSTEM
        or read_u8(payload, system_at + 1) == GROUND_STATION_COMPONENT
        or (message == HEARTBEAT and type_at < end and payload[type_at] == GROUND_STATION_TYPE)
    )
    return Content.MAVLINK
