"""A bounded table of spells, each of which may give one row a second.

A spell is what was heard under one key since its last long pause. Unlike `kernels.tracker`, a
ledger has no timers and hands out its entries, so one loop can keep several that read each other.
"""

from typing import Any, NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import clear, copy, new_record, new_table, prefetch, record_type
from skyshrike.kernels.recent import UNSEEN, WAYS, first_way, new_recent, peek, recall
from skyshrike.views.shards import copied

MOST_ROWS_A_TICK = 4096

_COUNTS = record_type(
    pause_ns="i8",
    spells="i8",
    evictions="i8",
    written="i8",
    taken="i8",
    tick="i8",
    rows_in_tick="i8",
)


class Ledger(NamedTuple):
    keys: np.ndarray
    spells: np.ndarray
    rows: np.ndarray
    counts: Record

    @property
    def evictions(self) -> int:
        return int(self.counts["evictions"])


def spell_type(**fields: Any) -> np.dtype:
    return record_type(
        first="i8", last="i8", wall_offset="i8", tick="i8", input="i8", row="i8", row_tick="i8",
        **fields,
    )  # fmt: skip


def new_ledger(spell: np.dtype, spells: int, pause_ns: int, batch_packets: int = 0) -> Ledger:
    """One that gives rows must know how many a batch can add."""
    size = max(1 << (spells - 1).bit_length(), WAYS)
    counts = new_record(_COUNTS)
    counts["pause_ns"] = pause_ns
    rows = new_table(batch_packets + MOST_ROWS_A_TICK, spell)
    return Ledger(new_recent(size), new_table(size, spell), rows, counts)


@inline
def is_open(ledger: Ledger, key: int, clock: int) -> bool:
    return clock - peek(ledger.keys, key) <= ledger.counts.pause_ns


@inline
def spell_of(ledger: Ledger, key: int, heard: Record) -> Record:
    """The key's spell, extended to the frame or packet that was `heard`, or begun with it."""
    return ledger.spells[place_of(ledger, key, heard)]


@step
def place_of(ledger: Ledger, key: int, heard: Record) -> int:
    """Where `spell_of` has it."""
    place, previous = recall(ledger.keys, key, heard.clock)
    spell, since = ledger.spells[place], heard.clock - ledger.counts.pause_ns
    if previous < since:
        ledger.counts.evictions += previous == UNSEEN and spell.last >= max(since, 1)
        ledger.counts.spells += 1
        clear(spell)
        spell.first, spell.input = heard.clock, heard.input
    spell.last, spell.tick = max(spell.last, heard.clock), heard.tick
    spell.wall_offset = heard.time - heard.clock
    return place


@inline
def foresee_new(ledger: Ledger, key: int) -> Record:
    """The spell that a new key would take over, whose front starts to come from memory."""
    keys = ledger.keys
    first = place = first_way(keys, key)
    for way in range(first + 1, first + WAYS):
        place = way if keys[way].stamp < keys[place].stamp else place
    prefetch(ledger.spells[place])
    return ledger.spells[place]


@step
def report(ledger: Ledger, spell: Record) -> None:
    """Write the spell's row for this second, over any that it has written already."""
    counts = ledger.counts
    if spell.row_tick != spell.tick:
        if counts.tick != spell.tick:
            counts.tick, counts.rows_in_tick = spell.tick, 0
        if counts.rows_in_tick == MOST_ROWS_A_TICK:
            counts.evictions += 1
            return
        spell.row, spell.row_tick = counts.written, spell.tick
        counts.written += 1
        counts.rows_in_tick += 1
    copy(ledger.rows[spell.row - counts.taken], spell)


def take_rows(ledger: Ledger, now: int) -> np.ndarray:
    """Those of the seconds before `now`. The next batch may still rewrite the others."""
    counts = ledger.counts
    rows = ledger.rows[: counts["written"] - counts["taken"]]
    done = int(np.searchsorted(rows["tick"], now))
    taken = copied(rows[:done])
    rows[: len(rows) - done] = rows[done:]
    counts["taken"] += done
    return taken
