"""Windows that are still in progress, so that live output need not wait for their end.

A flood's first window closes after three or four seconds, a sparse link's after twenty, and a
drone's positions are reported once a minute. A preview reads the trackers' tables and changes
nothing in them, so the final results are a scan's.
"""

from collections.abc import Iterator, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from skyshrike.kernels.jit import Record, kernel, widen
from skyshrike.kernels.memory import copy, new_record
from skyshrike.stream.batches import Batch
from skyshrike.times import NS_PER_S
from skyshrike.views.flows import contacts
from skyshrike.views.flows.state import FLOW, FlowOutput, FlowTable
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.view import Hosts, hosts_frame
from skyshrike.views.links.columns import FOR_DETECTION
from skyshrike.views.links.tracking import WINDOW_HEARD_NS, track_links
from skyshrike.views.links.view import links_frame, suspects
from skyshrike.views.shards import Limits, ShardedView, join

EVERY_NS = NS_PER_S // 8
REST_PER_FLOW_NS = 2000  # so that previews of a huge flood leave the cores to capture
YOUNGEST_FLOW_NS = NS_PER_S // 2  # an answer may still be on its way
OLDEST_FLOW_NS = 4 * NS_PER_S  # by then its window has closed
FIRST_REPORT_NS = 4 * NS_PER_S  # by then a broadcaster has its incident
MOST_HOSTS, MOST_BROADCASTERS = 4096, 256


class Previews:
    """A Watch. It gives each of `views`, (scopes, `links`, `broadcasts`) under its key."""

    evictions = 0

    def __init__(self, views: Mapping[str, Scope | str], limits: Limits) -> None:
        self.trackers: Mapping[str, Any] = {}  # the scan's own `flows`, `links` and `broadcasts`
        self._views, self._limits = views, replace(limits, hosts=MOST_HOSTS)
        self._spare = new_record(FLOW)
        self._due_ns = self._tick = 0

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        now_ns = max(batch.tick * NS_PER_S, int(batch.packets["clock"][-1:].sum()))
        if batch.is_last or now_ns < self._due_ns:
            return
        is_new_tick, self._tick = batch.tick > self._tick, batch.tick
        flows: ShardedView = self.trackers["flows"]
        young = flows.preview(lambda table, out: _report_young(table, now_ns, self._spare, out))
        self._due_ns = now_ns + EVERY_NS + REST_PER_FLOW_NS * len(young)
        for name, view in self._views.items():
            if isinstance(view, Scope):
                yield name, self._windows(view, young, batch.tick)
            elif is_new_tick and view == "links":
                yield name, self._overdue_links(batch, now_ns)
            elif is_new_tick:
                senders = self.trackers[view]
                yield name, senders.unreported(now_ns - FIRST_REPORT_NS, MOST_BROADCASTERS)

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        rows, scope = join(runs), self._views[view]
        if isinstance(scope, Scope):
            return hosts_frame(rows, scope)
        if scope == "links":
            return links_frame(rows, FOR_DETECTION)
        return self.trackers[scope].table(scope, [rows])

    def _windows(self, scope: Scope, young: np.ndarray, tick: int) -> Sized:
        is_event = young["traits"] & scope.focus != 0
        if young["packets_out"][is_event].sum() < scope.least_packets:
            return ()
        young["tick"] = tick
        # Events first, as only they open a window for the other contacts to count in.
        order = np.argsort(~is_event, kind="stable").astype(np.int32)
        return Hosts(scope, self._limits).track(young, order, tick, is_last=True)

    def _overdue_links(self, batch: Batch, now_ns: int) -> np.ndarray:
        nothing = batch.packets, np.empty(0, np.int32), batch.tick
        # At the end of a stream the tracker writes every row out, and leaves it as it is.
        links: ShardedView = self.trackers["links"]
        windows = suspects(
            links.preview(lambda table, out: track_links(table, *nothing, True, out))
        )
        return windows[now_ns - windows["link"]["first"] >= WINDOW_HEARD_NS]


@kernel
def _report_young(table: FlowTable, now_ns: int, flow: Record, output: FlowOutput) -> None:
    """Write a contact for the whole life of each young flow, as if it had never reported."""
    for slot in range(table.slots.state.used):
        age_ns = now_ns - table.heads[slot].first
        if table.slots.rows[slot].key and YOUNGEST_FLOW_NS <= age_ns <= OLDEST_FLOW_NS:
            copy(flow, table.heads[slot])
            flow.reported = flow.reported_syns = 0
            flow.reported_packets[0] = flow.reported_packets[1] = 0
            flow.reported_bytes[0] = flow.reported_bytes[1] = 0
            half = widen(flow.source_half)
            out, back = table.halves[2 * slot + half], table.halves[2 * slot + 1 - half]
            contacts.report(flow, out, back, now_ns // NS_PER_S, False, output)
