"""A drone's ASTM Remote ID, as timed beacons or Bluetooth advertisements."""

import struct
from collections.abc import Callable, Iterator
from math import atan2, degrees, hypot
from typing import NamedTuple

import numpy as np

from skyshrike.earth import moved, offset_m
from skyshrike.samples.packets import Message
from skyshrike.samples.wifi import AccessPoint, element

VENDOR, ASTM = 221, bytes.fromhex("fa0bbc0d")
BASIC_ID, LOCATION, SYSTEM, OPERATOR_ID, PACK = 0x02, 0x12, 0x42, 0x52, 0xF2  # in version 2
MESSAGE_BYTES = 25
SERIAL, MULTIROTOR, AIRBORNE, LIVE_OPERATOR = 1, 2, 2, 1
FASTEST_SLOW_M_PER_S = 63.75

LINK_BLUETOOTH = 256
# Channel 37, at -60 dBm, with a CRC that was checked and right; then the access address.
SNIFFER = struct.pack("<BbxxIHI", 0, -60, 0, 0x0C03, 0x8E89BED6)
SERVICE_DATA, NOT_CONNECTABLE, CRC_BYTES = bytes.fromhex("16faff0d"), 0x42, 3


class Place(NamedTuple):
    latitude: float
    longitude: float
    altitude_m: float = 0

    def moved(self, east_m: float, north_m: float, up_m: float = 0) -> "Place":
        latitude, longitude = moved(self.latitude, self.longitude, east_m, north_m)
        return Place(float(latitude), float(longitude), self.altitude_m + up_m)


Route = Callable[[float], Place]  # where the aircraft is at a time
NO_FIX = Place(0, 0, -1000)


class Aircraft(NamedTuple):
    serial: str
    route: Route
    operator: Place = NO_FIX
    operator_id: str = ""
    id_type: int = SERIAL

    def messages(self, time_s: float) -> list[bytes]:
        bodies = (
            struct.pack("<BB20s", BASIC_ID, self.id_type << 4 | MULTIROTOR, self.serial.encode()),
            self._location(time_s),
            struct.pack("<BB8sH", SYSTEM, LIVE_OPERATOR, _position(self.operator), 1),
            struct.pack("<Bx20s", OPERATOR_ID, self.operator_id.encode()),
        )
        return [body.ljust(MESSAGE_BYTES, b"\0") for body in bodies]

    def _location(self, time_s: float) -> bytes:
        step_s = 0.001
        here, ahead = self.route(time_s), self.route(time_s + step_s)
        east, north = offset_m(here.latitude, here.longitude, ahead.latitude, ahead.longitude)
        speed = min(hypot(east, north) / step_s, FASTEST_SLOW_M_PER_S)
        is_westward, heading = divmod(round(degrees(atan2(east, north))) % 360, 180)
        motion = bytes([LOCATION, AIRBORNE << 4 | is_westward << 1, heading, round(4 * speed), 0])
        altitude, tenths = round(2 * (here.altitude_m + 1000)), round(10 * time_s) % 36_000
        return motion + struct.pack("<8s2xH4xH", _position(here), altitude, tenths)


def route_through(places: list[Place], seconds: float) -> Route:
    """Straight legs that take equal times."""
    times_s, columns = np.linspace(0, seconds, len(places)), np.array(places, float).T
    columns[1] = np.unwrap(columns[1], period=360)  # the short way across the 180th meridian

    def route(time_s: float) -> Place:
        return Place(*(float(np.interp(time_s, times_s, one)) for one in columns)).moved(0, 0)

    return route


def remote_id_element(aircraft: Aircraft, time_s: float, number: int) -> bytes:
    messages = aircraft.messages(time_s)
    header = bytes([number % 256, PACK, MESSAGE_BYTES, len(messages)])
    return element(VENDOR, ASTM + header + b"".join(messages))


def remote_id_beacons(
    point: AccessPoint, aircraft: Aircraft, seconds: float, start_s: float = 0, per_s: float = 5
) -> list[Message]:
    """Frames under radiotap, for `write_air`."""
    return [
        point.beacon(time_s, number, remote_id_element(aircraft, time_s, number))
        for number, time_s in _beats(start_s, seconds, per_s)
    ]


def remote_id_advertisements(
    address: str, aircraft: Aircraft, seconds: float, start_s: float = 0, per_s: float = 8
) -> list[Message]:
    """Bluetooth 4 frames of LINK_BLUETOOTH, which hold one message each."""
    frames = []
    for number, time_s in _beats(start_s, seconds, per_s):
        messages = aircraft.messages(time_s)
        data = SERVICE_DATA + bytes([number % 256]) + messages[number % len(messages)]
        payload = bytes.fromhex(address.replace(":", ""))[::-1] + bytes([len(data)]) + data
        header = bytes([NOT_CONNECTABLE, len(payload)])
        frames.append((time_s, SNIFFER + header + payload + bytes(CRC_BYTES)))
    return frames


def _beats(start_s: float, seconds: float, per_s: float) -> Iterator[tuple[int, float]]:
    return ((number, start_s + number / per_s) for number in range(round(seconds * per_s)))


def _position(place: Place) -> bytes:
    return struct.pack("<ii", round(place.latitude * 1e7), round(place.longitude * 1e7))
