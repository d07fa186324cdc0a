"""What speaks against a message: at once, and for an order in hindsight.

What follows an order tells a second sender from a first one that has restarted or moved.
"""

import numpy as np

from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.mavlink.layouts import is_among
from skyshrike.views.mavlink.orders import ORDER, STEERING
from skyshrike.views.mavlink.records import MESSAGE, Leap, is_late_copy, is_old
from skyshrike.views.mavlink.senders import NOTE, REORDERING_NS
from skyshrike.views.mavlink.sessions import HEARTBEAT
from skyshrike.views.mavlink.stations import STATION

WAIT_TICKS = 5
HEAD_START_NS = 3 * NS_PER_S  # senders that are first heard closer than this came together

# The detectors' inputs, which detectors/mavlink explains.
SIGNS = record_type(
    **dict.fromkeys(("start", "tick", "is_order", "danger", "steers", "armed", "onboard"), "i8"),
    **dict.fromkeys(("second_sender", "forked", "greets", "practised", "rewound"), "i8"),
    **dict.fromkeys(("signed", "unsigned", "keyed", "forgeries"), "i8"),
    **dict.fromkeys(("introduced_s", "late_s", "copy_age_s", "stale_s"), "f8"),
)
SUSPECT = record_type(
    signs=SIGNS,
    note=NOTE,
    order=ORDER,
    station=STATION,  # as it stood, in case it is displaced; `last_row` leads to its earlier rows
    place_at="i8",
    station_at="i8",
    is_overtaken="?",  # an older strand has carried on
    is_doubled="?",  # its sequence number was used again
    strand_greets="?",
    has_second_link="?",  # which delivers what the first one lost out of sequence
    message=MESSAGE,
)


@inline
def is_armed(order: Record, place: Record) -> bool:
    return (place.is_armed[order.system] if order.system else place.armed_count) > 0


@inline
def weigh_order(suspect: Record, place: Record, station: Record) -> None:
    signs, message = suspect.signs, suspect.message
    signs.is_order, signs.steers = True, is_among(message, STEERING)
    signs.armed = is_armed(suspect.order, place)
    signs.onboard = place.is_vehicle[message.system] != 0 and not message.from_ground
    signs.practised = message.clock - station.first_order > WAIT_TICKS * NS_PER_S
    signs.late_s = max(station.since - place.since, 0) / NS_PER_S
    signs.tick += WAIT_TICKS


@inline
def compare_strands(suspect: Record, message: Record, note: Record) -> None:
    """`message` is a later one from the same sender."""
    strand_since = suspect.note.strand_since
    suspect.is_overtaken |= note.resumes and note.strand_since < strand_since
    suspect.is_doubled |= note.collides and message.sequence == suspect.message.sequence
    if message.id == HEARTBEAT:
        suspect.strand_greets |= note.strand_since == strand_since
        suspect.has_second_link |= is_late_copy(message) and message.repeats_ns > REORDERING_NS


@inline
def look_back(suspect: Record, place: Record, stations: np.ndarray) -> None:
    signs, note, message = suspect.signs, suspect.note, suspect.message
    station = stations[suspect.station_at]
    station = station if station.key == suspect.station.key else suspect.station
    # Heartbeats that are replayed along with a command reuse numbers, and must not excuse it.
    is_replayed = is_old(message) and not signs.steers
    is_orderly = (note.is_orderly or is_replayed) and not suspect.has_second_link
    forked = is_orderly and (suspect.is_overtaken or suspect.is_doubled)
    if not forked:
        greeted, greets = note.sender_greeted, station.greets
    elif suspect.is_overtaken:
        greeted, greets = note.strand_greeted, suspect.strand_greets or note.strand_greeted > 0
    else:
        greeted, greets = 0, False

    is_kept = place.key == message.place
    has_earlier = is_second = False
    for at in range(place.station_count if is_kept else 0):
        if stations[at].commands and stations[at].since + HEAD_START_NS <= station.since:
            has_earlier = True
            # A station that greets once the earlier ones are silent has taken over from them.
            is_second |= stations[at].latest > message.clock or not greets
    # So has signing ended, if no signed heartbeat follows.
    must_sign = signs.keyed != 0 and is_kept and place.signed > message.clock
    is_exempt = not station.signed_heartbeats and greets and (signs.onboard != 0 or not has_earlier)

    signs.forked, signs.second_sender, signs.greets = forked, forked or is_second, greets
    signs.introduced_s = (message.clock - greeted) / NS_PER_S if greeted else 0.0
    signs.practised *= not forked
    signs.unsigned = must_sign and not message.signed and not is_exempt


@inline
def is_rewound(message: Record, place: Record) -> bool:
    """Whether the leap in its uptime cannot be a reboot."""
    if message.leap == Leap.BACK:
        # A simulator that is restarted repeats itself too, but from its beginning.
        began = place.leap_clock or place.since
        return is_old(message) and message.clock - message.repeats_ns - began > HEAD_START_NS
    # Two aircraft behind one address also count two uptimes, but from two ports.
    return place.leap_clock != 0 and place.leap_port == message.source_port
