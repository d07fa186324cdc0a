"""ArduPilot's onboard log, indexed by pymavlink and taken from the file a column at a time."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pymavlink import DFReader
from pymavlink.dialects.v20 import all as mavlink

from skyshrike.capture import onboard
from skyshrike.capture.onboard import Flight, Table, chosen, held, thinned
from skyshrike.capture.onboard_frames import Series

HEADER_BYTES = 3
PADDING_BYTES = 528  # of rubbish, which may follow the last record of a sound log
GPS_EPOCH_S = 315_964_800 - 18  # less the leap seconds, as of 2017
WEEK_S = 604_800
ARMED, DISARMED, LANDED, NOT_LANDED = 10, 11, 18, 28  # events
INSTANCE_COLUMNS = "I", "C", "Instance"
# In the oldest logs, a GPS row's `TimeMS` is the time of the week and `T` the time since boot.
TIME_COLUMNS = {"TimeUS": 1, "T": 1000, "TimeMS": 1000}
VEHICLES = {
    b"Copter": mavlink.MAV_TYPE_QUADROTOR,
    b"Plane": mavlink.MAV_TYPE_FIXED_WING,
    b"Rover": mavlink.MAV_TYPE_GROUND_ROVER,
    b"ArduSub": mavlink.MAV_TYPE_SUBMARINE,
    b"AntennaTracker": mavlink.MAV_TYPE_ANTENNA_TRACKER,
    b"Blimp": mavlink.MAV_TYPE_AIRSHIP,
}

onboard.silence(DFReader)


class _Log(DFReader.DFReader_binary):
    # The compiled indexer writes to standard error, and at some damage ends the process.
    init_arrays_fast = DFReader.DFReader_binary.init_arrays

    def init_clock(self) -> None:
        """Left out, as it may parse the whole log, and every row has its own time."""

    def _parse_next(self) -> Any:
        """The indexer calls this at each new type, and would never get past one of no length."""
        layout = self.formats.get(self.data_map[self.offset + HEADER_BYTES - 1])
        if layout and layout.len < HEADER_BYTES:
            layout.len = HEADER_BYTES

    @property
    def damage(self) -> str | None:
        last = max(offsets[-1] for offsets in self.offsets if offsets)
        is_whole = self.data_len - last <= PADDING_BYTES + 255
        return None if is_whole else f"its records end at byte {last} of {self.data_len}"

    def columns(self, name: str) -> Table:
        if name not in self.name_to_id:
            return {}
        layout = self.formats[self.name_to_id[name]]
        codes = [DFReader.FORMAT_TO_STRUCT[code][0] for code in layout.format]
        row = np.dtype([("", f"S{code[:-1]}" if "s" in code else f"<{code}") for code in codes])
        starts = np.array(self.offsets[layout.type], int) + HEADER_BYTES
        starts = starts[starts + row.itemsize <= self.data_len]
        if not len(starts) or row.itemsize != layout.len - HEADER_BYTES:
            return {}
        data = np.memmap(self.filehandle, mode="r")
        rows = np.ascontiguousarray(sliding_window_view(data, row.itemsize)[starts]).view(row)[:, 0]
        return {
            column: rows[field] * scale if scale else rows[field]
            for column, field, scale in zip(
                layout.columns, row.names or (), layout.msg_mults, strict=False
            )
        }

    def table(self, *names: str, instance: int = 0) -> Table:
        """The first of the named types that has timed rows of that sensor or estimator core."""
        for table in map(self.columns, names):
            if clock := next((name for name in TIME_COLUMNS if name in table), None):
                table["time"] = table[clock].astype(np.int64) * TIME_COLUMNS[clock]
                numbers = next((table[name] for name in INSTANCE_COLUMNS if name in table), 0)
                rows = np.broadcast_to(numbers == instance, len(table["time"]))
                if table := onboard.in_order(chosen(table, rows)):
                    return table
        return {}


def read_flight(path: Path) -> Flight:
    with closing(_Log(str(path))) as log:
        settings = log.columns("PARM")
        parameters = dict(zip(settings.get("Name", ()), settings.get("Value", ()), strict=True))
        gps = thinned(log.table("GPS"))
        series = [
            *_motion(thinned(log.table("ATT")), log.table("IMU")),
            *_estimates(thinned(log.table("XKF1", "NKF1", "EKF1")), thinned(log.table("POS"))),
            *_health(thinned(log.table("XKF4", "NKF4", "EKF4"))),
            *_fixes(gps, log.table("GPA", "UBX3"), "GPS_RAW_INT"),
            *_fixes(thinned(log.table("GPS2") or log.table("GPS", instance=1)), {}, "GPS2_RAW"),
        ]
        if "jamInd" in (receiver := thinned(log.table("UBX1"))):
            series.append(onboard.integrity(receiver["time"], receiver["jamInd"]))
        if series:
            logs_disarmed = bool(parameters.get(b"LOG_DISARMED"))
            series.insert(0, _heartbeats(log, onboard.every_second(series), logs_disarmed))
        system = parameters.get(b"MAV_SYSID") or parameters.get(b"SYSID_THISMAV") or 1
        return Flight(int(system) % 256, _boot_time(gps), series, log.damage)


parts = partial(onboard.telemetry, read_flight)


def _boot_time(gps: Table) -> int:
    for week, time_of_week_ms in (("GWk", "GMS"), ("Week", "TimeMS")):
        if week in gps and time_of_week_ms in gps:
            dates_s = GPS_EPOCH_S + gps[week].astype(float) * WEEK_S + gps[time_of_week_ms] / 1000
            return onboard.boot_time(gps["time"], dates_s * onboard.US_PER_S)
    return onboard.UNDATED_US


def _heartbeats(log: _Log, times: np.ndarray, logs_disarmed: bool) -> Series:
    banner = b" ".join(log.columns("MSG").get("Message", ()))
    vehicle = next((kind for word, kind in VEHICLES.items() if word in banner), 0)
    events, arming, plane = (
        log.table("EV") or _dated_events(log),
        log.table("ARM"),
        log.table("STAT"),
    )
    if "ArmState" in arming:
        is_armed = held(arming, "ArmState", times, not arming["ArmState"][0]) != 0
    elif "Armed" in plane:
        is_armed = held(plane, "Armed", times) != 0
    else:  # by default a log begins when the vehicle is armed
        is_armed = _state(events, ARMED, DISARMED, times, otherwise=not logs_disarmed)
    if "isFlying" in plane:
        is_landed = held(plane, "isFlying", times) == 0
    else:
        is_landed = _state(events, LANDED, NOT_LANDED, times, otherwise=False)
    autopilot = mavlink.MAV_AUTOPILOT_ARDUPILOTMEGA
    return onboard.heartbeats(times, autopilot, vehicle, is_armed, is_landed)


def _dated_events(log: _Log) -> Table:
    """The oldest logs give events no time, so each takes that of the next attitude row."""
    events, attitude = log.columns("EV"), log.columns("ATT")
    if not events or "TimeMS" not in attitude:
        return {}
    places = [log.offsets[log.name_to_id[name]] for name in ("ATT", "EV")]
    rows = np.searchsorted(*places)[: len(events["Id"])].clip(max=len(attitude["TimeMS"]) - 1)
    return events | {"time": attitude["TimeMS"][rows].astype(np.int64) * 1000}


def _state(events: Table, on: int, off: int, times: np.ndarray, otherwise: bool) -> np.ndarray:
    """Whether the latest of two events is `on`. Before the first, the other one held."""
    changes = chosen(events, np.isin(events["Id"], (on, off))) if events else {}
    if not len(changes.get("Id", ())):
        return np.full(len(times), otherwise)
    return held(changes, "Id", times, off if changes["Id"][0] == on else on) == on


def _fixes(gps: Table, accuracy: Table, message: str) -> Iterator[Series]:
    if gps:
        fields = {
            "fix_type": gps["Status"],
            "lat": gps["Lat"] * 1e7,
            "lon": gps["Lng"] * 1e7,
            "alt": gps["Alt"] * 1000,
            "eph": gps["HDop"] * 100,
            "epv": onboard.UNKNOWN,
            "vel": gps["Spd"] * 100,
            "cog": gps["GCrs"] % 360 * 100,
            "satellites_visible": gps["NSats"],
            "h_acc": held(accuracy, "HAcc" if "HAcc" in accuracy else "hAcc", gps["time"]) * 1000,
        }
        yield Series(message, gps["time"], fields)


def _motion(attitude: Table, imu: Table) -> Iterator[Series]:
    if attitude:
        angles = {
            name.lower(): np.radians((attitude[name] + 180) % 360 - 180)
            for name in ("Roll", "Pitch", "Yaw")
        }
        yield Series("ATTITUDE", attitude["time"], angles)
    if imu:
        yield onboard.accelerations(imu["time"], imu["AccX"], imu["AccY"], imu["AccZ"])


def _estimates(local: Table, world: Table) -> Iterator[Series]:
    names = {"x": "PN", "y": "PE", "z": "PD", "vx": "VN", "vy": "VE", "vz": "VD"}
    if local:
        fields = {ours: local[theirs] for ours, theirs in names.items()}
        yield Series("LOCAL_POSITION_NED", local["time"], fields)
    if local and world:
        times = world["time"]
        fields = {name: held(local, names[name], times) * 100 for name in ("vx", "vy", "vz")}
        fields |= {"lat": world["Lat"] * 1e7, "lon": world["Lng"] * 1e7, "alt": world["Alt"] * 1000}
        fields["relative_alt"] = held(local, "PD", times) * -1000
        yield Series("GLOBAL_POSITION_INT", times, fields | {"hdg": onboard.UNKNOWN})


def _health(status: Table) -> Iterator[Series]:
    if "SS" in status:
        fields = {
            "flags": status["SS"] & 0xFF,  # higher bits differ from MAVLink's
            "velocity_variance": status["SV"],
            "pos_horiz_variance": status["SP"],
        }
        yield Series("EKF_STATUS_REPORT", status["time"], fields)
