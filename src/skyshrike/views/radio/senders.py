"""What each transmitter has said of itself, gathered across frames and reported now and then.

Bluetooth 4 has room for one message a frame, and many beacons hold no more, so a sender remembers.
"""

from math import isnan
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.copying import copy_bytes
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, outline, widen
from skyshrike.kernels.memory import copy, record_type
from skyshrike.kernels.slots import MISSING, Slots, is_full, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.kernels.wire import Bytes
from skyshrike.times import NS_PER_S
from skyshrike.views.ledger import Ledger
from skyshrike.views.radio import movement, roster
from skyshrike.views.radio.identification.claim import CLAIM, IdType, empty_claim
from skyshrike.views.radio.identification.decoding import decode_claim
from skyshrike.views.radio.influx import Influx, admits, note_newcomer
from skyshrike.views.radio.records import MAX_SSID_BYTES, Carrier, Subtype

FIRST_REPORT_TICKS = 2
REPORT_TICKS = 60
SILENT_TICKS = 180
SILENT_NEWCOMER_TICKS = 10  # of one that has not been admitted
MOST_FIXES = 64  # in one report
# An incident thins a long track anyway, so fixes are spaced by a share of the flight so far.
FIXES_PER_FLIGHT = 150
SHORTEST_GAP_NS, LONGEST_GAP_NS = 3 * NS_PER_S // 10, 3 * NS_PER_S
# An alarm that only repeats the last one waits, so that a flood of forgeries stays in the kernel.
RETELL_NS = 2 * NS_PER_S
ALWAYS_TOLD_JUMPS = 3

CARRIERS = "beacon", "nan", "bluetooth-4", "bluetooth-5"  # a bit each
BEACON, NAN, BLUETOOTH_4, BLUETOOTH_5 = 1, 2, 4, 8

FIX = record_type(time="i8", latitude="f8", longitude="f8", altitude_m="f8")
SENDER = record_type(
    seen="i8",
    heard_since="i8",  # by the stream's clock
    last_tick="i8",
    new_key="i8",  # of an id that replaces the sender's if it comes again
    start="i8",  # of the frames since the last report
    end="i8",
    tick="i8",
    frames="i8",
    input="i8",
    transmitter="i8",
    sound_frames="i8",  # from here on, since it was first heard
    claims="i8",
    claim=CLAIM,  # the latest of everything
    ssid=("u1", MAX_SSID_BYTES),
    carriers="i8",
    frequency="i8",
    channel="i8",
    signal="i8",
    fixes="i8",
    is_doubted="?",  # it came in an influx
    is_admitted="?",
)
REPORT = record_type(sender=SENDER, track=(FIX, MOST_FIXES))
COUNTS = record_type(reports="i8", jumps="i8", crowds="i8", dropped="i8")


class Findings(NamedTuple):
    """Each array has room for a row an item; `reports` also for one a sender."""

    counts: Record
    reports: np.ndarray
    jumps: np.ndarray
    crowds: np.ndarray


class Senders(NamedTuple):
    slots: Slots
    heads: np.ndarray
    halves: np.ndarray  # unused, as a sender has one direction
    keys: np.ndarray
    tracks: np.ndarray  # MOST_FIXES for each
    movers: Ledger
    rosters: roster.Rosters
    influx: Influx
    claim: Record  # scratch, as is the next
    spot: Record
    found: Findings
    bodies: Bytes  # of the batch in hand


@inline
def _key_of(table: Senders, frame: Record) -> int:
    return mix(table.slots.state.secret, frame.transmitter)


@inline
def _begins(_table: Senders, slot: int, _frame: Record) -> bool:
    return slot == MISSING


@inline
def _start(table: Senders, slot: int, frame: Record, _half: int) -> None:
    sender = table.heads[slot]
    sender.transmitter, sender.heard_since = frame.transmitter, frame.clock
    empty_claim(sender.claim)
    schedule(table.slots, slot, widen(frame.tick) + FIRST_REPORT_TICKS)


@inline
def _count(table: Senders, slot: int, frame: Record, _half: int) -> None:
    sender, claim, tick = table.heads[slot], table.claim, widen(frame.tick)
    decode_claim(frame, table.bodies, claim)
    is_new = not (sender.claims if claim.schemes else sender.seen)
    is_passing = is_new and note_newcomer(table.influx, frame, claim, tick)
    if sender.fixes == MOST_FIXES:
        _report(table, slot, tick)
        sender.fixes = min(sender.fixes, 1)  # if it was not admitted
    _note_frame(sender, frame)
    if not claim.schemes:
        return
    sender.claims += 1
    sender.carriers |= _carrier_of(frame)
    if frame.damaged and sender.sound_frames:  # it may be wrong anywhere
        return
    sender.sound_frames += not frame.damaged
    is_own = _note_ids(sender, claim)
    _note_operator(sender.claim, claim)
    if is_passing:  # most in an influx never return, and would only flush out those that do
        return
    if claim.id.key and not frame.damaged:
        _check_ids(table.rosters, frame, claim, table.found)
    if not isnan(claim.latitude):
        is_believed = frame.damaged or _check_place(table, sender, frame, claim)
        if is_believed and is_own:
            _note_place(sender, table.tracks[slot], frame, claim)


@inline
def _note_frame(sender: Record, frame: Record) -> None:
    if not sender.frames:
        sender.start, sender.end, sender.input = frame.time, frame.time, frame.input
    sender.frames += 1
    sender.start, sender.end = min(sender.start, frame.time), max(sender.end, frame.time)
    sender.last_tick = frame.tick
    if frame.signal:
        sender.signal = frame.signal
    if frame.channel or frame.frequency:
        sender.channel, sender.frequency = frame.channel, frame.frequency
    if not frame.damaged:
        _keep_text(sender.ssid, frame.ssid)


@inline
def _carrier_of(frame: Record) -> int:
    if frame.carrier == Carrier.WIFI:
        return NAN if frame.subtype == Subtype.ACTION else BEACON
    return BLUETOOTH_4 if frame.carrier == Carrier.BLUETOOTH_4 else BLUETOOTH_5


@inline
def _keep_text(kept: Bytes, text: Bytes) -> None:
    if text[0]:
        copy_bytes(kept, text)


@inline
def _note_ids(sender: Record, claim: Record) -> bool:
    """Whether the claim is about the sender's aircraft."""
    own, one = sender.claim, claim.id
    if one.key and own.id.key and one.key != own.id.key:
        if one.type == own.id.type:
            is_repeated, sender.new_key = one.key == sender.new_key, one.key
            if not is_repeated:
                return False
        elif one.type == IdType.SERIAL:
            copy(own.second_id, own.id)
        else:
            copy(own.second_id, one)
            return True
    if one.key:
        copy(own.id, one)
        sender.new_key = 0
    if claim.second_id.key:
        copy(own.second_id, claim.second_id)
    return True


@inline
def _note_operator(own: Record, claim: Record) -> None:
    own.schemes |= claim.schemes
    _keep_text(own.operator_id, claim.operator_id)
    _keep_text(own.description, claim.description)
    if not isnan(claim.operator_latitude):
        own.operator_latitude = claim.operator_latitude
        own.operator_longitude = claim.operator_longitude


@inline
def _note_place(sender: Record, track: np.ndarray, frame: Record, claim: Record) -> None:
    """The last fix of a report is the latest: it moves on until it is clear of the one before."""
    own, fixes = sender.claim, sender.fixes
    has_moved = own.latitude != claim.latitude or own.longitude != claim.longitude
    own.latitude, own.longitude = claim.latitude, claim.longitude
    own.altitude_m, own.height_m = claim.altitude_m, claim.height_m
    if fixes and not has_moved:
        return
    gap_ns = (frame.clock - sender.heard_since) // FIXES_PER_FLIGHT
    gap_ns = min(max(gap_ns, SHORTEST_GAP_NS), LONGEST_GAP_NS)
    if fixes > 1 and abs(track[fixes - 1].time - track[fixes - 2].time) < gap_ns:
        fixes -= 1
    fix, sender.fixes = track[fixes], fixes + 1
    fix.time, fix.altitude_m = frame.time, claim.altitude_m
    fix.latitude, fix.longitude = claim.latitude, claim.longitude


@inline
def _check_ids(rosters: roster.Rosters, frame: Record, claim: Record, found: Findings) -> None:
    radio = roster.radio_of(frame)
    place = roster.find_roster(rosters, mix(radio, 1), frame)
    head, crowd = rosters.heads.spells[place], found.crowds[found.counts.crowds]
    roster.enrol(head, rosters.entries[place], claim.id, frame.time, crowd)
    size = crowd.serials + crowd.repeated_serials
    if crowd.serials > 1 and (size > head.told_of or frame.clock - head.told_at >= RETELL_NS):
        head.told_at, head.told_of = frame.clock, size
        crowd.tick, crowd.input = frame.tick, frame.input
        crowd.transmitter, crowd.radio = frame.transmitter, radio
        copy(crowd.id, claim.id)
        found.counts.crowds += 1


@inline
def _check_place(table: Senders, sender: Record, frame: Record, claim: Record) -> bool:
    """Whether the position is to be believed."""
    found, one = table.found, sender.claim.id
    if claim.id.key and claim.id.type == one.type:
        one = claim.id
    movement.set_spot(table.spot, frame, claim, sender.heard_since)
    key = one.key or mix(frame.transmitter, 1)
    mover = movement.find_mover(table.movers, key, frame, table.spot)
    jump = found.jumps[found.counts.jumps]
    verdict = movement.follow(mover, table.spot, jump)
    is_news = mover.jumps <= ALWAYS_TOLD_JUMPS or frame.clock - mover.told_at >= RETELL_NS
    if verdict == movement.JUMPS and is_news:
        mover.told_at, jump.tick, jump.input = frame.clock, frame.tick, frame.input
        copy(jump.id, one)
        found.counts.jumps += 1
    return verdict != movement.STRAYS


@inline
def _report(table: Senders, slot: int, tick: int) -> None:
    sender = table.heads[slot]
    if sender.frames and admits(table.influx, sender, tick):
        sender.tick = tick
        _write(sender, table.tracks[slot], table.found)


@outline
def _write(sender: Record, track: np.ndarray, found: Findings) -> None:
    report = found.reports[found.counts.reports]
    copy(report.sender, sender)
    for at in range(sender.fixes):
        copy(report.track[at], track[at])
    found.counts.reports += 1
    sender.frames = sender.fixes = 0


@inline
def _review(table: Senders, slot: int, tick: int, _found: Findings) -> int:
    sender = table.heads[slot]
    _report(table, slot, tick)
    if sender.is_admitted:
        return FINISHED if tick - sender.last_tick > SILENT_TICKS else tick + REPORT_TICKS
    has_gone = tick - sender.last_tick >= SILENT_NEWCOMER_TICKS
    return FINISHED if has_gone else tick + SILENT_NEWCOMER_TICKS


@inline
def _end(table: Senders, slot: int, tick: int, _found: Findings) -> None:
    _report(table, slot, tick)
    table.found.counts.dropped += is_full(table.slots) or not table.heads[slot].is_admitted


track_senders = tracker(_key_of, _begins, _start, _count, _review, _end)
