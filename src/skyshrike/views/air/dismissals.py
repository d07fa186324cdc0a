"""Deauthentications and disassociations between an access point and one station, or all.

Honest ones have a cause that can be heard: an attempt to join that failed, or data from a station
that is not associated. An access point's own also continue the sequence numbers of its beacons.
"""

import numpy as np
import polars as pl

from skyshrike.decode.addresses import MAC_GROUP_BIT
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import copy
from skyshrike.times import NS_PER_S
from skyshrike.views.air.columns import (
    as_they_are,
    beacon_fields,
    between,
    spell_columns,
)
from skyshrike.views.air.state import (
    DEED_NS,
    NS_PER_MS,
    Air,
    Deed,
    is_as_loud,
    key_of,
    note_deed,
    numbers_ahead,
    time_of,
)
from skyshrike.views.ledger import is_open, report, spell_of
from skyshrike.views.radio.records import Subtype
from skyshrike.views.schema import Column, fields, select
from skyshrike.views.text import mac_text

LEAST_FRAMES = 3  # unexplained, for a row
ROUND_NS = 750 * NS_PER_MS
JOIN_ALLOWANCE = 3  # a disassociation, a deauthentication and the other side's
REPLY_NS = 20 * NS_PER_MS
DRAINING_NS = 200 * NS_PER_MS  # for the data that was already queued
IN_STEP_NUMBERS = 128
FRESH_BEACON_NS = 3 * NS_PER_S

# Reason codes (802.11, table 9-49).
NOT_ASSOCIATED = 6, 7
FAILED_TO_JOIN = 2, 3, 8, 15, 23
HAS_GONE = 4, 34


@step
def note_dismissal(air: Air, frame: Record) -> None:
    bssid = frame.bssid  # which careless tools fill with the station's address
    if is_open(air.points, key_of(frame.transmitter), frame.clock):
        bssid = frame.transmitter
    elif is_open(air.points, key_of(frame.receiver), frame.clock):
        bssid = frame.receiver
    from_station = frame.transmitter != bssid and not frame.receiver & MAC_GROUP_BIT
    station = frame.transmitter if from_station else frame.receiver
    spell = spell_of(air.dismissals, key_of(bssid, station), frame)
    is_same_number = spell.numbers[int(from_station)] == frame.sequence + 1
    if is_same_number and frame.retry:
        return
    spell.numbers[int(from_station)] = frame.sequence + 1
    spell.bssid, spell.station = bssid, station
    spell.frames += 1
    if is_open(air.points, key_of(bssid), frame.clock):
        copy(spell.beacon, spell_of(air.points, key_of(bssid), frame).beacon)

    is_own, is_forged = (False, False) if from_station else _compare_radios(frame, spell.beacon)
    # Data from the frame's receiver is a cause; from its supposed sender, a contradiction.
    sent_at, received_at = time_of(air, station, Deed.SENT), time_of(air, station, Deed.RECEIVED)
    cause_at, contradicted_at = (received_at, sent_at) if from_station else (sent_at, received_at)
    joined_at, previous_at = time_of(air, station, Deed.JOINED), spell.previous_at
    is_contradicted = max(joined_at, 0) < previous_at < contradicted_at - DRAINING_NS
    is_forged |= (is_same_number or is_contradicted) and not is_own
    spell.previous_at = frame.clock

    reason = widen(frame.reason)
    if _follows_attempt(spell, frame, joined_at) and (reason in FAILED_TO_JOIN or not is_forged):
        return
    is_answer = (
        reason in NOT_ASSOCIATED
        and cause_at >= max(previous_at, frame.clock - REPLY_NS)
        and frame.clock - contradicted_at > DRAINING_NS
    )
    if is_answer and not is_forged:
        return
    is_routine = is_own or (reason in HAS_GONE and not is_forged)
    _count(spell, frame, from_station, is_routine, is_forged)
    # Some radios resend a frame at once without marking it, so that begins no round.
    if is_forged and frame.clock >= max(spell.forged_round_at + ROUND_NS, previous_at + REPLY_NS):
        spell.forged_rounds, spell.forged_round_at = spell.forged_rounds + 1, frame.clock
    if spell.unexplained >= LEAST_FRAMES:
        report(air.dismissals, spell)
        if not is_routine:
            note_deed(air, bssid, Deed.CLEARED, frame.clock)


@inline
def _compare_radios(frame: Record, beacon: Record) -> tuple[bool, bool]:
    """Whether it comes from the beacon's radio, and whether from another. It may show neither."""
    if frame.clock - beacon.clock > FRESH_BEACON_NS:
        return False, False
    is_in_step = abs(numbers_ahead(frame, beacon)) <= IN_STEP_NUMBERS
    is_alike = is_as_loud(frame, beacon)
    return is_in_step and is_alike, not (is_in_step or is_alike)


@inline
def _follows_attempt(spell: Record, frame: Record, joined_at: int) -> bool:
    if joined_at > spell.joined_at and frame.clock - joined_at <= DEED_NS:
        spell.joined_at, spell.allowance = joined_at, JOIN_ALLOWANCE
    spell.allowance -= 1
    return spell.allowance >= 0


@inline
def _count(
    spell: Record, frame: Record, from_station: bool, is_routine: bool, is_forged: bool
) -> None:
    if not spell.unexplained:
        spell.first = frame.clock
    spell.reason = frame.reason
    spell.unexplained += 1
    spell.disassociations += frame.subtype == Subtype.DISASSOCIATION
    spell.from_station += from_station
    spell.forged += is_forged
    # An access point may keep dismissing one station, but has no cause to keep dismissing all.
    if frame.clock - spell.round_at >= ROUND_NS and (
        spell.station & MAC_GROUP_BIT or not is_routine
    ):
        spell.rounds, spell.round_at = spell.rounds + 1, frame.clock


MEASURES = (
    Column("unexplained", "", "Frames that no attempt to join, and no stray data, explains"),
    Column(
        "per_s",
        "1/s",
        "Their rate, over a second at least",
        pl.col("unexplained") / between("first", "last").clip(lower_bound=1),
    ),
    Column(
        "to_all",
        "",
        "1 if they go to every station",
        (pl.col("station") & MAC_GROUP_BIT != 0).cast(int),
    ),
    Column(
        "each_way",
        "",
        "Those in the name of the side that sent fewer",
        pl.min_horizontal("from_station", pl.col("unexplained") - pl.col("from_station")),
    ),
    Column(
        "rounds", "", "Those 0.75 s apart, without an access point's routine ones to one station"
    ),
    Column(
        "forged",
        "",
        "Those that repeat a sequence number, differ from the beacons in number and strength, "
        "or whose sender goes on sending data",
    ),
    Column("forged_rounds", "", "Forged ones 0.75 s apart"),
)
_PARTIES = (
    Column("bssid", "", "The access point", pl.col("bssid_text")),
    Column("station", "", "The other party", pl.col("station_text")),
    *as_they_are("ssid", "channel", "frames", "disassociations", "reason"),
)


def dismissals_frame(spells: np.ndarray) -> pl.DataFrame:
    raw = fields(spells) | beacon_fields(spells["beacon"])
    raw |= {f"{name}_text": mac_text(spells[name]) for name in ("bssid", "station")}
    return select(raw, (*spell_columns(), *MEASURES, *_PARTIES))
