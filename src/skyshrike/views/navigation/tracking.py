"""Dealing readings to their vehicles, and to the checks."""

import math
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import clear, new_table
from skyshrike.views.mavlink.keyed import Table, find_row, known_row, new_keyed
from skyshrike.views.navigation.feeds import follow_feed
from skyshrike.views.navigation.motion import feel, follow, is_worth_a_row
from skyshrike.views.navigation.readings import Topic
from skyshrike.views.navigation.reception import follow_reception, follow_warnings, is_good
from skyshrike.views.navigation.state import (
    FRESH_S,
    MARK,
    MARKS,
    VEHICLE,
    displacement,
    has_position,
    seconds_since,
)

VEHICLES = 1 << 11
ANY_SYSTEM = 256  # keys the row that names a session's first vehicle
LATEST_COPY_S = 60.0  # a stamp further back is from another clock
STALL_S = 3.0  # with nothing but old stamps for this long, they are the new time
FASTEST_SIMULATOR = 100.0  # times real time
RECEIVER_WAIT_S = 3.0
APART_M = 15.0  # and as far again as the vehicle goes while a fix stays fresh
MOVING_M_S = 3.0
OVERTURNED = 0.3  # the cosine of a tilt


class Fleet(NamedTuple):
    vehicles: Table
    marks: np.ndarray  # two courses' for each vehicle


def new_fleet() -> Fleet:
    marks = new_table(2 * VEHICLES * MARKS, MARK).reshape(2 * VEHICLES, MARKS)
    return Fleet(new_keyed(VEHICLES, VEHICLE), marks)


@kernel
def track(readings: np.ndarray, fleet: Fleet, signs: np.ndarray) -> int:
    """Write the signs that are a row in some view, and return their number."""
    count = 0
    for at in range(len(readings)):
        reading, sign = readings[at], signs[count]
        clear(sign)
        row = _row_of(fleet.vehicles, reading)
        vehicle, topic = fleet.vehicles.rows[row], reading.topic
        sign.at, sign.start = at, reading.time
        if topic == Topic.FIX or topic == Topic.ESTIMATE:
            _take_position(vehicle, fleet.marks[2 * row + (topic == Topic.FIX)], reading, sign)
        elif topic == Topic.INTEGRITY:
            follow_warnings(vehicle, reading, sign)
        elif topic == Topic.FEED:
            if vehicle.has_heartbeat:
                follow_feed(vehicle, reading, sign)
        else:
            _take_state(vehicle, reading)
        if sign.departures or sign.outages or sign.warnings or sign.feeds:
            sign.system, sign.test_ratio = vehicle.system, vehicle.test_ratio
            is_moving = abs(vehicle.receiver.now.velocity) > MOVING_M_S
            sign.armed = vehicle.is_armed if vehicle.has_heartbeat else is_moving
            count += 1
    return count


@inline
def _row_of(vehicles: Table, reading: Record) -> int:
    """A feed names no target, so it is its own system's or else the session's first vehicle's."""
    session, system = mix(1, reading.session), reading.system
    if known_row(vehicles.keys, mix(session, system)) < 0:
        row, is_new = find_row(
            vehicles.keys, vehicles.counts, mix(session, ANY_SYSTEM), reading.clock
        )
        first = vehicles.rows[row]
        if is_new:
            clear(first)
        if reading.topic != Topic.FEED:
            first.system = first.system or system
        elif first.system:
            system = first.system
        else:
            return row
    row, is_new = find_row(vehicles.keys, vehicles.counts, mix(session, system), reading.clock)
    if is_new:
        clear(vehicles.rows[row])
        vehicles.rows[row].system, vehicles.rows[row].first_clock = system, reading.clock
    return row


@inline
def _take_state(vehicle: Record, reading: Record) -> None:
    topic = reading.topic
    if topic == Topic.ACCELERATION:
        feel(vehicle, reading)
    elif topic == Topic.ATTITUDE:
        vehicle.roll, vehicle.pitch = reading.roll, reading.pitch
        vehicle.attitude_clock = reading.clock
        if math.cos(reading.roll) * math.cos(reading.pitch) < OVERTURNED:
            vehicle.upset_clock = reading.clock
    elif topic == Topic.HEALTH:
        vehicle.test_ratio = reading.test_ratio
        vehicle.is_estimator_lost = reading.is_lost
    elif topic == Topic.LOCAL_ESTIMATE:
        if not vehicle.estimator.has_position:  # a local frame need not face north
            _take_velocity(vehicle, reading)
    elif topic == Topic.SPARE_FIX:
        vehicle.spare_clock = reading.clock * is_good(reading)
    else:
        if topic == Topic.LANDING:
            vehicle.is_landed = reading.is_landed
        else:
            vehicle.has_heartbeat, vehicle.vehicle_type = True, reading.vehicle_type
            vehicle.is_armed, vehicle.is_standing_by = reading.is_armed, reading.is_landed
        is_flying = vehicle.is_armed and not (vehicle.is_landed or vehicle.is_standing_by)
        vehicle.flying_clock = (vehicle.flying_clock or reading.clock) if is_flying else 0


@inline
def _take_velocity(vehicle: Record, reading: Record) -> None:
    """Some autopilots always send zero."""
    velocity = complex(reading.north_m_s, reading.east_m_s)
    if abs(velocity) < math.inf and (vehicle.estimate_clock or abs(velocity)):
        vehicle.estimated_velocity, vehicle.estimate_clock = velocity, reading.clock


@inline
def _take_position(vehicle: Record, marks: np.ndarray, reading: Record, sign: Record) -> None:
    is_fix = reading.topic == Topic.FIX
    course = vehicle.receiver if is_fix else vehicle.estimator
    arrival_s = max(seconds_since(course.clock or reading.clock, reading), 0.0)
    if not _keep_time(course, reading, arrival_s):
        return
    if not is_fix and has_position(reading):
        _take_velocity(vehicle, reading)
    is_judged = is_fix or _is_estimate_alone(vehicle, reading)
    follow(vehicle, course, marks, reading, sign, is_judged)
    if is_judged:
        sign.departures = is_worth_a_row(vehicle, reading, sign)
    if is_fix:
        follow_reception(vehicle, reading, arrival_s, sign)


@inline
def _keep_time(course: Record, reading: Record, arrival_s: float) -> bool:
    """Add to the course's pause, unless the reading is a late one."""
    step_s = reading.stamp_s - course.stamp_s
    is_leap = step_s > LATEST_COPY_S + FASTEST_SIMULATOR * arrival_s
    is_stuck = not step_s and abs(displacement(course, reading)) > 0 and not course.was_lost
    course.is_stamped = reading.stamp_s > 0 and course.stamp_s > 0 and not (is_leap or is_stuck)
    if not course.is_stamped:
        step_s = arrival_s
    elif step_s < 0:
        if step_s > -LATEST_COPY_S and arrival_s < STALL_S:
            return False
        course.has_position, step_s = False, 0.0
    course.pause_s += step_s
    course.stamp_s, course.clock = reading.stamp_s, reading.clock
    return True


@inline
def _is_estimate_alone(vehicle: Record, reading: Record) -> bool:
    """An estimator may leap back to its GPS, but not away from it."""
    receiver = vehicle.receiver
    if not vehicle.is_armed:
        return False
    if not receiver.clock:
        return seconds_since(vehicle.first_clock, reading) > RECEIVER_WAIT_S
    if receiver.was_lost or seconds_since(receiver.clock, reading) > FRESH_S:
        return False
    return abs(displacement(receiver, reading)) > APART_M + FRESH_S * abs(receiver.now.velocity)
