"""The rows of the `orders` view: messages that may not be their sender's own.

Rows are numbered from 1 and kept in a ring, where an order waits a few seconds for hindsight.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear, copy, new_record, new_table, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.mavlink import signs
from skyshrike.views.mavlink.keyed import Table, find_row, new_keyed
from skyshrike.views.mavlink.messages import LONGEST_RUN
from skyshrike.views.mavlink.orders import ORDER, read_orders
from skyshrike.views.mavlink.records import MESSAGE, Leap, is_late_copy, is_old
from skyshrike.views.mavlink.senders import NOTE
from skyshrike.views.mavlink.sessions import HEARTBEAT, PLACES
from skyshrike.views.mavlink.signatures import TICKS_PER_S, timestamp_of
from skyshrike.views.mavlink.signs import SUSPECT, WAIT_TICKS
from skyshrike.views.mavlink.stations import (
    NO_ORDER,
    PLACE,
    STATION,
    STATIONS,
    find_station,
    greet,
    newest_timestamp,
    reaches_autopilot,
)

# Rows in a second, of each danger apart: from one station, which then has been judged, and in all.
MOST_FROM_ONE, MOST_IN_ALL = 16, 512
RING = LONGEST_RUN + (WAIT_TICKS + 2) * (NO_ORDER + 1) * MOST_IN_ALL
FORGERIES_NS, MOST_FORGERIES = 5 * NS_PER_S, 64

_QUEUE = record_type(made="i8", released="i8", ready="i8", tick="i8", rows=("i4", NO_ORDER + 1))


class _State(NamedTuple):
    places: Table
    stations: np.ndarray  # a line for each place
    ring: np.ndarray
    ready: np.ndarray  # where in the ring the rows to hand over are
    queue: Record


class Suspects:
    def __init__(self) -> None:
        stations = new_table(PLACES * STATIONS, STATION).reshape(PLACES, STATIONS)
        rows = new_table(RING, SUSPECT), np.empty(RING, np.int64), new_record(_QUEUE)
        self._state = _State(new_keyed(PLACES, PLACE), stations, *rows)

    @property
    def evictions(self) -> int:
        return self._state.places.evictions

    def hear(self, messages: np.ndarray, notes: np.ndarray) -> np.ndarray:
        """The rows that are ready by the last of the notes."""
        return self._ready(messages, notes, read_orders(messages, notes["at"]), 0)

    def release(self, tick: int) -> np.ndarray:
        """The rows that are ready by `tick`."""
        return self._ready(np.empty(0, MESSAGE), np.empty(0, NOTE), np.empty(0, ORDER), tick)

    def _ready(
        self, messages: np.ndarray, notes: np.ndarray, orders: np.ndarray, tick: int
    ) -> np.ndarray:
        count = _hear_all(self._state, messages, notes, orders, tick)
        return self._state.ring.take(self._state.ready[:count])


@kernel
def _hear_all(
    state: _State, messages: np.ndarray, notes: np.ndarray, orders: np.ndarray, tick: int
) -> int:
    state.queue.ready = 0
    for at in range(len(notes)):
        message = messages[notes[at].at]
        _release(state, widen(message.tick))
        _hear(state, message, notes[at], orders[at])
    _release(state, tick)
    return state.queue.ready


@step
def _release(state: _State, tick: int) -> None:
    queue = state.queue
    while queue.released < queue.made:
        suspect = state.ring[(queue.released + 1) % RING]
        if suspect.message.tick + WAIT_TICKS > tick:
            return
        queue.released += 1
        if suspect.signs.is_order:
            at = suspect.place_at
            signs.look_back(suspect, state.places.rows[at], state.stations[at])
            state.ready[queue.ready] = queue.released % RING
            queue.ready += 1


@inline
def _hear(state: _State, message: Record, note: Record, order: Record) -> None:
    places, queue = state.places, state.queue
    place_at, is_new = find_row(places.keys, places.counts, message.place, message.clock)
    place, stations = places.rows[place_at], state.stations[place_at]
    if is_new:
        clear(place)
        place.key, place.since = message.place, message.clock
    station_at = find_station(place, stations, message, note.sender_since, places.counts)
    station = stations[station_at]
    station.latest = message.clock

    earlier = station.last_row
    while earlier > queue.released and (note.resumes or note.collides or message.id == HEARTBEAT):
        signs.compare_strands(state.ring[earlier % RING], message, note)
        earlier = state.ring[earlier % RING].station.last_row
    if message.id == HEARTBEAT:
        greet(place, station, message)
    is_signed = message.signed and not message.forged
    if is_signed:
        station.timestamp = max(station.timestamp, timestamp_of(message))

    is_order = order.is_order and message.inbound and not is_late_copy(message)
    is_order = is_order and reaches_autopilot(order, place, stations, station_at)
    is_odd = message.forged or (message.signed and is_old(message))
    is_leap = message.leap != Leap.NONE and not is_odd
    is_rewound = is_leap and signs.is_rewound(message, place)
    start = place.leap_time if is_rewound and message.leap == Leap.RETURN else message.time
    if is_leap:
        place.leap_clock, place.leap_time = message.clock, message.time
        place.leap_port = message.source_port
    danger = order.armed_danger if signs.is_armed(order, place) else order.danger
    if is_order:
        station.commands |= not message.from_autopilot
        station.first_order = station.first_order or message.clock
    kind = danger if is_order else NO_ORDER
    if not ((is_order or is_odd or is_rewound) and _has_room(state, station, message, kind)):
        return

    suspect = _new_row(state, station, message, note)
    suspect.place_at, suspect.station_at = place_at, station_at
    found = suspect.signs
    found.start, found.rewound, found.keyed = start, is_rewound, place.signed > 0
    if is_signed:
        behind = newest_timestamp(place, stations, message) - timestamp_of(message)
        found.signed, found.stale_s = True, behind / TICKS_PER_S
    if message.forged:
        found.forgeries, first_time = _recent_forgeries(state, station, message.clock)
        found.start = start if is_order else first_time
    if is_order:
        copy(suspect.order, order)
        found.danger = danger
        signs.weigh_order(suspect, place, station)
    else:
        state.ready[queue.ready] = queue.made % RING
        queue.ready += 1


@inline
def _has_room(state: _State, station: Record, message: Record, kind: int) -> bool:
    if _count_row(station, message, kind) > MOST_FROM_ONE:
        return False
    is_dropped = _count_row(state.queue, message, kind) > MOST_IN_ALL
    state.places.counts.evictions += is_dropped
    return not is_dropped


@inline
def _count_row(counts: Record, message: Record, kind: int) -> int:
    if counts.tick != message.tick:
        counts.tick = message.tick
        for one in range(NO_ORDER + 1):
            counts.rows[one] = 0
    counts.rows[kind] += 1
    return counts.rows[kind]


@inline
def _new_row(state: _State, station: Record, message: Record, note: Record) -> Record:
    state.queue.made += 1
    suspect = state.ring[state.queue.made % RING]
    clear(suspect)
    copy(suspect.message, message)
    copy(suspect.note, note)
    copy(suspect.station, station)
    station.last_row = state.queue.made
    suspect.signs.tick = message.tick
    suspect.signs.copy_age_s = max(message.repeats_ns, 0) / NS_PER_S
    return suspect


@inline
def _recent_forgeries(state: _State, station: Record, now: int) -> tuple[int, int]:
    """How many, and the time of the first."""
    row, count, first_time = station.last_row, 0, 0
    while row > max(state.queue.made - RING, 0) and count < MOST_FORGERIES:
        earlier = state.ring[row % RING]
        if now - earlier.message.clock > FORGERIES_NS:
            break
        if earlier.message.forged:
            count, first_time = count + 1, earlier.message.time
        row = earlier.station.last_row
    return count, first_time
