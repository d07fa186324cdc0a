"""From an ended flow's counts to its columns.

Other views leave this to Polars. Here a flood makes a row of every packet, and one pass over each
row costs a quarter of the hundreds of passes that the same sums take a column at a time.
"""

import math

import numpy as np

from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import prefetch_whole
from skyshrike.times import NS_PER_S
from skyshrike.views.ends import set_ends

AHEAD = 4  # flows that are fetched from memory before their turn

Spread = tuple[float, float, float, float]  # mean, standard deviation, least and most


@inline
def _seconds(nanoseconds: float) -> float:
    return np.rint(nanoseconds * (1 / NS_PER_S) * NS_PER_S) / NS_PER_S


@inline
def _per(amount: float, count: float) -> float:
    return amount / count if count > 0 else 0.0


@inline
def _moments(count: int, total: float, squares: float) -> tuple[float, float]:
    if count <= 1:
        return total if count == 1 else 0.0, 0.0
    return total / count, math.sqrt(max((squares - total * total / count) / (count - 1), 0.0))


@inline
def _times(count: int, total_ns: int, squares: float, least: float, most: float) -> Spread:
    mean, std = _moments(count, float(total_ns), squares)
    if count <= 1:
        return _seconds(mean), 0.0, _seconds(mean), _seconds(mean)
    # Extreme times are kept to seven digits, which must not cross the mean.
    return _seconds(mean), _seconds(std), _seconds(min(least, mean)), _seconds(max(most, mean))


@inline
def _measure_gaps(counts: Record, packets: int, row: Record) -> None:
    """Of a flow or one of its sides."""
    row.gap_mean_s, row.gap_std_s, row.gap_min_s, row.gap_max_s = _times(
        packets - 1, counts.last - counts.first, counts.gap_squares, counts.gap_min, counts.gap_max
    )


@inline
def _measure_side(side: Record, duration_s: float, way: Record) -> None:
    way.packets, way.bytes = side.packets, side.bytes
    way.payload_packets, way.payload_bytes = side.payload_packets, side.payload_bytes
    way.packets_per_s = _per(side.packets, duration_s)
    way.size_mean, way.size_std = _moments(side.packets, float(side.bytes), side.size_squares)
    way.size_min, way.size_max = side.size_min, side.size_max
    _measure_gaps(side, side.packets, way)
    way.header_bytes, way.header_min = side.bytes - side.payload_bytes, side.header_min
    way.ttl, way.window = side.ttl, side.first_window
    way.fin, way.syn, way.rst, way.psh = side.fin, side.syn, side.rst, side.psh
    way.ack, way.urg, way.ece, way.cwr = side.ack, side.urg, side.ece, side.cwr
    way.bulks = side.bulks
    way.bulk_packets = _per(side.bulk_packets, side.bulks)
    way.bulk_bytes = _per(side.bulk_bytes, side.bulks)
    way.bulk_bytes_per_s = _per(side.bulk_bytes, _seconds(side.bulk_time))


@inline
def _measure_pauses(flow: Record, size: int, row: Record) -> None:
    idles, active_ns = widen(flow.idles), flow.last - flow.first - flow.idle_total
    row.active_mean_s, row.active_std_s, row.active_min_s, row.active_max_s = _times(
        idles + 1, active_ns, flow.active_squares, flow.active_min, flow.active_max
    )
    row.idle_mean_s, row.idle_std_s, row.idle_min_s, row.idle_max_s = _times(
        idles, flow.idle_total, flow.idle_squares, flow.idle_min, flow.idle_max
    )
    row.subflows = flow.pauses + 1
    row.subflow_packets, row.subflow_bytes = flow.seen / row.subflows, size / row.subflows


@inline
def _measure(ended: Record, row: Record) -> None:
    flow, out, back = ended.flow, ended.out, ended.back
    row.start, row.end = flow.first + flow.wall_offset, flow.last + flow.wall_offset
    set_ends(row, flow, False)
    row.source_port, row.target_port = flow.source_port, flow.target_port
    row.protocol, row.closed = flow.protocol, flow.closed
    row.tick, row.input = ended.tick, flow.input

    size, duration_s = out.bytes + back.bytes, _seconds(flow.last - flow.first)
    row.duration_s, row.back_to_out = duration_s, _per(back.packets, out.packets)
    row.packets_per_s, row.bytes_per_s = _per(flow.seen, duration_s), _per(size, duration_s)
    squares = out.size_squares + back.size_squares
    row.size_mean, row.size_std = _moments(flow.seen, float(size), squares)
    row.size_max = max(out.size_max, back.size_max)
    row.size_min = min(
        out.size_min if out.packets else back.size_min,
        back.size_min if back.packets else out.size_min,
    )
    _measure_gaps(flow, flow.seen, row)
    _measure_pauses(flow, size, row)
    _measure_side(out, duration_s, row.out)
    _measure_side(back, duration_s, row.back)


@kernel
def measure_flows(
    ended: np.ndarray,
    order: np.ndarray,
    rows: np.ndarray,
    words: np.ndarray,
    wanted: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Write word `wanted[i]` of each flow's row to `columns[i]`.

    `rows` is room for a few, and `words` the same room, so that they turn within the cache.
    """
    for first in range(0, len(order), len(rows)):
        count = min(len(rows), len(order) - first)
        for at in range(count):
            prefetch_whole(ended[order[min(first + at + AHEAD, len(order) - 1)]])
            _measure(ended[order[first + at]], rows[at])
        for number in range(len(wanted)):
            column, word = columns[number, first:], np.uint64(wanted[number])
            for at in range(count):
                column[at] = words[at, word]
