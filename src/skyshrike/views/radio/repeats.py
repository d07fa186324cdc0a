"""Senders repeat themselves, so what is costly to do for a frame is done once for its like."""

from typing import Any

import numpy as np
import polars as pl

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import kernel

RECENT = 4096
WORD_BYTES = 8


def distinct(records: np.ndarray, first: str, last: str) -> tuple[np.ndarray, pl.Series]:
    """Some of the records, and for each record the place of one like it among those.

    Records are alike if their fields from `first` to `last`, which fill whole words, are equal.
    """
    layout: Any = records.dtype.fields
    start, end = layout[first][1], layout[last][1] + layout[last][0].itemsize
    words = records.view(np.int64).reshape(len(records), records.itemsize // WORD_BYTES)
    firsts, places = np.zeros(len(records), np.int64), np.empty(len(records), np.uint32)
    span = start // WORD_BYTES, end // WORD_BYTES
    count = _number(words, *span, np.zeros(RECENT, np.uint32), firsts, places)
    return records.take(firsts[:count]), pl.Series(places)


@kernel
def _number(
    words: np.ndarray,
    start: int,
    end: int,
    recent: np.ndarray,
    firsts: np.ndarray,
    places: np.ndarray,
) -> int:
    """Give each row the place of a recent one like it, or else the next. Count the places."""
    count = min(len(words), 1)
    for row in range(len(words)):
        value, key, difference = words[row, start:end], 0, 0
        for at in range(len(value)):
            key = 31 * key + value[at]
        key = mix(key, 0) & RECENT - 1
        known = words[firsts[recent[key]], start:end]
        for at in range(len(value)):
            difference |= known[at] ^ value[at]
        if difference:
            recent[key], firsts[count] = count, row
            count += 1
        places[row] = recent[key]
    return count
