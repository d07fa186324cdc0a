"""Joining the rows of one flow: Argus writes one every few seconds, CICFlowMeter every two minutes.

Each row is told what came before it in its flow, and the sum is written when the flow ends. Flows
end as those of a capture do.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.records import SYN
from skyshrike.flowlogs.records import LOGGED, MOST_PACKETS
from skyshrike.flowlogs.sides import is_closed, turn
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import copy, new_record, new_table, record_type
from skyshrike.kernels.slots import MISSING, Slots, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.times import NS_PER_S
from skyshrike.views.flows.tracking import flow_key, timeout_ns
from skyshrike.views.shards import WRITTEN, Limits, copied, new_rows

MOST_EARLIER = 0xFF

_HEAD = record_type(seen="i8", due="i8", half="i8", total=LOGGED)
_NOTHING = record_type(unused="u1")


class _Table(NamedTuple):
    slots: Slots
    heads: np.ndarray
    halves: np.ndarray
    keys: np.ndarray
    idle_ns: int


class _Output(NamedTuple):
    flows: np.ndarray
    written: Record


class Joiner:
    def __init__(self, limits: Limits) -> None:
        rows = new_rows(limits.flows, _HEAD, _NOTHING)
        self._table = _Table(*rows, int(limits.idle_s * NS_PER_S))
        ended = new_table(limits.flows + limits.batch_packets, LOGGED)
        self._output = _Output(ended, new_record(WRITTEN))

    @property
    def evictions(self) -> int:
        return int(self._table.slots.state["evictions"])

    def track(self, rows: np.ndarray, now: int, is_last: bool) -> np.ndarray:
        """Mark the rows that are parts, in place. Return the flows that ended, at their `tick`."""
        picks = np.flatnonzero(rows["is_part"]).astype(np.int32)
        self._output.written["rows"] = 0
        if len(picks) or self._table.slots.state["live"]:  # other logs need not compile it
            _track(self._table, rows, picks, now, is_last, self._output)
        return copied(self._output.flows[: self._output.written["rows"]])


@inline
def _timeout(table: _Table, total: Record) -> int:
    return timeout_ns(table.idle_ns, total.protocol, is_closed(total))


@inline
def _begins(table: _Table, slot: int, row: Record) -> bool:
    if slot == MISSING:
        return True
    total = table.heads[slot].total
    if row.start - total.end > _timeout(table, total):
        return True
    return row.flags_out & SYN != 0 and is_closed(total)


@inline
def _start(table: _Table, slot: int, row: Record, half: int) -> None:
    copy(table.heads[slot].total, row)
    table.heads[slot].half = half


@inline
def _add(total: Record, row: Record) -> None:
    row.earlier_out = min(widen(total.packets_out), MOST_EARLIER)
    row.earlier_back = min(widen(total.packets_back), MOST_EARLIER)
    row.earlier_flags_out, row.earlier_flags_back = total.flags_out, total.flags_back
    row.age_s = min(max(row.start - total.start, 0) // NS_PER_S, MOST_EARLIER)
    total.end = max(total.end, row.end)
    total.packets_out = min(widen(total.packets_out) + widen(row.packets_out), MOST_PACKETS)
    total.packets_back = min(widen(total.packets_back) + widen(row.packets_back), MOST_PACKETS)
    total.bytes_out += row.bytes_out
    total.bytes_back += row.bytes_back
    total.payload_out += row.payload_out
    total.payload_back += row.payload_back
    total.flags_out |= row.flags_out
    total.flags_back |= row.flags_back


@inline
def _count(table: _Table, slot: int, row: Record, half: int) -> None:
    head = table.heads[slot]
    if head.seen:
        if half != head.half:
            turn(row)
        _add(head.total, row)
    head.due = row.tick + (head.total.end - row.start + _timeout(table, head.total)) // NS_PER_S + 2
    schedule(table.slots, slot, head.due)


@step
def _review(table: _Table, slot: int, tick: int, _: _Output) -> int:
    return FINISHED if table.heads[slot].due <= tick else table.heads[slot].due


@step
def _end(table: _Table, slot: int, tick: int, output: _Output) -> None:
    ended = output.flows[output.written.rows]
    output.written.rows += 1
    copy(ended, table.heads[slot].total)
    ended.tick = tick


_track = tracker(flow_key, _begins, _start, _count, _review, _end)
