"""Each position against the velocity that came with it, the estimator and the accelerometers.

A check gives what it observed and what honest error could explain. Durations are by the vehicle's
own clock, since telemetry arrives in bursts and a simulator may outrun real time.
"""

import math
from enum import IntEnum, auto

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import copy
from skyshrike.times import NS_PER_S
from skyshrike.views.navigation.readings import GRAVITY_M_S2, Topic
from skyshrike.views.navigation.state import (
    FIXED_WING,
    FRESH_S,
    MARKS,
    SUBMARINE,
    THREE_D,
    displacement,
    has_position,
    is_upset,
    seconds_since,
    size,
)

LEAST_EXCESS = 0.5  # observed over allowed; rules see nothing below it
MARK_SPACING_S = 0.25
LONGEST_STEP_S = 5.5  # across a longer gap, only a jump can be told
SLOWEST_FIX_S = 1.1  # within this, the same position again may be the same fix
SEARCH_S = 10.0
LEAST_SATELLITES = 5
ACOUSTIC_ERROR_M = 50.0  # a submarine's position comes from sonar, with wild outliers

JUMP_M = 12.0  # multipath, or a switch to another receiver
JUMP_ERRORS = 3.0  # times the receiver's stated error
REFERENCE_SHIFT_M = 50.0  # a change of fix type may bring in a base that was surveyed badly
REACQUISITION_M = 100.0
HARDEST_TURN_M_S2 = 20.0
TOP_SPEED_M_S = 50.0  # unless it was seen to go faster
STAMP_JITTER_S, ARRIVAL_JITTER_S = 0.2, 1.0

DRIFT_M, DRIFT_ERRORS, DRIFT_M_S = 3.5, 1.0, 0.35
VELOCITY_LAG_S = 0.3  # a receiver filters its velocity and its position differently
PATH_SHARE = 0.03
ONSET_S = 3.0  # added to a span, for the noise of the fixes at its ends
SWERVE_M_S2 = 6.0  # that may go unseen between two fixes
FROZEN_M, FROZEN_S = 2.5, 2.0  # even a coarse receiver's last digit changes by then
PARTING_M, PARTING_M_S = 2.0, 0.15  # on top of a drift's allowance
ESTIMATE_LAG_S = 0.7
SHOCK_M_S2 = 3 * GRAVITY_M_S2
RECOVERY_S = 20.0  # for which a shock or a tumble may leave the estimator wrong

UNFELT_M_S, UNFELT_ERRORS_PER_S, FELT_FACTOR, UNFELT_SPAN_S = 2.5, 0.5, 1.5, 4.0
GPS_LAG_MARKS = 2
UNKNOWN_FORCE_M_S2 = 1000.0  # excuses anything
LAUNCH_M_S, LAUNCH_S = 3.0, 8.0


class Check(IntEnum):
    JUMP = 0
    DRIFT = auto()
    PARTING = auto()
    UNFELT = auto()
    FROZEN = auto()


@inline
def feel(vehicle: Record, reading: Record) -> None:
    """Only the size of the level force is used, so a wrong heading does no harm."""
    forward, right, down = reading.forward_m_s2, reading.right_m_s2, reading.down_m_s2
    total = forward * forward + right * right + down * down
    upright = math.sin(vehicle.roll) * right + math.cos(vehicle.roll) * down
    vertical = math.cos(vehicle.pitch) * upright - math.sin(vehicle.pitch) * forward
    level = total - vertical * vertical
    if total > SHOCK_M_S2**2:
        vehicle.upset_clock = reading.clock
    is_sound = total > (GRAVITY_M_S2 / 4) ** 2 and math.isfinite(level)
    if is_sound and seconds_since(vehicle.attitude_clock, reading) <= FRESH_S:
        vehicle.force_samples += 1
        change = math.sqrt(abs(level)) - vehicle.force_m_s2
        vehicle.force_m_s2 += change / vehicle.force_samples
        vehicle.force_clock = reading.clock


@step
def follow(
    vehicle: Record, course: Record, marks: Record, reading: Record, sign: Record, is_judged: bool
) -> None:
    """Add a position to its course, and put the worst of the checks in `sign`."""
    is_fix = reading.topic == Topic.FIX
    if not _is_usable(vehicle, reading, is_fix):
        course.was_lost, course.marks_made = True, 0
        course.search_s = course.search_s if course.has_position else SEARCH_S
        return
    moved = displacement(course, reading)
    if course.has_position and not moved and course.pause_s <= SLOWEST_FIX_S:
        course.repeats_fixes |= course.pause_s * size(course.now.velocity) > FROZEN_M / 2
        return
    if vehicle.vehicle_type == SUBMARINE:
        reading.error_m = max(reading.error_m, ACOUSTIC_ERROR_M)

    now, pause_s = course.now, course.pause_s
    has_estimate = is_fix and _has_estimate(vehicle, reading)
    velocity = complex(reading.north_m_s, reading.east_m_s)
    course.has_moved |= size(velocity) > 0
    if has_estimate and not (course.has_moved and size(velocity) >= 0):  # it gives only positions
        velocity = vehicle.estimated_velocity
    has_velocity = size(velocity) >= 0
    velocity = velocity if has_velocity else 0j
    unexplained = moved - (now.velocity + velocity) / 2 * pause_s
    speed = max(size(velocity), size(now.velocity)) if has_velocity else TOP_SPEED_M_S
    is_timed = course.is_stamped and not course.repeats_fixes
    timing_m = speed * (STAMP_JITTER_S if is_timed else ARRIVAL_JITTER_S)

    is_settled = course.has_position and course.search_s <= 0
    if is_settled:
        allowed = _jump_allowance(course, reading, speed, has_velocity) + timing_m
        _note(sign, Check.JUMP.value, size(unexplained), allowed, pause_s, reading.time)
    is_smooth = pause_s <= LONGEST_STEP_S and reading.fix_type == course.fix_type
    if not (is_settled and is_smooth and has_velocity):
        course.marks_made = 0

    now.time = reading.time
    now.elapsed_s += pause_s
    now.unexplained_m += unexplained
    now.unestimated_m += moved - (now.estimated_velocity + vehicle.estimated_velocity) / 2 * pause_s
    now.slack_m += PATH_SHARE * speed * pause_s + _bend_m(pause_s, size(velocity - now.velocity))
    now.felt_m_s += _force(vehicle, reading, is_fix) * pause_s
    now.moves += moved != 0
    now.blind_fixes += not has_estimate
    now.velocity, now.estimated_velocity = velocity, vehicle.estimated_velocity
    if size(velocity) < LAUNCH_M_S:
        course.slow_s = now.elapsed_s
    if is_judged:
        _look_back(vehicle, course, marks, max(reading.error_m, course.error_m), timing_m, sign)
    if sign.check == Check.DRIFT or sign.check == Check.PARTING:
        _date_onset(course, marks, sign)

    latest = marks[(course.marks_made - 1) % MARKS]
    if not course.marks_made or now.elapsed_s - latest.elapsed_s >= MARK_SPACING_S:
        copy(marks[course.marks_made % MARKS], now)
        course.marks_made += 1
    course.search_s -= pause_s * course.has_position
    course.latitude, course.longitude = reading.latitude, reading.longitude
    course.error_m, course.fix_type = reading.error_m, reading.fix_type
    course.has_position, course.was_lost, course.pause_s = True, False, 0


@inline
def is_worth_a_row(vehicle: Record, reading: Record, sign: Record) -> bool:
    """Once a check has failed, one row a second is enough."""
    tick = reading.clock // NS_PER_S
    if sign.observed <= LEAST_EXCESS * sign.allowed or tick == vehicle.departure_tick:
        return False
    if sign.observed > sign.allowed / LEAST_EXCESS:
        vehicle.departure_tick = tick
    return True


@inline
def _is_usable(vehicle: Record, reading: Record, is_fix: bool) -> bool:
    if is_fix:
        is_sound = reading.fix_type >= THREE_D and not 0 < reading.satellites < LEAST_SATELLITES
    else:
        is_sound = not vehicle.is_estimator_lost
    return is_sound and has_position(reading)


@inline
def _has_estimate(vehicle: Record, reading: Record) -> bool:
    is_fresh = seconds_since(vehicle.estimate_clock, reading) <= FRESH_S
    return is_fresh and not (vehicle.is_estimator_lost or is_upset(vehicle, reading, RECOVERY_S))


@inline
def _force(vehicle: Record, reading: Record, is_fix: bool) -> float:
    if not is_fix or seconds_since(vehicle.force_clock, reading) > FRESH_S:
        return UNKNOWN_FORCE_M_S2
    vehicle.force_samples = 0
    return vehicle.force_m_s2


@inline
def _bend_m(pause_s: float, change_m_s: float) -> float:
    """How far a path may stray from the mean of the velocities at its ends."""
    unseen_s = max(pause_s - 1, 0)
    return unseen_s * (SWERVE_M_S2 / 4 * unseen_s + change_m_s / 2)


@inline
def _jump_allowance(course: Record, reading: Record, speed: float, has_velocity: bool) -> float:
    pause_s = course.pause_s
    unseen_m = 2 * max(speed, TOP_SPEED_M_S) * pause_s
    if has_velocity:
        unseen_m = min(unseen_m, HARDEST_TURN_M_S2 / 4 * pause_s * pause_s)
    return (
        JUMP_M
        + JUMP_ERRORS * max(reading.error_m, course.error_m)
        + unseen_m
        + REFERENCE_SHIFT_M * (reading.fix_type != course.fix_type)
        + REACQUISITION_M * course.was_lost
    )


@inline
def _look_back(
    vehicle: Record, course: Record, marks: Record, error_m: float, timing_m: float, sign: Record
) -> None:
    """The largest single step is left out of a drift: that is for the check of jumps to judge."""
    now = later = course.now
    count = min(course.marks_made, MARKS)
    own_step = estimated_step = 0.0
    for back in range(1, count + 1):
        mark = marks[(course.marks_made - back) % MARKS]
        span_s = now.elapsed_s - mark.elapsed_s
        change = size(now.velocity - mark.velocity)
        own_step = max(own_step, size(later.unexplained_m - mark.unexplained_m))
        estimated_step = max(estimated_step, size(later.unestimated_m - mark.unestimated_m))
        later = mark

        allowed = DRIFT_M + DRIFT_ERRORS * error_m + DRIFT_M_S * span_s + timing_m
        allowed += now.slack_m - mark.slack_m + VELOCITY_LAG_S * change
        drift = size(now.unexplained_m - mark.unexplained_m) - own_step
        _note(sign, Check.DRIFT.value, drift, allowed, span_s, mark.time)
        if not vehicle.flying_clock:
            continue
        has_estimate = now.blind_fixes == mark.blind_fixes
        if now.moves == mark.moves and span_s >= FROZEN_S:
            missed = size(now.unexplained_m - mark.unexplained_m)
            missed = max(missed, has_estimate * size(now.unestimated_m - mark.unestimated_m))
            _note(
                sign, Check.FROZEN.value, missed, FROZEN_M + DRIFT_M_S * span_s, span_s, mark.time
            )
        if has_estimate:
            lag_m = ESTIMATE_LAG_S * size(now.estimated_velocity - mark.estimated_velocity)
            allowed += PARTING_M + PARTING_M_S * span_s + lag_m
            parting = size(now.unestimated_m - mark.unestimated_m) - estimated_step
            _note(sign, Check.PARTING.value, parting, allowed, span_s, mark.time)
        if span_s <= UNFELT_SPAN_S and back + GPS_LAG_MARKS <= count:
            earlier = marks[(course.marks_made - back - GPS_LAG_MARKS) % MARKS]
            allowed = UNFELT_M_S + UNFELT_ERRORS_PER_S * error_m
            allowed += FELT_FACTOR * (now.felt_m_s - earlier.felt_m_s)
            if not _may_be_jolt(vehicle, course, mark):
                _note(sign, Check.UNFELT.value, change, allowed, span_s, mark.time)


@inline
def _date_onset(course: Record, marks: Record, sign: Record) -> None:
    """A drift began at the mark from which it best stands out from a random walk."""
    now, earliest, clearest = course.now, sign.start, 0.0
    for mark in marks[: min(course.marks_made, MARKS)]:
        if sign.check == Check.DRIFT:
            gap_m = size(now.unexplained_m - mark.unexplained_m)
        else:
            gap_m = size(now.unestimated_m - mark.unestimated_m)
        clarity = gap_m / math.sqrt(now.elapsed_s - mark.elapsed_s + ONSET_S)
        if clarity > clearest and mark.time >= earliest:
            clearest, sign.start = clarity, mark.time


@inline
def _may_be_jolt(vehicle: Record, course: Record, mark: Record) -> bool:
    """A crash or a catapult can fall between two samples of the accelerometers."""
    is_launch = course.now.elapsed_s - course.slow_s < LAUNCH_S
    is_slowing = size(course.now.velocity) < size(mark.velocity)
    return is_slowing or (is_launch and vehicle.vehicle_type == FIXED_WING)


@inline
def _note(
    sign: Record, check: int, observed: float, allowed: float, span_s: float, start: int
) -> None:
    if not sign.allowed or observed * sign.allowed > sign.observed * allowed:
        sign.check, sign.observed, sign.allowed = check, observed, allowed
        sign.span_s, sign.start = span_s, start
