"""The loop that every stateful view runs: find each item's row, update it, and fire timers.

A view supplies what differs, as compiled steps. Its table is a named tuple with at least `slots`,
`heads` (one a row, with a count `seen`), `halves` (two a row) and `keys` (from `new_keys`). Items
are records with a `tick`. A table's state depends only on its own items and the latest tick, so
it is the same however the items are batched.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear, prefetch, prefetch_whole
from skyshrike.kernels.slots import (
    MISSING,
    choose_victim,
    claim,
    find_slot,
    is_full,
    prefetch_entry,
    release,
    schedule,
    take_due,
)

GROUP = 32  # items whose rows are fetched from memory together
AHEAD = 8  # likewise, of the rows that are due
FINISHED = 0

Step = Callable[..., Any]


def new_keys() -> np.ndarray:
    return np.empty(GROUP, np.int64)


@inline
def _nothing(_table: Any, _slot: int, _item: Record) -> None:
    pass


def tracker(
    key_of: Step,
    begins: Step,
    start: Step,
    count: Step,
    review: Step,
    end: Step,
    foresee: Step = _nothing,
) -> Step:
    """Build `track(table, items, picks, now, is_last, out)` from a view's steps.

    key_of(table, item)            the item's key; its lowest bit picks the half
    begins(table, slot, item)      whether it starts a new row; `slot` may be MISSING
    start(table, slot, item, half) fill a cleared row
    count(table, slot, item, half) add the item
    review(table, slot, tick, out) on a timer; returns the next tick to review at, or FINISHED
    end(table, slot, tick, out)    write a row out before it is freed
    foresee(table, slot, item)     prefetch what else the item will need; `slot` may be MISSING

    A call copies the whole table onto the stack, and in a flood every item ends a row. So what
    runs for each row should be `inline`, and leave only rare work to an `outline`.
    """

    @inline
    def retire(table: Any, slot: int, tick: int, out: Any) -> None:
        end(table, slot, tick, out)
        release(table.slots, slot)

    @step
    def advance(table: Any, now: int, out: Any) -> None:
        slots = table.slots
        while slots.state.next_due <= now:
            tick = slots.state.next_due
            due = take_due(slots, tick)
            for i in range(due):
                soon = slots.rows[min(i + AHEAD, due - 1)].ready
                prefetch_whole(table.heads[soon])
                prefetch(table.halves[2 * soon])
                prefetch(table.halves[2 * soon + 1])
                prefetch_entry(slots.entries, slots.rows[soon].key)
                slot = widen(slots.rows[i].ready)
                again = review(table, slot, tick, out)
                if again == FINISHED:
                    retire(table, slot, tick, out)
                else:
                    schedule(slots, slot, again)

    @inline
    def warm(table: Any, items: np.ndarray, picks: np.ndarray, keys: np.ndarray) -> None:
        """Fill `keys` for the first picks, and fetch their rows into the cache."""
        for i in range(len(keys)):
            prefetch(items[picks[min(i + GROUP, len(picks) - 1)]])
            keys[i] = key_of(table, items[picks[i]])
            prefetch_entry(table.slots.entries, keys[i])
        for i in range(len(keys)):
            slot = find_slot(table.slots.entries, keys[i])
            if slot != MISSING:
                prefetch(table.heads[slot])
                prefetch(table.halves[2 * slot + (keys[i] & 1)])
            foresee(table, slot, items[picks[i]])

    def track(
        table: Any, items: np.ndarray, picks: np.ndarray, now: int, is_last: bool, out: Any
    ) -> None:
        slots, heads, halves = table.slots, table.heads, table.halves
        for first in range(0, len(picks), GROUP):
            keys = table.keys[: len(picks) - first]
            warm(table, items, picks[first:], keys)
            for i in range(len(keys)):
                item, key = items[picks[first + i]], keys[i]
                tick = widen(item.tick)
                if slots.state.next_due <= tick:
                    advance(table, tick, out)
                slot = find_slot(slots.entries, key)
                if begins(table, slot, item):
                    if slot == MISSING and is_full(slots):
                        slot = choose_victim(slots, heads.seen)
                    if slot != MISSING:
                        retire(table, slot, tick, out)
                    slot = claim(slots, key)
                    clear(heads[slot])
                    clear(halves[2 * slot])
                    clear(halves[2 * slot + 1])
                    start(table, slot, item, key & 1)
                if slot != MISSING:
                    count(table, slot, item, key & 1)
                    heads[slot].seen += 1

        advance(table, now, out)
        for slot in range(slots.state.used if is_last else 0):
            if slots.rows[slot].key:
                end(table, slot, now, out)

    track.__module__ = count.__module__  # the cache is keyed by the view's sources
    return kernel(track)
