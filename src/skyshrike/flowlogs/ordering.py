"""Putting rows in the order of their starts, however late they were logged, in bounded memory.

Each run of rows is sorted and cut into pages, which go to a temporary file once there are many.
The pages are then read in the order of their first rows, and a row leaves when no page that is
still unread can hold an earlier one.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from io import BufferedRandom
from tempfile import TemporaryFile, gettempdir
from typing import NamedTuple

import numpy as np

from skyshrike.errors import InputError
from skyshrike.flowlogs.records import LOGGED
from skyshrike.views.shards import join

PAGE_ROWS = 2048
MOST_HELD_ROWS = 1 << 17
SERIAL_BITS = 21  # of a key, below the millisecond; they keep equal times in the log's order
LONGEST_GAP_TICKS = 10  # rows further apart share no flood's window, and are replayed together

_OPAQUE = np.dtype((np.void, LOGGED.itemsize))  # NumPy moves these whole, not field by field


class _Page(NamedTuple):
    first_key: int
    rows: int
    fetch: Callable[[np.ndarray, np.ndarray], None]  # into room for its keys and its rows


def taken(rows: np.ndarray, order: np.ndarray) -> np.ndarray:
    return rows.view(_OPAQUE).take(order).view(LOGGED)


def in_order(runs: Iterable[np.ndarray], batch_rows: int) -> Iterator[np.ndarray]:
    """Batches of at most `batch_rows`. All the runs are read before the first."""
    with ExitStack() as stack:
        pages = sorted(_pages(runs, stack), key=lambda page: page.first_key, reverse=True)
        for rows in _merged(pages, batch_rows):
            yield from (rows[at : at + batch_rows] for at in range(0, len(rows), batch_rows))


def replayed(waiting: np.ndarray, new: np.ndarray, now: int) -> np.ndarray:
    """Both by rising tick. New rows whose tick has passed are replayed from `now` at their pace.

    A flow is logged long after it starts, and a program that stops logs many minutes' flows at
    once. All in one tick, they would look like a flood.
    """
    new = taken(new, np.argsort(new["start"], kind="stable"))
    ticks = new["tick"].astype(np.int64)
    late = ticks[ticks < now]
    is_first = np.diff(late, prepend=-LONGEST_GAP_TICKS) >= LONGEST_GAP_TICKS
    new["tick"][: len(late)] = now + late - np.maximum.accumulate(late * is_first)
    rows = join([waiting, new])
    return taken(rows, np.argsort(rows["tick"], kind="stable"))


def _pages(runs: Iterable[np.ndarray], stack: ExitStack) -> Iterator[_Page]:
    count, spool = 0, None
    for rows in runs:
        serials = np.arange(count, count := count + len(rows)) & (1 << SERIAL_BITS) - 1
        keys = rows["start"] // 10**6 << SERIAL_BITS | serials
        order = np.argsort(keys)
        keys, rows = keys.take(order), taken(rows, order).view(_OPAQUE)
        if count <= MOST_HELD_ROWS:
            yield from [_held(keys, rows)] if len(rows) else ()
            continue
        try:
            spool = spool or stack.enter_context(TemporaryFile())  # noqa: SIM115
            yield from _stored(spool, keys, rows)
        except OSError as error:
            raise InputError(
                f"{gettempdir()}: a long log cannot be sorted here: {error.strerror};"
                " set TMPDIR to a folder with room for it"
            ) from None


def _held(keys: np.ndarray, rows: np.ndarray) -> _Page:
    def fetch(key_room: np.ndarray, row_room: np.ndarray) -> None:
        key_room[:], row_room[:] = keys, rows

    return _Page(int(keys[0]), len(keys), fetch)


def _stored(spool: BufferedRandom, keys: np.ndarray, rows: np.ndarray) -> Iterator[_Page]:
    keys_at = spool.tell()
    rows_at = keys_at + spool.write(keys.data)
    spool.write(rows.view(np.uint8).data)
    spool.flush()

    def fetch(first: int, key_room: np.ndarray, row_room: np.ndarray) -> None:
        for at, room in (keys_at, key_room), (rows_at, row_room):
            spool.seek(at + first * room.itemsize)
            spool.readinto(room.view(np.uint8).data)

    for first in range(0, len(keys), PAGE_ROWS):
        yield _Page(int(keys[first]), min(PAGE_ROWS, len(keys) - first), partial(fetch, first))


def _merged(pages: list[_Page], batch_rows: int) -> Iterator[np.ndarray]:
    """Takes the pages from the end of the list, so that their memory is freed as it goes."""
    keys, rows, left = np.empty(0, np.int64), np.empty(0, _OPAQUE), 0
    while pages:
        chosen, count = [], left
        while pages and count < left + max(batch_rows, left):  # or they are sorted too often
            chosen.append((count, page := pages.pop()))
            count += page.rows
        if count > len(keys):  # fresh memory costs more than all the copying, so it is used again
            keys, rows = (_grown(one[:left], 2 * count) for one in (keys, rows))
        for at, page in chosen:
            page.fetch(keys[at : at + page.rows], rows[at : at + page.rows])
        order = np.argsort(keys[:count])
        bound = pages[-1].first_key if pages else np.iinfo(np.int64).max
        ready, later = np.split(order, [np.count_nonzero(keys[:count] < bound)])
        yield taken(rows, ready)
        left = len(later)
        keys[:left], rows[:left] = keys.take(later), rows.take(later)


def _grown(values: np.ndarray, size: int) -> np.ndarray:
    room = np.empty(size, values.dtype)
    room[: len(values)] = values
    return room
