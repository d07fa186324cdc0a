"""The `orders` view: messages that may not be their sender's own, with what speaks against them.

An order waits a few seconds for its row, since what follows it tells a second sender from a first
one that has restarted or moved.
"""

from collections import deque
from dataclasses import dataclass, field
from typing import Any

from skyshrike.capture.frames import NS_PER_S
from skyshrike.kernels.bounded import Memory
from skyshrike.views.mavlink.layouts import offset_of
from skyshrike.views.mavlink.notes import Note
from skyshrike.views.mavlink.orders import COMMANDS, STEERING, Danger, Order, read_order
from skyshrike.views.mavlink.records import Leap
from skyshrike.views.mavlink.senders import REORDERING_NS
from skyshrike.views.mavlink.sessions import HEARTBEAT, PLACES
from skyshrike.views.mavlink.signatures import timestamp_s

WAIT_TICKS = 5
STATIONS = 64  # at one place
HEAD_START_NS = 3 * NS_PER_S  # senders that are first heard closer than this came together
SIGNED_HEARTBEATS = 3  # Mission Planner signs one message even when signing is off
FORGERIES_NS = 5 * NS_PER_S
ARMED = 0x80
_MODE_AT = offset_of("HEARTBEAT", "base_mode")

Row = dict[str, Any]

# A row's signs, where none holds.
_NO_SIGNS = {
    **dict.fromkeys(("second_sender", "forked", "greets", "onboard", "steers", "armed"), 0),
    **dict.fromkeys(("unsigned", "forgeries", "keyed", "signed", "is_order", "rewound"), 0),
    **dict.fromkeys(("introduced_s", "late_s", "copy_age_s", "stale_s"), 0.0),
    "practised": 0,
    "danger": int(Danger.ORDINARY),
    "action": None,
}


@dataclass
class _Station:
    """One sender at one place. Times are on the stream's clock."""

    since: int
    latest: int = 0
    greeted: int = 0  # its latest heartbeat
    commands: bool = False  # it is a ground station, or has given an order
    first_order: int = 0
    signed_heartbeats: int = 0
    waiting: deque["_Waiting"] = field(default_factory=deque)
    forgeries: deque[Note] = field(default_factory=lambda: deque(maxlen=STATIONS))


@dataclass
class _Place:
    since: int
    stations: Memory[tuple[int, ...], _Station] = field(default_factory=lambda: Memory(STATIONS))
    vehicles: set[int] = field(default_factory=set)  # by system
    armed: set[int] = field(default_factory=set)
    timestamps: Memory[tuple[int, int], float] = field(default_factory=lambda: Memory(STATIONS))
    signed: int = 0  # the latest heartbeat of a sender that signs them, with a good key
    leap: Note | None = None  # the latest


@dataclass
class _Waiting:
    note: Note
    place: _Place
    station: _Station
    signs: Row  # as they stood when it was heard
    was_signed: bool
    is_overtaken: bool = False  # an older strand has carried on
    is_doubled: bool = False  # its sequence number was used again
    strand_greets: bool = False
    has_second_link: bool = False  # which delivers what the first one lost out of sequence


class Suspects:
    def __init__(self) -> None:
        self.places: Memory[int, _Place] = Memory(PLACES)
        self._waiting: deque[_Waiting] = deque()

    def track(self, notes: list[Note], tick: int, is_last: bool) -> list[Row]:
        rows: list[Row] = []
        for note in notes:
            rows += self._release(note.tick)
            rows += self._hear(note)
        return rows + self._release(tick + WAIT_TICKS * is_last)

    def _release(self, tick: int) -> list[Row]:
        rows = []
        while self._waiting and self._waiting[0].note.tick + WAIT_TICKS <= tick:
            order = self._waiting.popleft()
            order.station.waiting.popleft()
            rows.append(_row(order.note, order.signs | _hindsight(order), WAIT_TICKS))
        return rows

    def _hear(self, note: Note) -> list[Row]:
        place = self.places.store(note.place, self.places.get(note.place) or _Place(note.clock))
        station = place.stations.get(note.sender) or _Station(note.sender_since)
        place.stations.store(note.sender, station)
        station.latest = note.clock
        _compare_strands(note, station)
        if note.id == HEARTBEAT:
            _greet(note, place, station)

        signs = _signature_signs(note, place, station)
        if order := _order_in(note, place):
            signs |= _order_signs(note, order, place, station)
            self._waiting.append(_Waiting(note, place, station, signs, place.signed > 0))
            station.waiting.append(self._waiting[-1])
        elif note.is_forged or (note.signed and note.is_old):
            first = station.forgeries[0] if note.is_forged else note
            return [_row(note, signs) | {"start": first.time}]
        return _follow_leaps(note, place) if note.leap else []


def _row(note: Note, signs: Row, wait_ticks: int = 0) -> Row:
    return note.row() | _NO_SIGNS | signs | {"tick": note.tick + wait_ticks}


def _greet(note: Note, place: _Place, station: _Station) -> None:
    station.greeted = note.clock
    station.commands |= note.from_ground
    if note.signed and not note.is_forged:
        station.signed_heartbeats += 1
        place.signed = (
            note.clock if station.signed_heartbeats >= SIGNED_HEARTBEATS else place.signed
        )
    if note.from_autopilot:
        place.vehicles.add(note.system)
        (place.armed.add if note.payload[_MODE_AT] & ARMED else place.armed.discard)(note.system)


def _compare_strands(note: Note, station: _Station) -> None:
    for order in station.waiting:
        earlier = order.note
        order.is_overtaken |= note.resumes and note.strand_since < earlier.strand_since
        order.is_doubled |= note.collides and note.sequence == earlier.sequence
        if note.id == HEARTBEAT:
            order.strand_greets |= note.strand_since == earlier.strand_since
            order.has_second_link |= note.is_copy and note.repeats_ns > REORDERING_NS


def _order_in(note: Note, place: _Place) -> Order | None:
    if note.is_copy or not note.inbound or not (note.id in COMMANDS or note.id in STEERING):
        return None
    order = read_order(note.id, note.payload, place.armed)
    return order if order and (not order.system or order.system in place.vehicles) else None


def _signature_signs(note: Note, place: _Place, station: _Station) -> Row:
    signs: Row = {"copy_age_s": note.copy_age_s, "keyed": int(place.signed > 0)}
    if note.is_forged:
        station.forgeries.append(note)
        while note.clock - station.forgeries[0].clock > FORGERIES_NS:
            station.forgeries.popleft()
        return signs | {"forgeries": len(station.forgeries)}
    if note.signed:
        name, stamp = (note.system, note.component), timestamp_s(note.trailer)
        newest = place.timestamps.store(name, max(place.timestamps.get(name, 0), stamp))
        return signs | {"signed": 1, "stale_s": newest - stamp}
    return signs


def _order_signs(note: Note, order: Order, place: _Place, station: _Station) -> Row:
    station.commands |= not note.from_autopilot
    station.first_order = station.first_order or note.clock
    return {
        "is_order": 1,
        "action": order.action,
        "danger": int(order.danger),
        "steers": int(note.id in STEERING),
        "armed": int(order.system in place.armed if order.system else bool(place.armed)),
        "onboard": int(note.system in place.vehicles and not note.from_ground),
        "practised": int(note.clock - station.first_order > WAIT_TICKS * NS_PER_S),
        "late_s": max(station.since - place.since, 0) / NS_PER_S,
    }


def _hindsight(order: _Waiting) -> Row:
    note, station = order.note, order.station
    # Heartbeats that are replayed along with a command reuse numbers, and must not excuse it.
    is_replayed = note.is_old and not order.signs["steers"]
    is_orderly = (note.is_orderly or is_replayed) and not order.has_second_link
    forked = is_orderly and (order.is_overtaken or order.is_doubled)
    earlier = [
        other
        for other in order.place.stations.values()
        if other.commands and other.since + HEAD_START_NS <= station.since
    ]
    if not forked:
        greeted, greets = note.sender_greeted, station.greeted > 0
    elif order.is_overtaken:
        greeted, greets = note.strand_greeted, order.strand_greets or note.strand_greeted > 0
    else:
        greeted, greets = 0, False
    # A station that greets once the earlier ones are silent has taken over from them.
    is_second = any(other.latest > note.clock or not greets for other in earlier)
    # So has signing ended, if no signed heartbeat follows.
    must_sign = order.was_signed and order.place.signed > note.clock
    is_exempt = not station.signed_heartbeats and greets and (order.signs["onboard"] or not earlier)
    return {
        "forked": int(forked),
        "second_sender": int(forked or is_second),
        "greets": int(greets),
        "introduced_s": (note.clock - greeted) / NS_PER_S if greeted else 0.0,
        "practised": int(order.signs["practised"] and not forked),
        "unsigned": int(must_sign and not note.signed and not is_exempt),
    }


def _follow_leaps(note: Note, place: _Place) -> list[Row]:
    last, place.leap = place.leap, note
    if note.leap == Leap.BACK:
        # A simulator that is restarted repeats itself too, but from its beginning.
        began = last.clock if last else place.since
        is_from_midway = note.is_old and note.clock - note.repeats_ns - began > HEAD_START_NS
        return [_row(note, {"rewound": 1, "copy_age_s": note.copy_age_s})] if is_from_midway else []
    # Two aircraft behind one address also count two uptimes, but from two ports.
    is_same = last and last.source_port == note.source_port
    return [_row(note, {"rewound": 1}) | {"start": last.time}] if last and is_same else []
