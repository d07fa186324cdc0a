"""A batch's MAVLink messages, as records (see records.py; `layouts.fields` reads their fields)."""

from functools import cached_property
from weakref import WeakValueDictionary

import numpy as np

from skyshrike.site import Site
from skyshrike.stream.batches import MAVLINK_HAND, Batch
from skyshrike.views.mavlink.parser import JOINED_BYTES, MOST_PER_PACKET, STREAM, parse
from skyshrike.views.mavlink.records import MESSAGE, Table, new_keyed
from skyshrike.views.mavlink.repeats import mark_repeats, new_frames
from skyshrike.views.mavlink.sessions import Sessions, assign_sessions, new_sessions

STREAMS = 1 << 12


class Messages:
    """Reads one stream's batches, in order. Records are valid until the next batch is read."""

    def __init__(self) -> None:
        self._batch: Batch | None = None
        self._room = self._records = np.empty(0, MESSAGE)

    def of(self, batch: Batch) -> np.ndarray:
        """The batch is parsed once, however often this is asked."""
        if batch is not self._batch:
            self._batch = batch
            self._records = self._read(batch) if len(batch.hands[MAVLINK_HAND]) else self._room[:0]
        return self._records

    @property
    def evictions(self) -> int:
        if not len(self._room):
            return 0
        tables = self._streams, self._sessions.places, self._sessions.autopilots
        return sum(table.evictions for table in tables)

    @cached_property
    def _streams(self) -> Table:
        return new_keyed(STREAMS, STREAM)

    @cached_property
    def _sessions(self) -> Sessions:
        return new_sessions()

    def _read(self, batch: Batch) -> np.ndarray:
        picks, count = batch.hands[MAVLINK_HAND], 0
        state = batch.bodies, self._streams, np.empty(JOINED_BYTES, np.uint8)
        while len(picks):
            if (needed := count + len(picks) + MOST_PER_PACKET) > len(self._room):
                parsed, self._room = self._room[:count], np.empty(2 * needed, MESSAGE)
                self._room[:count] = parsed
            done, count = parse(batch.packets, picks, *state, self._room, count)
            picks = picks[done:]
        assign_sessions(self._room[:count], self._sessions)
        return self._room[:count]


class _Shared(Messages):
    """Also fills in `repeats_ns`, which only detection needs."""

    def __init__(self, site: Site) -> None:
        super().__init__()
        self._site = site  # so that its id is not given to another

    @cached_property
    def _frames(self) -> np.ndarray:
        return new_frames()

    def _read(self, batch: Batch) -> np.ndarray:
        records = super()._read(batch)
        mark_repeats(records, self._frames)
        return records


_SHARED: WeakValueDictionary[int, Messages] = WeakValueDictionary()


def shared_messages(site: Site) -> Messages:
    """The reader for the watches of one scan, which are all built with that scan's own `site`.

    A watch keeps it, and calls `.of(batch)`.
    """
    return _SHARED.setdefault(id(site), _Shared(site))
