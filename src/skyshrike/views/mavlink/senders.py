"""Following each sender's sequence numbers, and noting the few messages that need judging.

A strand is a run of rising sequence numbers. Loss and restarts end one strand and begin another.
Only a second transmitter under the same name makes an older strand carry on beside a newer one.
"""

import numpy as np

from skyshrike.capture.frames import NS_PER_S
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, new_record, new_table, record_type
from skyshrike.views.mavlink.orders import COMMANDS, STEERING
from skyshrike.views.mavlink.records import (
    LATEST_COPY_NS,
    Table,
    address_key,
    find_row,
    is_late_copy,
    new_keyed,
)
from skyshrike.views.mavlink.sessions import HEARTBEAT

SENDERS = 1 << 12
STRANDS = 4  # of each
LONGEST_STEP = 3
SETTLED_LENGTH = 4
# A silent strand ends before its counter could have come round, but outlives a heartbeat's gap.
SILENT_MESSAGES = 100
SHORTEST_SILENCE_NS, LONGEST_SILENCE_NS = 3 * NS_PER_S // 2, 5 * NS_PER_S
REORDERING_NS = NS_PER_S // 20
REUSE_MESSAGES = 64
DISORDER_NS = 10 * NS_PER_S  # for which late copies and reused numbers make a counter unreliable

# Notes in a second: of each kind for one sender, and in all. A flood needs no more to be judged.
GREETING, COMMAND, ODDITY, KINDS = range(4)
MOST_OF_A_KIND = 16
MOST_NOTES = 1024

_SENDER = record_type(
    since="i8",
    greeted="i8",  # the clock of its first heartbeat; 0 if none
    seen="i8",
    disorder="i8",
    strand="i8",
    tick="i8",
    notes=("i4", KINDS),
    used_at=("i8", 256),  # `seen` when each sequence number was last used; negated by an order
)
_STRAND = record_type(
    since="i8", greeted="i8", latest="i8", length="i8", sequence="i8", steered_tick="i8"
)
_BUDGET = record_type(tick="i8", notes="i8")

NOTE = record_type(
    at="i8",  # among the batch's messages
    sender_since="i8",
    sender_greeted="i8",
    strand_since="i8",
    strand_greeted="i8",
    is_orderly="?",  # its sender's counter could be trusted until now
    resumes="?",  # its strand carries on after another's message
    collides="?",  # it has the number of a recent order
)


class Senders:
    def __init__(self) -> None:
        self.table = new_keyed(SENDERS, _SENDER)
        self._state = new_table(SENDERS * STRANDS, _STRAND), new_record(_BUDGET)

    def notes(self, records: np.ndarray, forged: np.ndarray) -> np.ndarray:
        out = np.empty(len(records), NOTE)
        return out[: _take_notes(records, forged, self.table, *self._state, out)]


@kernel
def _take_notes(
    messages: np.ndarray,
    forged: np.ndarray,
    senders: Table,
    all_strands: np.ndarray,
    budget: Record,
    notes: np.ndarray,
) -> int:
    count = 0
    for at in range(len(messages)):
        message, note = messages[at], notes[count]
        row, is_new = find_row(senders.keys, senders.counts, _key(message), message.clock)
        sender, strands = senders.rows[row], all_strands[row * STRANDS : (row + 1) * STRANDS]
        if is_new:
            clear(sender)
            sender.since = message.clock
            for one in range(STRANDS):
                clear(strands[one])
        clear(note)
        _follow(message, sender, strands, note)

        strand = strands[sender.strand]
        if message.id == HEARTBEAT:
            sender.greeted = sender.greeted or message.clock
            strand.greeted = strand.greeted or message.clock
        if _is_notable(message, forged[at], sender, strand, note) and _spend(budget, message):
            note.at, note.sender_since, note.sender_greeted = at, sender.since, sender.greeted
            note.strand_since, note.strand_greeted = strand.since, strand.greeted
            count += 1
    return count


@inline
def _key(message: Record) -> int:
    """An autopilot counts apart for each peer. A restarted station has a new source port."""
    key = mix(message.place, address_key(message.source_high, message.source_low))
    key = mix(key, address_key(message.target_high, message.target_low))
    return mix(key, widen(message.target_port << 16 | message.system << 8 | message.component))


@inline
def _follow(message: Record, sender: Record, strands: np.ndarray, note: Record) -> None:
    now, sequence = message.clock, widen(message.sequence)
    best, least_step, stalest = 0, 256, 0
    for one in range(STRANDS):
        strand = strands[one]
        stalest = one if strand.latest < strands[stalest].latest else stalest
        if _is_live(strand, now):
            note.is_orderly |= strand.length >= SETTLED_LENGTH
            step = sequence - strand.sequence & 0xFF
            is_longer = step == least_step and strand.length > strands[best].length
            if 0 < step < least_step or is_longer:
                best, least_step = one, step
    note.is_orderly &= now - sender.disorder > DISORDER_NS

    # A frame that simply follows the last is no copy: a fast counter comes round in seconds.
    if is_late_copy(message) and (least_step > LONGEST_STEP or best != sender.strand):
        sender.disorder = now if message.repeats_ns > REORDERING_NS else sender.disorder
        if least_step > LONGEST_STEP:
            return
    if least_step > LONGEST_STEP:
        current = strands[sender.strand]
        behind = current.sequence - sequence & 0xFF
        if 0 < behind <= LONGEST_STEP and now - current.latest <= REORDERING_NS:
            return
        best = stalest
        clear(strands[best])
        strands[best].since = now

    strand = strands[best]
    note.resumes = best != sender.strand and strand.length >= SETTLED_LENGTH
    sender.strand, strand.latest, strand.sequence = best, now, sequence
    strand.length += 1
    _use_number(message, sender, note)


@inline
def _is_live(strand: Record, now: int) -> bool:
    if now - strand.latest <= SHORTEST_SILENCE_NS:
        return strand.length > 0
    pace = (strand.latest - strand.since) // max(strand.length - 1, 1)
    return now - strand.latest <= min(SILENT_MESSAGES * pace, LONGEST_SILENCE_NS)


@inline
def _use_number(message: Record, sender: Record, note: Record) -> None:
    sender.seen += 1
    used_at = sender.used_at[message.sequence]
    is_order = message.id in COMMANDS or message.id in STEERING
    if used_at and sender.seen - abs(used_at) < REUSE_MESSAGES:
        note.collides = used_at < 0
        if used_at > 0 and not is_order:
            sender.disorder = message.clock
    sender.used_at[message.sequence] = -sender.seen if is_order else sender.seen


@inline
def _is_notable(
    message: Record, is_forged: bool, sender: Record, strand: Record, note: Record
) -> bool:
    is_suspect = message.signed and (is_forged or message.repeats_ns > LATEST_COPY_NS)
    if message.id in STEERING and strand.steered_tick != message.tick:
        strand.steered_tick = message.tick
        kind = COMMAND
    elif message.id in COMMANDS:
        kind = COMMAND
    elif message.id == HEARTBEAT:
        kind = GREETING
    elif is_suspect or note.resumes or note.collides or message.leap:
        kind = ODDITY
    else:
        return False
    if sender.tick != message.tick:
        sender.tick = message.tick
        for one in range(KINDS):
            sender.notes[one] = 0
    sender.notes[kind] += 1
    return sender.notes[kind] <= MOST_OF_A_KIND


@inline
def _spend(budget: Record, message: Record) -> bool:
    budget.notes = budget.notes + 1 if budget.tick == message.tick else 1
    budget.tick = message.tick
    return budget.notes <= MOST_NOTES
