"""A flow's life: which packet starts it, which way it points, and when it ends."""

from typing import Any

import numpy as np

from skyshrike.decode.icmp import is_answer
from skyshrike.decode.records import ACK, FIN, RST, SYN, TCP, Content
from skyshrike.kernels.jit import Record, inline, widen
from skyshrike.kernels.memory import copy
from skyshrike.kernels.slots import MISSING, NEVER, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.times import NS_PER_S
from skyshrike.views.ends import set_ends, two_way_key
from skyshrike.views.flows import contacts
from skyshrike.views.flows.state import FlowOutput, FlowTable
from skyshrike.views.flows.statistics import (
    PAUSE_NS,
    add_gap,
    add_pause,
    add_to_side,
    end_active_period,
    end_run,
)

TCP_PATIENCE = 5  # a connection may idle this many times longer than other flows
LINGER_NS = 20 * NS_PER_S  # after a close, for the last ACK and retransmissions

OUTCOME_TICKS = 2
STALL_TICKS = 10
REPORT_TICKS = 20
PROMPT_REPORT_PACKETS = 256


@inline
def flow_key(table: Any, packet: Record) -> int:
    """Of a packet, or of a flow log's row."""
    protocol = widen(packet.protocol) << 16
    secret = table.slots.state.secret
    return two_way_key(secret, packet, protocol | packet.source_port, protocol | packet.target_port)


@inline
def timeout_ns(idle_ns: int, protocol: int, is_closed: bool) -> int:
    """The silence that ends a flow."""
    patience_ns = idle_ns * (TCP_PATIENCE if protocol == TCP else 1)
    return min(patience_ns, LINGER_NS) if is_closed else patience_ns


@inline
def is_server_port(port: int, other: int) -> bool:
    """Whether `port` is the server's, where only the ports tell."""
    return (
        port < contacts.FIRST_SERVICE_CLIENT_PORT <= other
        or port < contacts.FIRST_EPHEMERAL_PORT <= other
    )


@inline
def _deadline(table: FlowTable, flow: Record) -> int:
    return flow.last + timeout_ns(table.settings.idle_ns, flow.protocol, flow.closed)


@inline
def _begins(table: FlowTable, slot: int, packet: Record) -> bool:
    if slot == MISSING:
        return True
    flow = table.heads[slot]
    if packet.clock > _deadline(table, flow):
        return True
    if packet.flags & (SYN | ACK) != SYN or packet.repeated:
        return False
    had_handshake = table.halves[2 * slot].syn or table.halves[2 * slot + 1].syn
    carried_data = flow.run_last != 0  # then a new SYN means that its close went unheard
    return flow.closed or not had_handshake or (carried_data and packet.sequence != flow.sequence)


@inline
def _is_from_server(packet: Record) -> bool:
    """Of a flow's first packet."""
    if packet.protocol != TCP:
        return is_answer(packet.protocol, packet.source_port)
    if packet.flags & SYN:
        return packet.flags & ACK != 0
    return packet.flags & ACK != 0 and is_server_port(packet.source_port, packet.target_port)


@inline
def _expiry(table: FlowTable, flow: Record) -> int:
    return _deadline(table, flow) // NS_PER_S + 1


@inline
def _start(table: FlowTable, slot: int, packet: Record, half: int) -> None:
    flow, reverse = table.heads[slot], _is_from_server(packet)
    set_ends(flow, packet, reverse)
    flow.source_port = packet.target_port if reverse else packet.source_port
    flow.target_port = packet.source_port if reverse else packet.target_port
    flow.source_half = half ^ reverse
    flow.protocol, flow.sequence, flow.input = packet.protocol, packet.sequence, packet.input
    flow.first = flow.last = flow.active_since = packet.clock
    flow.wall_offset = packet.time - packet.clock
    flow.gap_min, flow.wake_at = np.inf, NEVER
    due = packet.tick + OUTCOME_TICKS if table.settings.reports else _expiry(table, flow)
    schedule(table.slots, slot, max(due, packet.tick + 1))


@inline
def _count(table: FlowTable, slot: int, packet: Record, half: int) -> None:
    flow, side = table.heads[slot], table.halves[2 * slot + half]
    clock = max(packet.clock, flow.last)  # a late packet makes no negative gap
    if flow.seen:
        if clock - flow.last > PAUSE_NS:
            add_pause(flow, clock)
        add_gap(flow, clock)
    add_to_side(side, packet, clock)

    if packet.payload_bytes:
        if half != flow.run_half or clock - flow.run_last > PAUSE_NS:
            trickled = half == flow.run_half == flow.source_half and flow.run_packets > 0
            flow.trickles = min(flow.trickles + 1, 0xFF) if trickled else 0
            end_run(flow, table.halves[2 * slot + flow.run_half])
            flow.run_half, flow.run_first = half, clock
        flow.run_packets += 1
        flow.run_bytes += packet.payload_bytes
        flow.run_last = clock
    if packet.content:
        flow.contents |= 1 << packet.content
        flow.media += packet.content == Content.MEDIA
        flow.refusals += packet.content == Content.LOGIN_REFUSED and not packet.repeated
        flow.acceptances += packet.content == Content.LOGIN_ACCEPTED
        if packet.content == Content.PASSWORD:
            password = packet.detail & 0xFFFF | 1
            flow.passwords += password != flow.password
            flow.password = password

    if packet.flags & (FIN | RST) and not flow.closed:
        flow.closed = side.rst > 0 or table.halves[2 * slot + 1 - half].fin > 0
        if flow.closed:
            schedule(table.slots, slot, max(_expiry(table, flow), packet.tick + 1))
    if flow.seen >= flow.wake_at:
        is_first_unreported = flow.unreported_since == 0
        flow.unreported_since = flow.unreported_since or clock
        flow.wake_at = flow.seen + PROMPT_REPORT_PACKETS if is_first_unreported else NEVER
        schedule(table.slots, slot, packet.tick + (REPORT_TICKS if is_first_unreported else 1))


@inline
def _sides(table: FlowTable, slot: int) -> tuple[Record, Record]:
    half = widen(table.heads[slot].source_half)
    return table.halves[2 * slot + half], table.halves[2 * slot + 1 - half]


@inline
def _review(table: FlowTable, slot: int, tick: int, output: FlowOutput) -> int:
    flow = table.heads[slot]
    due = _expiry(table, flow)
    if due <= tick:
        return FINISHED
    if table.settings.reports:
        out, back = _sides(table, slot)
        contacts.report(flow, out, back, tick, False, output)
        flow.wake_at, flow.unreported_since = flow.seen, 0
        stall_tick = flow.first // NS_PER_S + STALL_TICKS
        if tick < stall_tick and contacts.may_stall(flow, out, back):
            return min(due, stall_tick)
    return due


@inline
def _end(table: FlowTable, slot: int, tick: int, output: FlowOutput) -> None:
    flow = table.heads[slot]
    out, back = _sides(table, slot)
    if table.settings.reports:
        contacts.report(flow, out, back, tick, True, output)
    if not table.settings.ends:
        return
    end_run(flow, table.halves[2 * slot + flow.run_half])
    end_active_period(flow)
    ended = output.flows[output.written.flows]
    output.written.flows += 1
    copy(ended.flow, flow)
    copy(ended.out, out)
    copy(ended.back, back)
    ended.tick = tick


track_flows = tracker(flow_key, _begins, _start, _count, _review, _end)
