"""PX4's onboard log, read by pyulog."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from pymavlink.dialects.v20.all import MAV_AUTOPILOT_PX4
from pyulog import core

from skyshrike.capture import onboard
from skyshrike.capture.onboard import Flight, Table, held, thinned
from skyshrike.capture.onboard_frames import Series

TOPICS = [
    "actuator_armed",
    "estimator_status",
    "sensor_combined",
    "sensor_gps",
    "vehicle_attitude",
    "vehicle_global_position",
    "vehicle_gps_position",
    "vehicle_land_detected",
    "vehicle_local_position",
]

onboard.silence(core)


def read_flight(path: Path) -> Flight:
    with path.open("rb") as file:
        log = core.ULog(file, TOPICS)
    # A simulator counts from 1970, which would overflow MAVLink's time since boot.
    is_dated = onboard.UNDATED_US < log.start_timestamp < onboard.LAST_DATE_US
    zero_us = log.start_timestamp - onboard.US_PER_S if is_dated else 0
    topic = partial(_topic, log, zero_us)

    # From PX4 1.12 the first of these is the receiver in use, and the second each one's own.
    gps = thinned(topic("vehicle_gps_position") or topic("sensor_gps"))
    local = thinned(topic("vehicle_local_position"))
    series = [
        *_motion(thinned(topic("vehicle_attitude")), topic("sensor_combined")),
        *_estimates(local, thinned(topic("vehicle_global_position"))),
        *_health(thinned(topic("estimator_status"))),
        *_fixes(gps, "GPS_RAW_INT"),
        *_fixes(thinned(topic("sensor_gps", 1) or topic("vehicle_gps_position", 1)), "GPS2_RAW"),
        *_integrity(gps),
    ]
    if series:
        times = onboard.every_second(series)
        is_armed = held(topic("actuator_armed"), "armed", times) != 0
        is_landed = held(topic("vehicle_land_detected"), "landed", times) != 0
        vehicle = log.initial_parameters.get("MAV_TYPE", 0)
        series.insert(0, onboard.heartbeats(times, MAV_AUTOPILOT_PX4, vehicle, is_armed, is_landed))

    boot_us = zero_us or onboard.UNDATED_US
    if "time_utc_usec" in gps and not is_dated:
        boot_us = onboard.boot_time(gps["time"], gps["time_utc_usec"])
    system = int(log.initial_parameters.get("MAV_SYS_ID", 1)) % 256
    return Flight(system, boot_us, series, "parts are corrupt" if log.file_corruption else None)


parts = partial(onboard.telemetry, read_flight)


def _topic(log: core.ULog, zero_us: int, name: str, instance: int = 0) -> Table:
    for one in log.data_list:
        if (one.name, one.multi_id) == (name, instance):
            times = one.data["timestamp"].astype(np.int64) - zero_us
            return onboard.in_order(one.data | {"time": times})
    return {}


def _fixes(gps: Table, message: str) -> Iterator[Series]:
    if "latitude_deg" in gps:  # from PX4 1.15
        lat, lon = gps["latitude_deg"] * 1e7, gps["longitude_deg"] * 1e7
        alt = gps["altitude_msl_m"] * 1000
    elif "lat" in gps:
        lat, lon, alt = gps["lat"], gps["lon"], gps["alt"]
    else:
        return
    north, east = gps["vel_n_m_s"], gps["vel_e_m_s"]
    has_velocity = (gps["vel_ned_valid"] != 0) & np.isfinite(north + east)
    course = np.degrees(np.arctan2(east, north)) % 360
    fields = {
        "fix_type": gps["fix_type"],
        "lat": lat,
        "lon": lon,
        "alt": alt,
        "eph": gps["hdop"] * 100 if "hdop" in gps else onboard.UNKNOWN,
        "epv": gps["vdop"] * 100 if "vdop" in gps else onboard.UNKNOWN,
        "vel": np.where(has_velocity, np.hypot(north, east) * 100, onboard.UNKNOWN),
        "cog": np.where(has_velocity, course * 100, onboard.UNKNOWN),
        "satellites_visible": gps["satellites_used"],
        "h_acc": gps["eph"] * 1000,  # PX4's `eph` is metres; MAVLink's is a dilution
    }
    yield Series(message, gps["time"], fields)


def _integrity(gps: Table) -> Iterator[Series]:
    """PX4 numbers the states as MAVLink does."""
    if "jamming_indicator" in gps:
        states = {name: gps[name] for name in ("jamming_state", "spoofing_state") if name in gps}
        yield onboard.integrity(gps["time"], gps["jamming_indicator"], **states)


def _motion(attitude: Table, sensors: Table) -> Iterator[Series]:
    if "q[0]" in attitude:
        w, x, y, z = (attitude[f"q[{part}]"] for part in range(4))
        angles = {
            "roll": np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
            "pitch": np.arcsin((2 * (w * y - z * x)).clip(-1, 1)),
            "yaw": np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        }
        yield Series("ATTITUDE", attitude["time"], angles)
    if "accelerometer_m_s2[0]" in sensors:
        axes = (sensors[f"accelerometer_m_s2[{axis}]"] for axis in range(3))
        yield onboard.accelerations(sensors["time"], *axes)


def _estimates(local: Table, world: Table) -> Iterator[Series]:
    if local:
        fields = {name: local[name] for name in ("x", "y", "z", "vx", "vy", "vz")}
        yield Series("LOCAL_POSITION_NED", local["time"], fields)
    if local and world:
        times = world["time"]
        fields = {name: held(local, name, times) * 100 for name in ("vx", "vy", "vz")}
        unit = 1e7 * world.get("lat_lon_valid", 1)  # MAVLink sends 0, 0 for no position
        fields |= {name: world[name] * unit for name in ("lat", "lon")}
        fields["alt"] = world["alt"] * 1000
        fields["relative_alt"] = held(local, "z", times) * -1000
        yield Series("GLOBAL_POSITION_INT", times, fields | {"hdg": onboard.UNKNOWN})


def _health(status: Table) -> Iterator[Series]:
    if "solution_status_flags" in status and "vel_test_ratio" in status:
        fields = {
            "flags": status["solution_status_flags"],
            "vel_ratio": status["vel_test_ratio"],
            "pos_horiz_ratio": status["pos_test_ratio"],
        }
        yield Series("ESTIMATOR_STATUS", status["time"], fields)
