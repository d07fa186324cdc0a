"""Bounded tables whose rows are found by two numbers."""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline
from skyshrike.kernels.memory import new_table
from skyshrike.kernels.slots import Slots, find_slot, new_slots, slot_for


class Book(NamedTuple):
    slots: Slots
    rows: np.ndarray  # each with a count `seen`

    @property
    def evictions(self) -> int:
        return int(self.slots.state["evictions"])


def new_book(capacity: int, row: np.dtype) -> Book:
    return Book(new_slots(capacity), new_table(capacity, row))


@inline
def _key(book: Book, one: int, other: int) -> int:
    return mix(mix(book.slots.state.secret, one), other)


@inline
def find(book: Book, one: int, other: int) -> int:
    """The row's place, or MISSING."""
    return find_slot(book.slots.entries, _key(book, one, other))


@inline
def row_of(book: Book, one: int, other: int) -> Record:
    """A new row is all zeros, and has been `seen` once."""
    row = book.rows[slot_for(book.slots, book.rows, _key(book, one, other))]
    row.seen += 1
    return row
