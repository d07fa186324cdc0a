"""Logged flows as the `flows` view: a capture's schema, with nulls in what a log cannot supply."""

from functools import cache

import numpy as np
import polars as pl

from skyshrike.flowlogs.sides import dress_flow, is_closed
from skyshrike.kernels.jit import kernel, widen
from skyshrike.kernels.memory import new_table
from skyshrike.views.flows.columns import DIRECTIONS
from skyshrike.views.flows.state import ENDED
from skyshrike.views.flows.view import flows_frame
from skyshrike.views.schema import Column
from skyshrike.views.shards import join

# The columns that follow from a flow's ends, times and totals.
GIVEN = (
    *("start", "end", "protocol", "source", "source_port", "target", "target_port"),
    *("duration_s", "packets_per_s", "bytes_per_s", "back_to_out", "closed"),
    *("size_mean", "gap_mean_s"),
    *(
        f"{name}_{side}"
        for name in ("packets", "bytes", "packets_per_s", "size_mean")
        for side in DIRECTIONS
    ),
)
WITH_PAYLOADS = tuple(
    f"{name}_{side}" for name in ("payload_bytes", "header_bytes") for side in DIRECTIONS
)
_SUPPLIED = [Column(name, "", "") for name in (*GIVEN, *WITH_PAYLOADS, "tick", "input")]


@cache
def empty_frame() -> pl.DataFrame:
    return flows_frame(np.zeros(0, ENDED))


class FlowTables:
    """Makes tables of the view's columns, then `tick` and `input`, one at a time."""

    def __init__(self, by_start: bool) -> None:
        self._by_start = by_start
        self._ended = new_table(0, ENDED)  # used again, as fresh memory costs more than filling it
        self._nulls = pl.DataFrame()

    def __call__(self, runs: list[np.ndarray]) -> pl.DataFrame:
        flows = join(runs)
        count = len(flows)
        if len(self._ended) < count:
            self._ended = new_table(2 * count, ENDED)
            self._nulls = empty_frame().drop(GIVEN + WITH_PAYLOADS).clear(2 * count)
        order = np.argsort(flows["start"], kind="stable") if self._by_start else np.arange(count)
        _dress(flows, order, self._ended)
        table = flows_frame(self._ended[:count], _SUPPLIED)
        for side in DIRECTIONS:
            names = f"payload_bytes_{side}", f"header_bytes_{side}"
            if not (is_known := table[names[0]] >= 0).all():
                table = table.with_columns(pl.when(is_known).then(one).alias(one) for one in names)
        return table.hstack(self._nulls.head(count))[[*empty_frame().columns, "tick", "input"]]


@kernel
def _dress(flows: np.ndarray, order: np.ndarray, ended: np.ndarray) -> None:
    for at in range(len(order)):
        row, flow, out, back = flows[order[at]], ended[at].flow, ended[at].out, ended[at].back
        dress_flow(flow, row)
        flow.seen, flow.closed = widen(row.packets_out) + widen(row.packets_back), is_closed(row)
        out.packets, back.packets = row.packets_out, row.packets_back
        out.bytes, back.bytes = row.bytes_out, row.bytes_back
        out.payload_bytes, back.payload_bytes = row.payload_out, row.payload_back
        ended[at].tick = row.tick
