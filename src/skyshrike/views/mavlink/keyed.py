"""The bounded tables that kernels keep about links, senders and vehicles."""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.memory import new_record, new_table, record_type
from skyshrike.kernels.recent import WAYS, first_way
from skyshrike.times import NS_PER_S

TENURE_NS = 60 * NS_PER_S
FORGOTTEN_NS = 600 * NS_PER_S  # a row that has been idle this long is no loss
CREDIT_NS = 3 * NS_PER_S  # outlasts the gap between heartbeats
STRANGERS = 1 << 17

_KEY = record_type(key="i8", since="i8", rank="i8")
_COUNTS = record_type(evictions="i8", strangers=("u2", STRANGERS))  # marks of keys that displaced


class Table(NamedTuple):
    """Rows by key. A new key displaces the stalest of a few.

    A row counts as fresher by its age, up to TENURE_NS, so that a flood of invented keys displaces
    its own rows and not those that were there before it. A key that comes back after such a flood
    has displaced it starts with some age, or it could never earn any.
    """

    keys: np.ndarray
    rows: np.ndarray
    counts: Record

    @property
    def evictions(self) -> int:
        return int(self.counts["evictions"])


def new_keyed(size: int, row: np.dtype) -> Table:
    return Table(new_table(size, _KEY), new_table(size, row), new_record(_COUNTS))


@step
def known_row(keys: np.ndarray, key: int) -> int:
    """-1 if `key` has none."""
    first = first_way(keys, key)
    for row in range(first, first + WAYS):
        if keys[row].key == key:
            return row
    return -1


@step
def find_row(keys: np.ndarray, counts: Record, key: int, clock: int) -> tuple[int, bool]:
    """The row of `key` in a Table, and whether it still holds what was another's."""
    row = known_row(keys, key)
    is_new = row < 0
    if is_new:
        row = first = first_way(keys, key)
        for way in range(first, first + WAYS):
            row = way if keys[way].rank < keys[row].rank else row
        keys[row].key, keys[row].since = key, clock
        if keys[row].rank > max(clock - FORGOTTEN_NS, 0):
            counts.evictions += 1
            at, mark = key >> 24 & STRANGERS - 1, key >> 44 & 0xFFFF
            keys[row].since -= CREDIT_NS * (counts.strangers[at] == mark)
            counts.strangers[at] = mark
    keys[row].rank = clock + min(clock - keys[row].since, TENURE_NS)
    return row, is_new
