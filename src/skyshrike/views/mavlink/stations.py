"""Who has been heard at each place, and what their heartbeats said."""

import numpy as np

from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import clear, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.mavlink.layouts import offset_of
from skyshrike.views.mavlink.orders import Danger
from skyshrike.views.mavlink.records import ARMED, sender_key

STATIONS = 64  # at one place
GONE_NS = 60 * NS_PER_S
SIGNED_HEARTBEATS = 3  # Mission Planner signs one message even when signing is off
NO_ORDER = len(Danger)  # rows are counted by their danger, or as this
_MODE_AT = offset_of("HEARTBEAT", "base_mode")

# One sender at one place. Times are on the stream's clock, and 0 for never.
STATION = record_type(
    key="i8",
    since="i8",
    latest="i8",
    first_order="i8",
    timestamp="i8",  # the newest of its signatures that are not known to be bad
    signed_heartbeats="i8",
    last_row="i8",
    tick="i8",
    rows=("i4", NO_ORDER + 1),  # in that second
    system="u1",
    component="u1",
    greets="?",
    commands="?",  # it is a ground station, or has given an order
)
PLACE = record_type(
    key="i8",
    since="i8",
    signed="i8",  # the latest heartbeat of a sender that signs them, with a good key
    leap_clock="i8",  # these three are of the latest message whose uptime leapt
    leap_time="i8",
    leap_port="i8",
    armed_count="i8",
    station_count="i8",
    is_vehicle=("u1", 256),  # by system
    is_armed=("u1", 256),
)


@inline
def find_station(
    place: Record, stations: np.ndarray, message: Record, since: int, counts: Record
) -> int:
    """At a full place the newest gives way, so that invented senders cannot oust the real ones."""
    key, stalest, newest = sender_key(1, message), 0, 0
    for at in range(place.station_count):
        if stations[at].key == key:
            return at
        stalest = at if stations[at].latest < stations[stalest].latest else stalest
        newest = at if stations[at].since >= stations[newest].since else newest
    at = place.station_count
    if at < STATIONS:
        place.station_count += 1
    else:
        at = stalest if message.clock - stations[stalest].latest > GONE_NS else newest
        counts.evictions += 1
    station = stations[at]
    clear(station)
    station.key, station.since = key, since
    station.system, station.component = message.system, message.component
    return at


@inline
def greet(place: Record, station: Record, heartbeat: Record) -> None:
    station.greets = True
    station.commands |= heartbeat.from_ground
    if heartbeat.signed and not heartbeat.forged:
        station.signed_heartbeats += 1
        if station.signed_heartbeats >= SIGNED_HEARTBEATS:
            place.signed = heartbeat.clock
    if heartbeat.from_autopilot:
        system, is_armed = heartbeat.system, heartbeat.payload[_MODE_AT] & ARMED != 0
        place.armed_count += int(is_armed) - int(place.is_armed[system])
        place.is_vehicle[system], place.is_armed[system] = True, is_armed


@inline
def reaches_autopilot(order: Record, place: Record, stations: np.ndarray, sender_at: int) -> bool:
    """ArduPilot obeys an order to any component that it knows no way to, even to its sender."""
    if order.component > 1:
        for at in range(place.station_count):
            other = stations[at]
            is_named = other.component == order.component
            is_named &= not order.system or order.system == other.system
            if is_named and at != sender_at and other.greets and place.is_vehicle[other.system]:
                return False
    return not order.system or place.is_vehicle[order.system] != 0


@inline
def newest_timestamp(place: Record, stations: np.ndarray, message: Record) -> int:
    """Under the message's ids, from any address."""
    newest = 0
    for at in range(place.station_count):
        if stations[at].system == message.system and stations[at].component == message.component:
            newest = max(newest, stations[at].timestamp)
    return newest
