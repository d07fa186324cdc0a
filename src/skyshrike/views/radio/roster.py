"""The ids that one radio has sent lately.

A radio is known by its address. Beacons from many addresses are one radio's too, if they name the
same BSSID and count up one sequence number between them.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.addresses import MAC_GROUP_BIT
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import copy, new_table, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.ledger import Ledger, new_ledger, place_of, spell_type
from skyshrike.views.radio.identification.claim import ID
from skyshrike.views.radio.records import SEQUENCE_NUMBERS, Subtype

PLACES = 16
LATELY_NS = 20 * NS_PER_S
LONGEST_STEP = 64  # in sequence numbers; an adapter misses frames

ENTRY = record_type(id=ID, first="i8", last="i8", frames="i8")
ROSTER = spell_type(transmitter="i8", sequence="i8", ids="i8", told_at="i8", told_of="i8")
CROWD = record_type(
    start="i8",
    end="i8",
    tick="i8",
    input="i8",
    id=ID,  # the latest
    transmitter="i8",
    radio="i8",
    serials="i8",
    repeated_serials="i8",
)


class Rosters(NamedTuple):
    heads: Ledger
    entries: np.ndarray  # PLACES for each, of which its `ids` are in use


def new_rosters(size: int) -> Rosters:
    return Rosters(
        new_ledger(ROSTER, size, LATELY_NS), new_table(size * PLACES, ENTRY).reshape(size, PLACES)
    )


@inline
def find_roster(rosters: Rosters, key: int, frame: Record) -> int:
    place = place_of(rosters.heads, key, frame)
    roster = rosters.heads.spells[place]
    advance = (frame.sequence - roster.sequence) % SEQUENCE_NUMBERS
    if roster.transmitter != frame.transmitter and not 0 < advance <= LONGEST_STEP:
        roster.ids = roster.told_at = roster.told_of = 0
    roster.transmitter, roster.sequence = frame.transmitter, frame.sequence
    return place


@inline
def radio_of(frame: Record) -> int:
    is_beacon = frame.subtype == Subtype.BEACON
    is_station = frame.bssid and not frame.bssid & MAC_GROUP_BIT
    return frame.bssid if is_beacon and is_station else frame.transmitter


@step
def enrol(roster: Record, entries: np.ndarray, one: Record, time: int, crowd: Record) -> None:
    """Note the id, and count in `crowd` those of its type. An aircraft may have one of each."""
    place = 0
    for at in range(roster.ids):
        if entries[at].id.key == one.key:
            place = at
            break
        if entries[at].last < entries[place].last:
            place = at
    is_new = not roster.ids or entries[place].id.key != one.key
    if is_new and roster.ids < PLACES:
        place, roster.ids = roster.ids, roster.ids + 1
    entry = entries[place]
    if is_new or abs(time - entry.last) > LATELY_NS:
        copy(entry.id, one)
        entry.first, entry.frames = time, 0
    entry.last = time
    entry.frames += 1

    crowd.serials = crowd.repeated_serials = 0
    oldest = crowd.start = crowd.end = time
    for at in range(roster.ids):
        entry = entries[at]
        if entry.id.type == one.type and abs(time - entry.last) <= LATELY_NS:
            crowd.serials += 1
            crowd.repeated_serials += entry.frames > 1
            # The crowd starts with its second id, as the first may be an honest aircraft's.
            crowd.start = min(crowd.start, max(oldest, entry.first))
            oldest = min(oldest, entry.first)
