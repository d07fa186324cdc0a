"""What controllers and drones say: each function frames the message numbered `count`."""

import struct
from functools import reduce
from operator import xor
from typing import NamedTuple

# DJI and Ryze share these: polynomial (bits reversed) and seed.
DJI_CRC8, DJI_CRC16, MAVLINK_CRC = (0x8C, 0x77), (0x8408, 0x3692), (0x8408, 0xFFFF)
# Message id and CRC_EXTRA.
HEARTBEAT, GLOBAL_POSITION_INT, MANUAL_CONTROL = (0, 50), (33, 104), (69, 243)
VEHICLE_SYSTEM, STATION_SYSTEM = 1, 255
MAVLINK_CONTROL_PER_S = 25


class Sticks(NamedTuple):
    """Each from -1 to 1."""

    roll: float
    pitch: float
    throttle: float
    yaw: float

    def scaled(self, centre: int, reach: int) -> list[int]:
        return [centre + round(reach * axis) for axis in self]


def tello_frame(kind: int, command: int, count: int, payload: bytes) -> bytes:
    """
    >>> tello_frame(0x68, 0x54, 484, b"").hex(" ")  # take off, as the app sends it
    'cc 58 00 7c 68 54 00 e4 01 c2 16'
    """
    body = struct.pack("<BHH", kind, command, count % 2**16) + payload
    return _dji_frame(struct.pack("<BH", 0xCC, (len(body) + 6) << 3), body)


def tello_sticks(count: int, sticks: Sticks) -> bytes:
    seconds, milliseconds = divmod(20 * count, 1000)
    clock = struct.pack("<BBBH", 12, seconds // 60 % 60, seconds % 60, milliseconds)
    return tello_frame(0x60, 0x50, 0, _eleven_bit_axes(sticks) + clock)


def tello_status(count: int) -> bytes:
    return tello_frame(0x88, 0x56, count, struct.pack("<h6xH14x", 12, count % 2**16))


def tello_sdk_sticks(count: int, sticks: Sticks) -> bytes:
    return b"rc %d %d %d %d" % tuple(sticks.scaled(0, 100))


def tello_sdk_state(count: int) -> bytes:
    return (
        b"pitch:0;roll:0;yaw:0;vgx:0;vgy:0;vgz:0;templ:62;temph:65;tof:120;h:110;bat:87;"
        b"baro:41.20;time:%d;agx:-3.00;agy:2.00;agz:-999.00;\r\n" % (count // 10)
    )


def duml_sticks(count: int, sticks: Sticks) -> bytes:
    app, flight_controller = 0x02, 0x03
    return _duml_frame(app, flight_controller, count, (0x01, 0x01), _eleven_bit_axes(sticks))


def duml_status(count: int) -> bytes:
    flight_controller, app = 0x03, 0x02
    return _duml_frame(flight_controller, app, count, (0x03, 0x43), bytes(50))


def at_commands(count: int, sticks: Sticks) -> bytes:
    """The AR.Drone takes a float as the integer that has the same bits."""
    axes = struct.unpack("<4i", struct.pack("<4f", *sticks))
    flying = 290_718_208
    return b"AT*REF=%d,%d\rAT*PCMD=%d,1,%d,%d,%d,%d\r" % (
        2 * count + 1, flying, 2 * count + 2, *axes,
    )  # fmt: skip


def navdata(count: int) -> bytes:
    demo_option = struct.pack("<HH144x", 0, 148)
    data = struct.pack("<IIII", 0x55667788, 1, count + 1, 0) + demo_option
    return data + struct.pack("<HHI", 0xFFFF, 8, sum(data))


def arsdk_sticks(count: int, sticks: Sticks) -> bytes:
    roll, pitch, throttle, yaw = sticks.scaled(0, 100)
    piloting_command = struct.pack("<BBHB4bI", 1, 0, 2, 1, roll, pitch, yaw, throttle, 25 * count)
    return _arsdk_frame(10, count, piloting_command)


def arsdk_attitude(count: int) -> bytes:
    return _arsdk_frame(127, count, struct.pack("<BBH3f", 1, 4, 6, 0.01, -0.02, count % 300 / 100))


def short_toy_sticks(count: int, sticks: Sticks) -> bytes:
    return b"\x66" + _toy_tail([*sticks.scaled(128, 127), 0])


def long_toy_sticks(count: int, sticks: Sticks) -> bytes:
    return b"\x66\x14" + _toy_tail([*sticks.scaled(128, 127), 0, 2, *bytes(10)])


def e88_sticks(count: int, sticks: Sticks) -> bytes:
    return b"\x03" + short_toy_sticks(count, sticks)


def wifi_uav_sticks(count: int, sticks: Sticks) -> bytes:
    length, inner = 124, long_toy_sticks(count, sticks)
    header = struct.pack("<BBH4BIIH", 0xEF, 0x02, length, 2, 2, 0, 1, 2, count, len(inner))
    return (header + inner).ljust(length, b"\0")


def jjrc_sticks(count: int, sticks: Sticks) -> bytes:
    roll, pitch, throttle, yaw = sticks.scaled(64, 63)
    trims = 0x90, 0x10, 0x10
    body = [0x08, 2 * throttle, yaw, pitch, roll, *trims, 0]
    return bytes([0xFF, *body, ~sum(body) & 0xFF])


def invented_sticks(magic: bytes, spare_bytes: int, count: int, sticks: Sticks) -> bytes:
    """A protocol that no decoder knows: a marker, a counter, centred axes and a sum."""
    body = bytes([count % 256, *sticks.scaled(128, 127)]) + bytes(spare_bytes)
    return magic + body + bytes([sum(body) % 256])


def mavlink_control(count: int, sticks: Sticks) -> bytes:
    if count % MAVLINK_CONTROL_PER_S == 0:
        ground_station, no_autopilot = 6, 8
        return _heartbeat(STATION_SYSTEM, count, ground_station, no_autopilot)
    roll, pitch, throttle, yaw = sticks.scaled(0, 1000)
    payload = struct.pack("<4hHB", pitch, roll, 500 + throttle // 2, yaw, 0, VEHICLE_SYSTEM)
    return _mavlink_frame(STATION_SYSTEM, count, MANUAL_CONTROL, payload)


def mavlink_telemetry(count: int) -> bytes:
    if count % 10 == 0:
        quadrotor, ardupilot = 2, 3
        return _heartbeat(VEHICLE_SYSTEM, count, quadrotor, ardupilot)
    position = 470_000_000 + 20 * count, 80_000_000, 450_000, 30_000
    payload = struct.pack("<I4i3hH", 100 * count, *position, 222, 0, 0, 100)
    return _mavlink_frame(VEHICLE_SYSTEM, count, GLOBAL_POSITION_INT, payload)


def _crc(data: bytes, polynomial: int, crc: int) -> int:
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ polynomial if crc & 1 else crc >> 1
    return crc


def _dji_frame(header: bytes, body: bytes) -> bytes:
    frame = header + bytes([_crc(header, *DJI_CRC8)]) + body
    return frame + struct.pack("<H", _crc(frame, *DJI_CRC16))


def _duml_frame(
    sender: int, receiver: int, count: int, command: tuple[int, int], payload: bytes
) -> bytes:
    body = struct.pack("<BBHxBB", sender, receiver, count % 2**16, *command) + payload
    version = 1
    return _dji_frame(struct.pack("<BH", 0x55, version << 10 | len(body) + 6), body)


def _eleven_bit_axes(sticks: Sticks) -> bytes:
    packed = sum(axis << 11 * place for place, axis in enumerate(sticks.scaled(1024, 660)))
    return packed.to_bytes(6, "little")


def _arsdk_frame(buffer_id: int, count: int, command: bytes) -> bytes:
    data_without_ack = 2
    return (
        struct.pack("<BBBI", data_without_ack, buffer_id, count % 256, 7 + len(command)) + command
    )


def _toy_tail(values: list[int]) -> bytes:
    return bytes([*values, reduce(xor, values), 0x99])


def _heartbeat(system: int, count: int, vehicle_type: int, autopilot: int) -> bytes:
    armed, active, version = 0x80, 4, 3
    payload = struct.pack("<4x5B", vehicle_type, autopilot, armed, active, version)
    return _mavlink_frame(system, count, HEARTBEAT, payload)


def _mavlink_frame(system: int, count: int, message: tuple[int, int], payload: bytes) -> bytes:
    message_id, crc_extra = message
    payload = payload.rstrip(b"\0")
    checked = struct.pack("<B2xBBBHx", len(payload), count % 256, system, 1, message_id) + payload
    return b"\xfd" + checked + struct.pack("<H", _crc(checked + bytes([crc_extra]), *MAVLINK_CRC))
