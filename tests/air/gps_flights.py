"""Simulated flights for the GPS tests."""

import cmath
import math
import random

import skyshrike
from skyshrike.samples.mavlink import Sender, decode, write_tlog

START_S = 1_780_000_000
BOOT_S = 100
UNIT_M = 0.0111195
G = 9.80665


def circling(speed=8.0, radius=60.0):
    """From seconds to position, velocity and acceleration, each north + east * 1j."""

    def path(time_s):
        turn = cmath.exp(1j * speed / radius * time_s)
        return radius * turn, 1j * speed * turn, -(speed**2) / radius * turn

    return path


def hovering(_time_s):
    return 0j, 0j, 0j


def fly(
    path=None,
    *,
    seconds=40,
    rate=4,
    system=1,
    kind=2,
    armed=True,
    start_s=START_S,
    pace=1,
    route=None,
    longitude=8.5,
    gps=lambda _time_s, _fix: None,
):
    """Telemetry with a noisy receiver. `gps` may change each fix, given the seconds flown."""
    sender, chance, records = Sender(system, 1, route=route), random.Random(system), []
    for step in range(seconds * rate):
        time_s = step / rate
        place, velocity, push = (path or circling())(time_s)
        noisy = place + complex(chance.gauss(0, 0.2), chance.gauss(0, 0.2))
        boot_ms = round((BOOT_S + time_s) * 1000)
        fix = _position(noisy, longitude) | {
            "time_usec": boot_ms * 1000,
            "fix_type": 3,
            "eph": 90,
            "vel": round(abs(velocity) * 100),
            "cog": round(math.degrees(cmath.phase(velocity)) * 100) % 36000,
            "satellites_visible": 14,
        }
        gps(time_s, fix)
        speeds = {"vx": round(velocity.real * 100), "vy": round(velocity.imag * 100)}
        state = {"base_mode": 128 * armed, "system_status": 3 + armed}
        messages = {
            "HEARTBEAT": {"type": kind, "autopilot": 3} | state,
            "ATTITUDE": {"time_boot_ms": boot_ms, "roll": math.atan(abs(push) / G)},
            "SCALED_IMU": {"time_boot_ms": boot_ms, "zacc": -round(math.hypot(abs(push), G) * 102)},
            "GLOBAL_POSITION_INT": {"time_boot_ms": boot_ms} | _position(place, longitude) | speeds,
            "GPS_RAW_INT": fix,
        }
        if step % rate:
            del messages["HEARTBEAT"]
        records += [sender.send(start_s + time_s / pace, name, **v) for name, v in messages.items()]
    return records


def _position(place, longitude):
    east = round(longitude * 1e7 + place.imag / UNIT_M / math.cos(math.radians(47)))
    return {
        "lat": round(47e7 + place.real / UNIT_M),
        "lon": (east + 1_800_000_000) % 3_600_000_000 - 1_800_000_000,
    }


def between(first_s, last_s=math.inf, north_m=0, **fields):
    """A change to the fixes of those seconds."""

    def change(time_s, fix):
        if first_s <= time_s < last_s:
            fix.update(fields, lat=fix["lat"] + round(north_m / UNIT_M))

    return change


def with_messages(records):
    return [(sent, decode(sent.frame)) for sent in records]


def gps_incidents(path, records=None, **options):
    if records is not None:
        write_tlog(path, records)
    return [one for one in skyshrike.scan(path, **options) if one.kind.startswith("gps-")]
