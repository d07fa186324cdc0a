"""A fixed-size memory of recently seen keys, which forgets the stalest of four."""

import numpy as np

from skyshrike.kernels.jit import inline
from skyshrike.kernels.memory import new_table, record_type

WAYS = 4  # one cache line
UNSEEN = -(1 << 62)

_MEMORY = record_type(key="i8", stamp="i8")


def new_recent(size: int) -> np.ndarray:
    """Room for `size` keys, a power of two."""
    return new_table(size, _MEMORY)


@inline
def first_way(recent: np.ndarray, key: int) -> int:
    """The first of the places that `key` may have."""
    return key >> 8 & len(recent) - WAYS


@inline
def replace(recent: np.ndarray, key: int, stamp: int) -> tuple[int, int, int]:
    """As `recall`, and also the stamp of the key that made way for it, or UNSEEN."""
    first = first_way(recent, key)
    place, previous = first, UNSEEN
    for way in range(first, first + WAYS):
        if recent[way].key == key:
            place, previous = way, recent[way].stamp
            break
        if recent[way].stamp < recent[place].stamp:
            place = way
    is_taken = previous == UNSEEN and recent[place].stamp > 0
    forgotten = recent[place].stamp if is_taken else UNSEEN
    recent[place].key = key
    recent[place].stamp = stamp
    return place, previous, forgotten


@inline
def recall(recent: np.ndarray, key: int, stamp: int) -> tuple[int, int]:
    """Note `key` under a positive `stamp`. Return its place, and its last stamp or UNSEEN."""
    place, previous, _ = replace(recent, key, stamp)
    return place, previous


@inline
def peek(recent: np.ndarray, key: int) -> int:
    """The last stamp of `key`, or UNSEEN, without noting it."""
    first = first_way(recent, key)
    for way in range(first, first + WAYS):
        if recent[way].key == key:
            return recent[way].stamp
    return UNSEEN
