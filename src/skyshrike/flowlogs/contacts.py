"""From logged rows to the contacts that host windows count.

A row is dressed as a flow and judged by the flow tracker's own `report`. Its packets are then
spread evenly over its life, so that a long flow in one row does not look like a burst.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skyshrike.decode.records import ACK, PSH, SYN, TCP, Content
from skyshrike.flowlogs.sides import count_flags, dress_flow, payload
from skyshrike.flowlogs.spreading import Spreading, add_contact, add_due, new_spreading
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, new_record, new_table
from skyshrike.times import NS_PER_S
from skyshrike.views.flows.contacts import CONTACT, OPENED, STALL_NS, UNANSWERED, report
from skyshrike.views.flows.state import ENDED, FlowOutput
from skyshrike.views.hosts.view import ARP
from skyshrike.views.shards import WRITTEN, Limits, copied

SEGMENT_BYTES = 1460
OPEN_WINDOW = 0xFFFF  # no log gives windows, so none counts as tiny or crafted
LAST_TICK = 0xFFFF_FFFF


class _Judge(NamedTuple):
    dressed: Record  # a flow and its sides
    output: FlowOutput  # with room for one contact


class Contacts:
    def __init__(self, limits: Limits) -> None:
        self._spreading = new_spreading(limits.flows, limits.batch_packets)
        output = FlowOutput(new_table(1, ENDED), new_table(1, CONTACT), new_record(WRITTEN))
        self._judge = _Judge(new_record(ENDED), output)

    @property
    def evictions(self) -> int:
        return int(self._spreading.slots.state["evictions"])

    def of(self, rows: np.ndarray, now: int, is_last: bool) -> Iterator[tuple[np.ndarray, int]]:
        """Runs of contacts in the order of their ticks, each with the tick that it reaches."""
        spreading, done = self._spreading, 0
        while done <= len(rows):
            spreading.state["written"] = 0
            done = _take(self._judge, spreading, rows, done, LAST_TICK if is_last else now)
            contacts = copied(spreading.contacts[: spreading.state["written"]])
            reached = int(spreading.state["tick"])
            yield contacts, max(reached, now) if done > len(rows) else reached


@inline
def _dress_side(side: Record, row: Record, is_out: bool) -> None:
    packets = widen(row.packets_out if is_out else row.packets_back)
    earlier = widen(row.earlier_out if is_out else row.earlier_back)
    out, back = row.flags_out | row.earlier_flags_out, row.flags_back | row.earlier_flags_back
    flags = out if is_out else back
    side.packets, side.bytes = packets + earlier, row.bytes_out if is_out else row.bytes_back
    logged = row.payload_out if is_out else row.payload_back
    size = payload(row, packets, side.bytes, logged, flags)
    side.payload_bytes = max(size + size // max(packets, 1) * earlier, flags & (PSH | ACK) > ACK)
    if row.protocol != TCP:
        side.payload_packets = side.packets if size else 0
        return
    if side.payload_bytes:  # about half of a conversation's packets only acknowledge
        likely = max(side.payload_bytes // SEGMENT_BYTES, side.packets // 2 - 1, 1)
        side.payload_packets = min(likely, side.payload_bytes)
    side.first_window = side.last_window = OPEN_WINDOW
    count_flags(side, flags, back if is_out else out)


@inline
def _judge_row(judge: _Judge, row: Record) -> bool:
    """Whether the row gave a contact."""
    clear(judge.dressed)
    flow, out, back = judge.dressed.flow, judge.dressed.out, judge.dressed.back
    dress_flow(flow, row)
    flow.first -= widen(row.age_s) * NS_PER_S
    flow.contents = widen(row.is_ssh) << Content.SSH_BANNER.value
    _dress_side(out, row, True)
    _dress_side(back, row, False)
    flow.seen = out.packets + back.packets
    if flow.last - flow.first >= STALL_NS:  # it is judged as it was before it closed
        out.fin = back.fin = 0
    is_new = not (row.earlier_out or row.earlier_back)
    if not is_new:
        flow.reported = OPENED
        flow.reported_packets[0], flow.reported_packets[1] = row.earlier_out, row.earlier_back
        repeats = row.packets_out if row.flags_out == SYN else 0
        flow.reported_syns = max(widen(out.syn) - repeats, 0)

    judge.output.written.rows = 0
    report(flow, out, back, flow.last // NS_PER_S, is_new, judge.output)
    contact = judge.output.contacts[0]
    contact.start, contact.tick = row.start, row.tick
    if row.protocol == ARP:
        contact.traits &= ~UNANSWERED
        contact.packets_out = contact.packets_back = contact.bytes_out = contact.bytes_back = 0
    return judge.output.written.rows > 0


@kernel
def _take(judge: _Judge, spreading: Spreading, rows: np.ndarray, first: int, now: int) -> int:
    """Return the next row to take if the output fills, or else one more than there are."""
    for at in range(first, len(rows)):
        row = rows[at]
        if not add_due(spreading, widen(row.tick)):
            return at
        if _judge_row(judge, row):
            # Rows whose times lack seconds would all fall on the first of their minute.
            ports = widen(row.source_port) << 16 | row.target_port
            chance = mix(row.source_low ^ row.target_low, ports) >> 8 & 0xFFFF
            delay_s = chance % 60 if row.is_coarse else 0
            add_contact(spreading, judge.output.contacts[0], delay_s)
    return len(rows) + add_due(spreading, now)
