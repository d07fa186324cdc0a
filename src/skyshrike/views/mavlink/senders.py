"""Following each sender's sequence numbers, and noting the few messages that need judging.

A strand is a run of rising sequence numbers. Loss and restarts end one strand and begin another.
Only a second transmitter under the same name makes an older strand carry on beside a newer one.
"""

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, new_table, record_type
from skyshrike.times import NS_PER_S
from skyshrike.views.mavlink.keyed import Table, find_row, new_keyed
from skyshrike.views.mavlink.layouts import is_among
from skyshrike.views.mavlink.orders import COMMANDS, ORDERS, STEERING
from skyshrike.views.mavlink.records import is_late_copy, is_old, sender_key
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

_SENDER = record_type(
    since="i8",
    greeted="i8",  # the clock of its first heartbeat; 0 if none
    seen="i8",
    disorder="i8",
    strand="i8",
    used_at=("i8", 256),  # `seen` when each sequence number was last used; negated by an order
)
_STRAND = record_type(
    since="i8", greeted="i8", latest="i8", length="i8", sequence="i8", steered_tick="i8"
)

NOTE = record_type(
    at="i8",  # among the messages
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
        self._table = new_keyed(SENDERS, _SENDER)
        self._strands = new_table(SENDERS * STRANDS, _STRAND)

    @property
    def evictions(self) -> int:
        return self._table.evictions

    def notes(self, messages: np.ndarray) -> np.ndarray:
        notes = np.empty(len(messages), NOTE)
        return notes[: _take_notes(messages, self._table, self._strands, notes)]


@kernel
def _take_notes(
    messages: np.ndarray, senders: Table, all_strands: np.ndarray, notes: np.ndarray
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
        if _is_notable(message, strand, note):
            note.at, note.sender_since, note.sender_greeted = at, sender.since, sender.greeted
            note.strand_since, note.strand_greeted = strand.since, strand.greeted
            count += 1
    return count


@inline
def _key(message: Record) -> int:
    """An autopilot counts apart for each peer. A restarted station has a new source port."""
    key = mix(mix(sender_key(1, message), message.target_high), message.target_low)
    return mix(key, widen(message.target_port))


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
    silence = now - strand.latest
    if silence > LONGEST_SILENCE_NS or not strand.length:
        return False
    span, steps = strand.latest - strand.since, max(strand.length - 1, 1)
    return silence <= SHORTEST_SILENCE_NS or silence <= SILENT_MESSAGES * (span // steps)


@inline
def _use_number(message: Record, sender: Record, note: Record) -> None:
    sender.seen += 1
    used_at = sender.used_at[message.sequence]
    is_order = is_among(message, ORDERS)
    if used_at and sender.seen - abs(used_at) < REUSE_MESSAGES:
        note.collides = used_at < 0
        if used_at > 0 and not is_order:
            sender.disorder = message.clock
    sender.used_at[message.sequence] = -sender.seen if is_order else sender.seen


@inline
def _is_notable(message: Record, strand: Record, note: Record) -> bool:
    """Of a stream of sticks or set points, one a second is enough."""
    if is_among(message, STEERING) and strand.steered_tick != message.tick:
        strand.steered_tick = message.tick
        return True
    is_odd = message.forged or (message.signed and is_old(message)) or message.leap != 0
    is_odd = is_odd or note.resumes or note.collides
    return is_odd or message.id == HEARTBEAT or is_among(message, COMMANDS)
