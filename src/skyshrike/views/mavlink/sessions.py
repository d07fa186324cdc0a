"""Which vehicle, and which of its boots, each message belongs to.

Every aircraft calls itself system 1, so a vehicle is known by its place: its flight log, or its
address in a capture.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, new_record, record_type
from skyshrike.kernels.wire import read_u32_le
from skyshrike.views.mavlink.keyed import Table, find_row, known_row, new_keyed
from skyshrike.views.mavlink.layouts import id_of, id_set, is_among, offset_of
from skyshrike.views.mavlink.records import LATEST_COPY_NS, Leap, address_key

PLACES = 1 << 12
NS_PER_MS = 1_000_000
RETURN_NS = LATEST_COPY_NS // 2  # how near to its former count an uptime must come
AUTOPILOT_COMPONENT = 1
NO_AUTOPILOT = 8  # in the heartbeat of a camera, a gimbal or a companion computer

HEARTBEAT, SYSTEM_TIME = id_of("HEARTBEAT"), id_of("SYSTEM_TIME")
_AUTOPILOT_AT = offset_of("HEARTBEAT", "autopilot")
_SYSTEM_UPTIME_AT = offset_of("SYSTEM_TIME", "time_boot_ms")
_TIMED = id_set("ATTITUDE GLOBAL_POSITION_INT SYSTEM_TIME")  # the first two start with the uptime
_REPORTS = id_set("SYS_STATUS GPS_RAW_INT ATTITUDE GLOBAL_POSITION_INT VFR_HUD")

_PLACE = record_type(session="i8")
# `boot` is the clock at which it would have booted. The former values are from before a reboot.
_AUTOPILOT = record_type(uptime="i8", boot="i8", former_boot="i8", former_session="i8")


class Sessions(NamedTuple):
    places: Table
    autopilots: Table
    vehicles: Table  # only its keys: the addresses that an autopilot has reported from
    latest: Record


def new_sessions() -> Sessions:
    tables = new_keyed(PLACES, _PLACE), new_keyed(PLACES, _AUTOPILOT)
    return Sessions(*tables, new_keyed(PLACES, _PLACE), new_record(_PLACE))


@kernel
def assign_sessions(messages: np.ndarray, sessions: Sessions) -> None:
    places, autopilots = sessions.places, sessions.autopilots
    for at in range(len(messages)):
        message = messages[at]
        is_report = _is_report(message)
        _locate(message, is_report, sessions.vehicles)
        row, is_new = find_row(places.keys, places.counts, message.place, message.clock)
        place = places.rows[row]
        if is_new:
            _begin(place, sessions.latest)

        key = mix(message.place, message.system << 8 | message.component)
        message.from_autopilot = is_report or known_row(autopilots.keys, key) >= 0
        if message.from_autopilot:
            row, is_new = find_row(autopilots.keys, autopilots.counts, key, message.clock)
            if is_new:
                clear(autopilots.rows[row])
            if is_among(message, _TIMED):
                _follow_uptime(message, autopilots.rows[row], place, sessions.latest)
        message.session = place.session


@inline
def _is_report(message: Record) -> bool:
    if message.from_ground:
        return False
    if message.id == HEARTBEAT and message.payload[_AUTOPILOT_AT] == NO_AUTOPILOT:
        return False
    is_main = message.component <= AUTOPILOT_COMPONENT
    return is_main and (message.id == HEARTBEAT or is_among(message, _REPORTS))


@inline
def _locate(message: Record, is_report: bool, vehicles: Table) -> None:
    if not message.protocol:
        message.place, message.inbound = mix(2, widen(message.input)), True
        return
    source = address_key(message.source_high, message.source_low)
    target = address_key(message.target_high, message.target_low)
    if is_report:
        find_row(vehicles.keys, vehicles.counts, source, message.clock)
    from_vehicle = known_row(vehicles.keys, source) >= 0
    to_vehicle = known_row(vehicles.keys, target) >= 0
    if from_vehicle == to_vehicle:  # neither is known yet, or one of them is a router
        to_vehicle = message.from_ground
    message.place = target if to_vehicle else source
    message.inbound = message.place == target


@inline
def _begin(place: Record, latest: Record) -> None:
    latest.session += 1
    place.session = latest.session


@inline
def _follow_uptime(message: Record, autopilot: Record, place: Record, latest: Record) -> None:
    """A step back is a reboot, unless the count that it left then carries on."""
    at = _SYSTEM_UPTIME_AT if message.id == SYSTEM_TIME else 0
    uptime = read_u32_le(message.payload, at) * NS_PER_MS
    boot = message.clock - uptime
    if not uptime or 0 < autopilot.uptime - uptime <= LATEST_COPY_NS:
        return
    has_jumped = abs(boot - autopilot.boot) > LATEST_COPY_NS
    if has_jumped and autopilot.former_session and abs(boot - autopilot.former_boot) <= RETURN_NS:
        place.session, autopilot.former_session = autopilot.former_session, place.session
        autopilot.former_boot, message.leap = autopilot.boot, Leap.RETURN
    elif uptime < autopilot.uptime:
        autopilot.former_boot, autopilot.former_session = autopilot.boot, place.session
        message.leap = Leap.BACK
        _begin(place, latest)
    autopilot.uptime, autopilot.boot = uptime, boot
