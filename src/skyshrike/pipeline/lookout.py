"""Running every view that the detectors read, in one pass."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from skyshrike.detectors.drones.makers import watched_prefixes
from skyshrike.pipeline.accounts import Evicting
from skyshrike.pipeline.run import Run
from skyshrike.stream.batches import Batch
from skyshrike.views.flows.view import Flows
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.view import Hosts, hosts_frame
from skyshrike.views.links.columns import FOR_DETECTION
from skyshrike.views.links.view import Links, links_frame
from skyshrike.views.neighbours.claims import Claims
from skyshrike.views.neighbours.leases import Leases
from skyshrike.views.neighbours.messages import messages, neighbours_frame
from skyshrike.views.shards import join

# Making a table costs as much as tracking 20,000 packets, so rows wait for company.
ROWS_TO_JUDGE = 8192
BATCHES_TO_JUDGE = 64

View = Scope | str


class Sighting(NamedTuple):
    rows: dict[View, pl.DataFrame]  # only the views that have any
    now: int  # later rows have this tick or a later one
    is_last: bool


class Lookout:
    def __init__(self, run: Run, views: list[View]) -> None:
        self._run, limits = run, run.limits
        self._flows = Flows(limits, reports=True)
        self._links = Links(limits, watched_prefixes())
        self._hosts = {view: Hosts(view, limits) for view in views if isinstance(view, Scope)}
        self._neighbours: dict[str, Claims | Leases] = {
            "claims": Claims(limits.hosts),
            "leases": Leases(),
        }

    @property
    def tables(self) -> list[tuple[str, Evicting]]:
        hosts = *self._hosts.values(), *self._neighbours.values()
        return [("flows", self._flows), ("links", self._links), *(("hosts", one) for one in hosts)]

    def __iter__(self) -> Iterator[Sighting]:
        waiting: defaultdict[View, list[Any]] = defaultdict(list)
        count = 0
        for number, batch in enumerate(self._run.batches(), start=1):
            for view, rows in self._track(batch):
                if len(rows):
                    waiting[view].append(rows)
                    count += len(rows)
            if count >= ROWS_TO_JUDGE or number % BATCHES_TO_JUDGE == 0 or batch.is_last:
                tables = {view: _table(view, runs) for view, runs in waiting.items()}
                yield Sighting(tables, batch.tick, batch.is_last)
                waiting.clear()
                count = 0

    def _track(self, batch: Batch) -> Iterator[tuple[View, Any]]:
        contacts, windows = self._run.track(batch, self._flows, self._links)
        yield from (("links", rows) for rows in windows)
        closed = self._run.track_hosts(batch, contacts, list(self._hosts.values()))
        yield from zip(self._hosts, closed, strict=True)
        heard = messages(batch)
        for name, view in self._neighbours.items():
            yield name, view.track(heard, batch.tick, batch.is_last)


def _table(view: View, runs: list[Any]) -> pl.DataFrame:
    if isinstance(view, Scope):
        return hosts_frame(join(runs), view)
    if view == "links":
        return links_frame(join(runs), FOR_DETECTION)
    return neighbours_frame(row for run in runs for row in run)
