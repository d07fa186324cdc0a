"""Cutting a contact that covers a long time into even slices, each due at its own tick."""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import copy, new_record, new_table, prefetch, record_type
from skyshrike.kernels.slots import Slots, claim, is_full, new_slots, release, schedule, take_due
from skyshrike.times import NS_PER_S
from skyshrike.views.flows.contacts import ANY, CONTACT, STALLED, UNANSWERED
from skyshrike.views.flows.tracking import REPORT_TICKS

MOST_SLICES = 1 << 20

_WAITING = record_type(whole=CONTACT, slices="i8", given="i8")
_STATE = record_type(written="i8", tick="i8", serial="i8")


class Spreading(NamedTuple):
    slots: Slots
    waiting: np.ndarray
    contacts: np.ndarray  # the output
    batch_rows: int  # after which it counts as full
    state: Record


def new_spreading(capacity: int, batch_rows: int) -> Spreading:
    waiting, contacts = new_table(capacity, _WAITING), new_table(batch_rows + capacity, CONTACT)
    return Spreading(new_slots(capacity), waiting, contacts, batch_rows, new_record(_STATE))


@inline
def _next_contact(spreading: Spreading, like: Record, tick: int) -> Record:
    contact = spreading.contacts[spreading.state.written]
    spreading.state.written += 1
    copy(contact, like)
    contact.tick = spreading.state.tick = tick
    return contact


@inline
def _share(total: int, index: int, slices: int) -> int:
    """The first slices get what is left over."""
    return total // slices + (index < total % slices)


@step
def _give_slice(spreading: Spreading, slot: int, tick: int) -> None:
    waiting = spreading.waiting[slot]
    whole, index, slices = waiting.whole, waiting.given, waiting.slices
    contact = _next_contact(spreading, whole, tick)
    length = (whole.end - whole.start) // slices
    contact.start = whole.start + index * length
    contact.packets_out = _share(widen(whole.packets_out), index, slices)
    contact.packets_back = _share(widen(whole.packets_back), index, slices)
    contact.bytes_out = _share(whole.bytes_out, index, slices)
    contact.bytes_back = _share(whole.bytes_back, index, slices)
    contact.attempts = _share(widen(whole.attempts), index, slices)
    if index:
        contact.traits &= ANY | STALLED | UNANSWERED
    waiting.given += 1
    if waiting.given == slices:
        release(spreading.slots, slot)
    else:
        contact.end = contact.start + length
        later_s = contact.end // NS_PER_S - whole.start // NS_PER_S
        schedule(spreading.slots, slot, max(whole.tick + later_s, tick + 1))


@inline
def add_contact(spreading: Spreading, whole: Record, delay_s: int) -> None:
    """Floods are judged by the second; other windows are a minute or more."""
    slots, tick = spreading.slots, widen(whole.tick)
    slice_ns = NS_PER_S if whole.traits & UNANSWERED else REPORT_TICKS * NS_PER_S
    packets = widen(whole.packets_out if whole.traits & UNANSWERED else 0) or (
        widen(whole.packets_out) + widen(whole.packets_back)
    )
    slices = min((whole.end - whole.start + slice_ns // 2) // slice_ns, packets, MOST_SLICES)
    if slices <= 1 and not delay_s:
        _next_contact(spreading, whole, tick)
    elif is_full(slots):
        slots.state.evictions += 1
        _next_contact(spreading, whole, tick).traits &= ~UNANSWERED
    else:
        spreading.state.serial += 1
        slot = claim(slots, mix(slots.state.secret, spreading.state.serial))
        whole.tick += delay_s
        whole.start += delay_s * NS_PER_S
        whole.end += delay_s * NS_PER_S
        waiting = spreading.waiting[slot]
        copy(waiting.whole, whole)
        waiting.slices, waiting.given = max(slices, 1), 0
        if delay_s:
            schedule(slots, slot, tick + delay_s)
        else:
            _give_slice(spreading, slot, tick)


@inline
def add_due(spreading: Spreading, now: int) -> bool:
    """Write the slices that are due by `now`. False if the output filled first."""
    slots = spreading.slots
    while spreading.state.written < spreading.batch_rows:
        tick = slots.state.next_due
        if tick > now:
            return True
        due = take_due(slots, tick)
        for at in range(due):
            prefetch(spreading.waiting[slots.rows[min(at + 4, due - 1)].ready])
            _give_slice(spreading, widen(slots.rows[at].ready), tick)
    return False
