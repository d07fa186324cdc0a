"""The record of one MAVLink message, and the bounded tables that kernels keep about them."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from skyshrike.capture.frames import NS_PER_S
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import new_record, new_table, record_type
from skyshrike.kernels.recent import UNSEEN, WAYS, new_recent, peek, recall

PAYLOAD_BYTES = 256
LATEST_COPY_NS = 6 * NS_PER_S  # a full telemetry radio or a stalled modem delays this long

MESSAGE = record_type(
    time="i8",  # these four as in its packet
    clock="i8",
    tick="u4",
    input="u4",
    id="u4",
    system="u1",
    component="u1",
    sequence="u1",
    version="u1",
    length="u1",  # of the payload as sent
    signed="?",
    from_ground="?",  # by its system, component or heartbeat
    from_autopilot="?",  # its sender has reported as one
    protocol="u1",  # 0 in a flight log, as are the addresses and ports
    compatible="u1",  # v2's second byte of flags
    leap="u1",
    inbound="?",  # it may reach the vehicle
    place="i8",  # a key for its flight log, or for its vehicle's address
    session="i8",  # counts from 1; a place starts a new one when its vehicle reboots
    repeats_ns="i8",  # since the same frame was last heard at this place; -1 if it is new
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    source_mac="i8",
    source_port="u2",
    target_port="u2",
    trailer=("u1", 16),  # the checksum and, if signed, link, timestamp and signature
    payload=("u1", PAYLOAD_BYTES),  # padded with zeros
)


class Leap(IntEnum):
    """What the uptime in an autopilot's message did."""

    NONE = 0
    BACK = auto()
    RETURN = auto()  # to the count that it had left, which no reboot does


_COUNTS = record_type(evictions="i8")


class Table(NamedTuple):
    """Rows by key. A new key displaces the stalest of a few."""

    keys: np.ndarray
    rows: np.ndarray
    counts: Record

    @property
    def evictions(self) -> int:
        return int(self.counts["evictions"])


def new_keyed(size: int, row: np.dtype) -> Table:
    return Table(new_recent(size), new_table(size, row), new_record(_COUNTS))


@step
def find_row(keys: np.ndarray, counts: Record, key: int, clock: int) -> tuple[int, bool]:
    """The row of `key` in a Table, and whether it still holds what was another's."""
    if peek(keys, key) == UNSEEN:  # the ways fill in order, so a taken last one means all are
        counts.evictions += keys[(key >> 8 & len(keys) - WAYS) + WAYS - 1].stamp > 0
    row, previous = recall(keys, key, clock)
    return row, previous == UNSEEN


@inline
def address_key(high: int, low: int) -> int:
    return mix(mix(1, high), low)


@inline
def is_late_copy(message: Record) -> bool:
    return 0 <= message.repeats_ns <= LATEST_COPY_NS
