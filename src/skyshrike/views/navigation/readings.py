"""The messages that bear on navigation, in one form and in SI units."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any

import numpy as np

from skyshrike.kernels.memory import record_type
from skyshrike.views.mavlink.layouts import id_of, unpack
from skyshrike.views.mavlink.records import LATEST_COPY_NS

GRAVITY_M_S2 = 9.80665
METRES_PER_DILUTION = 1.5  # for a receiver that does not state its accuracy
USUAL_ERROR_M = 2.0  # for one that states neither
UNKNOWN_U8, UNKNOWN_U16 = 0xFF, 0xFFFF
ARMED, STANDBY, ON_GROUND = 0x80, 3, 1
KNOWS_POSITION = 0x10  # among an estimator's flags


class Topic(IntEnum):
    HEARTBEAT = 0
    LANDING = auto()
    FIX = auto()
    SPARE_FIX = auto()
    ESTIMATE = auto()
    LOCAL_ESTIMATE = auto()
    HEALTH = auto()
    ATTITUDE = auto()
    ACCELERATION = auto()
    INTEGRITY = auto()
    FEED = auto()  # a position given to the vehicle


READING = record_type(
    time="i8",  # these five as in its message
    clock="i8",
    session="i8",
    system="i8",
    component="i8",
    topic="i8",
    stamp_s="f8",  # by the sender's own clock; 0 if it gives none
    latitude="f8",
    longitude="f8",
    north_m_s="f8",  # NaN if unknown
    east_m_s="f8",
    error_m="f8",
    roll="f4",
    pitch="f4",
    forward_m_s2="f4",
    right_m_s2="f4",
    down_m_s2="f4",
    test_ratio="f4",  # above 1, the estimator rejects the GPS
    fix_type="i2",
    satellites="i2",  # 0 if unknown
    receiver="i2",
    vehicle_type="i2",
    spoofing_state="i2",
    jamming_state="i2",
    quality="i2",  # of the signal, up to 10; -1 if unknown
    is_armed="?",
    is_landed="?",
    is_lost="?",
)

Fields = dict[str, Any]


def _heartbeat(sent: np.ndarray) -> Fields:
    return {
        "vehicle_type": sent["type"],
        "is_armed": sent["base_mode"] & ARMED,
        "is_landed": sent["system_status"] == STANDBY,
    }


def _position(sent: np.ndarray) -> Fields:
    return {"latitude": sent["lat"] / 1e7, "longitude": sent["lon"] / 1e7}


def _fix(sent: np.ndarray) -> Fields:
    has_velocity = (sent["vel"] != UNKNOWN_U16) & (sent["cog"] != UNKNOWN_U16)
    speed, course = np.where(has_velocity, sent["vel"] / 100, np.nan), np.radians(sent["cog"] / 100)
    has_dilution = (sent["eph"] > 0) & (sent["eph"] != UNKNOWN_U16)
    error_m = np.where(has_dilution, sent["eph"] / 100 * METRES_PER_DILUTION, USUAL_ERROR_M)
    return _position(sent) | {
        "stamp_s": sent["time_usec"] / 1e6,
        "north_m_s": speed * np.cos(course),
        "east_m_s": speed * np.sin(course),
        "error_m": np.where(sent["h_acc"] > 0, sent["h_acc"] / 1000, error_m),
        "fix_type": sent["fix_type"],
        "satellites": sent["satellites_visible"] % UNKNOWN_U8,
    }


def _estimate(sent: np.ndarray) -> Fields:
    return _position(sent) | {
        "stamp_s": sent["time_boot_ms"] / 1000,
        "north_m_s": sent["vx"] / 100,
        "east_m_s": sent["vy"] / 100,
        "error_m": USUAL_ERROR_M,
    }


def _health(*ratios: str) -> Callable[[np.ndarray], Fields]:
    return lambda sent: {
        "test_ratio": np.nan_to_num(np.fmax(*(sent[name] for name in ratios))),
        "is_lost": (sent["flags"] & KNOWS_POSITION == 0) & (sent["flags"] != 0),  # 0: not given
    }


def _acceleration(unit_m_s2: float) -> Callable[[np.ndarray], Fields]:
    axes = {"forward_m_s2": "xacc", "right_m_s2": "yacc", "down_m_s2": "zacc"}
    return lambda sent: {ours: sent[theirs] * unit_m_s2 for ours, theirs in axes.items()}


def _integrity(sent: np.ndarray) -> Fields:
    quality = sent["gnss_signal_quality"].astype(int)
    return {
        "spoofing_state": sent["spoofing_state"],
        "jamming_state": sent["jamming_state"],
        "quality": np.where((quality == UNKNOWN_U8) | (sent["id"] > 0), -1, quality),
    }


_READERS: dict[str, tuple[Topic, Callable[[np.ndarray], Fields]]] = {
    "HEARTBEAT": (Topic.HEARTBEAT, _heartbeat),
    "EXTENDED_SYS_STATE": (
        Topic.LANDING,
        lambda sent: {"is_landed": sent["landed_state"] == ON_GROUND},
    ),
    "GPS_RAW_INT": (Topic.FIX, _fix),
    "GPS2_RAW": (Topic.SPARE_FIX, _fix),
    "GLOBAL_POSITION_INT": (Topic.ESTIMATE, _estimate),
    "LOCAL_POSITION_NED": (
        Topic.LOCAL_ESTIMATE,
        lambda sent: {"north_m_s": sent["vx"], "east_m_s": sent["vy"]},
    ),
    "EKF_STATUS_REPORT": (Topic.HEALTH, _health("velocity_variance", "pos_horiz_variance")),
    "ESTIMATOR_STATUS": (Topic.HEALTH, _health("vel_ratio", "pos_horiz_ratio")),
    "ATTITUDE": (Topic.ATTITUDE, lambda sent: {"roll": sent["roll"], "pitch": sent["pitch"]}),
    "RAW_IMU": (Topic.ACCELERATION, _acceleration(GRAVITY_M_S2 / 1000)),  # ArduPilot scales it
    "SCALED_IMU": (Topic.ACCELERATION, _acceleration(GRAVITY_M_S2 / 1000)),
    "HIGHRES_IMU": (Topic.ACCELERATION, _acceleration(1)),
    "GNSS_INTEGRITY": (Topic.INTEGRITY, _integrity),
    "GPS_INPUT": (Topic.FEED, lambda sent: _position(sent) | {"receiver": sent["gps_id"]}),
    "HIL_GPS": (Topic.FEED, lambda sent: _position(sent) | {"receiver": sent["id"]}),
}


def readings_of(messages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the messages of use are, and their readings."""
    ids, repeats_ns = messages["id"].copy(), messages["repeats_ns"]
    feeds = [id_of(name) for name, (topic, _) in _READERS.items() if topic == Topic.FEED]
    picks = np.flatnonzero(
        np.isin(ids, list(map(id_of, _READERS)))
        & (messages["from_autopilot"] | np.isin(ids, feeds))
        & ((repeats_ns < 0) | (repeats_ns > LATEST_COPY_NS))
    )
    ids, readings = ids[picks], np.zeros(len(picks), READING)
    for field in ("time", "clock", "session", "system", "component"):
        readings[field] = messages[field][picks]
    for name, (topic, read) in _READERS.items():
        if len(at := np.flatnonzero(ids == id_of(name))):
            readings["topic"][at] = topic
            with np.errstate(all="ignore"):  # a float on the wire may be anything
                for field, values in read(unpack(messages["payload"][picks[at]], name)).items():
                    readings[field][at] = values
    return picks, readings
