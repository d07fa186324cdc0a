"""A batch's MAVLink messages, as records (see records.py; `layouts.unpack` reads their fields)."""

from collections.abc import Iterator

import numpy as np

from skyshrike.kernels.memory import new_table
from skyshrike.stream.batches import MAVLINK_HAND, Batch
from skyshrike.views.mavlink.keyed import new_keyed
from skyshrike.views.mavlink.parser import JOINED_BYTES, MOST_PER_PACKET, STREAM, parse
from skyshrike.views.mavlink.records import MESSAGE
from skyshrike.views.mavlink.sessions import assign_sessions, new_sessions
from skyshrike.views.shards import copied, join

STREAMS = 1 << 12
LONGEST_RUN = 16_384 + MOST_PER_PACKET  # so that a run stays in the processor's cache


class Messages:
    """Reads one stream's batches, in order."""

    def __init__(self) -> None:
        self._room, self._joined = new_table(LONGEST_RUN, MESSAGE), np.empty(JOINED_BYTES, np.uint8)
        self._streams, self._sessions = new_keyed(STREAMS, STREAM), new_sessions()

    @property
    def evictions(self) -> int:
        sessions = self._sessions
        tables = self._streams, sessions.places, sessions.autopilots, sessions.vehicles
        return sum(table.evictions for table in tables)

    def of(self, batch: Batch) -> np.ndarray:
        return join([copied(run) for run in self.runs(batch)] or [self._room[:0]])

    def runs(self, batch: Batch) -> Iterator[np.ndarray]:
        """The same without a copy. Each is valid until the next is asked for."""
        picks, state = batch.hands[MAVLINK_HAND], (self._streams, self._joined, self._room)
        while len(picks):
            done, count = parse(batch.packets, picks, batch.bodies, *state)
            picks = picks[done:]
            if count:
                assign_sessions(self._room[:count], self._sessions)
                yield self._room[:count]
