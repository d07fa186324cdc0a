"""Adding one packet to a flow's counts."""

import numpy as np

from skyshrike.decode.records import ACK, CWR, ECE, FIN, PSH, RST, SYN, URG
from skyshrike.kernels.jit import Record, inline, step
from skyshrike.times import NS_PER_S

PAUSE_NS = NS_PER_S  # ends a subflow, and a run
IDLE_NS = 5 * NS_PER_S  # ends an active period
BULK_PACKETS = 4  # a run this long is a bulk transfer
MOST_MARKS = 0xFFFF  # ECE and CWR have 16 bits each, so that a side fits two cache lines


@inline
def add_gap(counts: Record, clock: int) -> None:
    """For a flow or one of its sides."""
    gap = float(clock - counts.last)
    counts.gap_squares += gap * gap
    counts.gap_min = min(counts.gap_min, gap)
    counts.gap_max = max(counts.gap_max, gap)
    counts.last = clock


@inline
def add_to_side(side: Record, packet: Record, clock: int) -> None:
    size, flags = packet.ip_bytes, packet.flags
    if side.packets:
        add_gap(side, clock)
    else:
        side.first = side.last = clock
        side.gap_min, side.size_min, side.header_min = np.inf, size, 0xFF
        side.first_window, side.ttl = packet.window, packet.ttl
    side.packets += 1
    side.bytes += size
    side.size_squares += float(size) * float(size)
    side.size_min = min(side.size_min, size)
    side.size_max = max(side.size_max, size)
    side.payload_bytes += packet.payload_bytes
    side.payload_packets += packet.payload_bytes > 0
    side.header_min = min(side.header_min, size - packet.payload_bytes)
    side.last_window = packet.window
    side.psh += flags & PSH != 0
    side.ack += flags & ACK != 0
    if flags & ~(PSH | ACK):
        side.fin += flags & FIN != 0
        side.syn += flags & SYN != 0
        side.rst += flags & RST != 0
        side.urg += flags & URG != 0
        side.ece += flags & ECE != 0 and side.ece < MOST_MARKS
        side.cwr += flags & CWR != 0 and side.cwr < MOST_MARKS


@inline
def end_run(flow: Record, side: Record) -> None:
    """`side` is the one that sent the run."""
    if flow.run_packets >= BULK_PACKETS:
        side.bulks += 1
        side.bulk_packets += flow.run_packets
        side.bulk_bytes += flow.run_bytes
        side.bulk_time += flow.run_last - flow.run_first
    flow.run_packets = flow.run_bytes = 0


@step
def end_active_period(flow: Record) -> None:
    active = float(flow.last - flow.active_since)
    flow.active_squares += active * active
    flow.active_min = min(flow.active_min, active) if flow.idles else active
    flow.active_max = max(flow.active_max, active)


@step
def add_pause(flow: Record, clock: int) -> None:
    flow.pauses += 1
    if clock - flow.last > IDLE_NS:
        end_active_period(flow)
        idle = float(clock - flow.last)
        flow.idle_total += clock - flow.last
        flow.idle_squares += idle * idle
        flow.idle_min = min(flow.idle_min, idle) if flow.idles else idle
        flow.idle_max = max(flow.idle_max, idle)
        flow.idles += 1
        flow.active_since = clock
