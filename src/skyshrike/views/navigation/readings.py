"""The messages that bear on navigation, in one form and in SI units."""

from collections.abc import Callable
from enum import IntEnum, auto
from typing import Any

import numpy as np

from skyshrike.kernels.jit import kernel
from skyshrike.kernels.memory import clear, record_type
from skyshrike.views.mavlink.layouts import id_of, unpack
from skyshrike.views.mavlink.records import ARMED, DEGREES, is_late_copy

GRAVITY_M_S2 = 9.80665
METRES_PER_DILUTION = 1.5  # for a receiver that does not state its accuracy
USUAL_ERROR_M = 2.0  # for one that states neither
UNKNOWN_U8, UNKNOWN_U16 = 0xFF, 0xFFFF
STANDBY, ON_GROUND = 3, 1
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
    at="i8",  # among the messages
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
    return {"latitude": sent["lat"] / DEGREES, "longitude": sent["lon"] / DEGREES}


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


_IDS, _TOPICS = np.array([(id_of(name), topic) for name, (topic, _) in _READERS.items()]).T.copy()
_READER_OF = np.full(_IDS.max() + 1, -1)
_READER_OF[_IDS] = range(len(_IDS))


def readings_of(messages: np.ndarray) -> np.ndarray:
    """One for each message of use."""
    readings, readers = np.empty(len(messages), READING), np.empty(len(messages), np.uint8)
    count = _pick(messages, readings, readers)
    readings, readers, payloads = readings[:count], readers[:count], messages["payload"]
    with np.errstate(all="ignore"):  # a float on the wire may be anything
        for reader, (name, (_, read)) in enumerate(_READERS.items()):
            if len(at := np.flatnonzero(readers == reader)):
                for field, values in read(unpack(payloads, readings["at"][at], name)).items():
                    readings[field][at] = values
    return readings


@kernel
def _pick(messages: np.ndarray, readings: np.ndarray, readers: np.ndarray) -> int:
    count = 0
    for at in range(len(messages)):
        message, reading = messages[at], readings[count]
        reader = _READER_OF[message.id] if message.id < len(_READER_OF) else -1
        if reader < 0 or is_late_copy(message):
            continue
        if message.from_autopilot or _TOPICS[reader] == Topic.FEED:
            clear(reading)
            reading.at, reading.topic, readers[count] = at, _TOPICS[reader], reader
            reading.time, reading.clock = message.time, message.clock
            reading.session, reading.system = message.session, message.system
            reading.component = message.component
            count += 1
    return count
