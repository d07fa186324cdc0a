"""What is kept about each vehicle, and the signs that a reading may give."""

import math

from skyshrike import earth
from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import record_type
from skyshrike.times import NS_PER_S

MARKS = 64  # of a course; at their closest they span 16 s
FRESH_S = 1.5  # telemetry streams come once a second or faster
THREE_D = 3  # a fix type; the higher ones are better still
FIXED_WING, SUBMARINE = 1, 12
GROUNDED_TYPES = 5, 10, 11, SUBMARINE  # with antenna trackers, rovers and boats

# Vectors are complex numbers: north + east * 1j. Clocks are 0 for never.
MARK = record_type(
    time="i8",
    elapsed_s="f8",
    velocity="c16",
    estimated_velocity="c16",
    # These are running totals, so that two marks give the amount between them.
    unexplained_m="c16",  # movement, less what its own velocity accounts for
    unestimated_m="c16",  # likewise for the estimator's velocity
    slack_m="f8",  # what gaps and bends could hide
    felt_m_s="f8",  # the accelerometers' level force, whatever its direction
    moves="i8",  # fixes that differed from the one before
    blind_fixes="i8",  # those at which the estimator gave no velocity
)

# Positions from one source: the receiver, or the estimator.
COURSE = record_type(
    now=MARK,
    marks_made="i8",
    latitude="f8",
    longitude="f8",
    error_m="f8",
    fix_type="i8",
    stamp_s="f8",
    clock="i8",  # of the latest message that was in order
    pause_s="f8",  # since the latest position
    search_s="f8",  # left of the time for which a first fix may wander
    slow_s="f8",  # when it was last too slow for a wing
    is_stamped="?",  # the pause is by the sender's clock, not by arrival
    has_position="?",
    was_lost="?",
    repeats_fixes="?",  # under new stamps, which then tell when it sent them
    has_moved="?",  # it has given a speed other than zero
)

FEEDER = record_type(sender="i8", clock="i8", latitude="f8", longitude="f8")

VEHICLE = record_type(
    first_clock="i8",
    system="i8",
    vehicle_type="i8",
    has_heartbeat="?",
    is_armed="?",
    is_standing_by="?",
    is_landed="?",
    is_estimator_lost="?",
    flying_clock="i8",  # since when
    # Motion
    receiver=COURSE,
    estimator=COURSE,
    estimated_velocity="c16",
    estimate_clock="i8",
    test_ratio="f8",
    roll="f8",
    pitch="f8",
    attitude_clock="i8",
    upset_clock="i8",  # of the latest shock or tumble
    force_m_s2="f8",  # level; the mean of the samples since the latest fix
    force_samples="i8",
    force_clock="i8",
    departure_tick="i8",
    # Reception
    usual_satellites="f8",
    satellite_share="f8",
    good_s="f8",  # of good fixes in this flight
    spare_clock="i8",
    fading_time="i8",
    scarce_clock="i8",
    lost_clock="i8",
    outage_clock="i8",  # of the latest sign of one; likewise for warnings and feeds
    usual_quality="i8",
    noisy_time="i8",
    warning_clock="i8",
    # Feeds
    first_feeder=FEEDER,
    second_feeder=FEEDER,
    feed_clock="i8",
    injected="i8",
)

SIGN = record_type(
    at="i8",  # among the readings
    start="i8",
    system="i8",
    armed="i8",
    # departures
    check="i8",
    observed="f8",
    allowed="f8",
    span_s="f8",
    test_ratio="f8",
    # outages
    lost_s="f8",
    scarce_s="f8",
    usual_satellites="f8",
    # warnings
    satellite_share="f8",
    quality_drop="i8",
    # feeds
    injected="i8",
    rival="i8",
    unfed_s="f8",
    offset_m="f8",
    # The views in which it is a row
    departures="?",
    outages="?",
    warnings="?",
    feeds="?",
)


_is_position, _offset_m = inline(earth.is_position), inline(earth.offset_m)


@inline
def size(vector: complex) -> float:
    """`abs` guards against overflow, at ten times the cost."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@inline
def seconds_since(clock: int, reading: Record) -> float:
    return (reading.clock - clock) / NS_PER_S


@inline
def has_position(reading: Record) -> bool:
    return _is_position(reading.latitude, reading.longitude)


@inline
def is_aircraft(vehicle: Record) -> bool:
    return vehicle.vehicle_type not in GROUNDED_TYPES


@inline
def is_upset(vehicle: Record, reading: Record, for_s: float) -> bool:
    return vehicle.upset_clock != 0 and seconds_since(vehicle.upset_clock, reading) <= for_s


@inline
def displacement(origin: Record, reading: Record) -> complex:
    east, north = _offset_m(origin.latitude, origin.longitude, reading.latitude, reading.longitude)
    return complex(north, east)
