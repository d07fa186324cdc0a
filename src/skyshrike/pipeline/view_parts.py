"""Running one view over packets, for all of its rows."""

from collections.abc import Callable, Iterable, Iterator
from pkgutil import resolve_name
from typing import TypeVar

import numpy as np
import polars as pl

from skyshrike.pipeline.accounts import Evicting
from skyshrike.pipeline.run import Run
from skyshrike.views.flows.view import Flows, flows_by_start
from skyshrike.views.hosts.scopes import SOURCES, TARGETS
from skyshrike.views.hosts.view import Hosts, hosts_frame
from skyshrike.views.links.view import Links, links_frame
from skyshrike.views.shards import ShardedView, join

PART_ROWS = 16_384

T = TypeVar("T")


class ViewParts:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.tables: list[tuple[str, Evicting]] = []

    def of(self, view: str) -> Iterator[pl.DataFrame]:
        trackers = {"flows": self._flows, "hosts": self._hosts, "links": self._links}
        return trackers[view]() if view in trackers else self._by_frame(view)

    def _flows(self) -> Iterator[pl.DataFrame]:
        return self._sharded("flows", self._run.view(Flows, ends=True), flows_by_start)

    def _links(self) -> Iterator[pl.DataFrame]:
        return self._sharded("links", self._run.view(Links), links_frame)

    def _by_frame(self, name: str) -> Iterator[pl.DataFrame]:
        return resolve_name(f"skyshrike.views.{name}.view:parts")(self._run.batches())

    def _sharded(
        self, name: str, view: ShardedView, frame: Callable[[np.ndarray], pl.DataFrame]
    ) -> Iterator[pl.DataFrame]:
        run = self._run
        records = (rows for batch in run.batches() for rows in run.track_lazily(batch, view))
        self.tables.append((name, view))
        return (frame(join(runs)) for runs in _in_parts(records, len))

    def _hosts(self) -> Iterator[pl.DataFrame]:
        flows = self._run.view(Flows, reports=True)
        scopes = [Hosts(scope, self._run.limits) for scope in (SOURCES, TARGETS)]
        self.tables += [("flows", flows), *(("hosts", hosts) for hosts in scopes)]
        closed = (
            self._run.track_hosts(batch, self._run.track(batch, flows)[0], scopes)
            for batch in self._run.batches()
        )
        for part in _in_parts(closed, lambda windows: sum(map(len, windows))):
            sources, targets = (join(list(runs)) for runs in zip(*part, strict=True))
            yield pl.concat([hosts_frame(sources, SOURCES), hosts_frame(targets, TARGETS)])


def _in_parts(runs: Iterable[T], rows_in: Callable[[T], int]) -> Iterator[list[T]]:
    part: list[T] = []
    rows = 0
    for run in runs:
        if rows >= PART_ROWS:
            yield part
            part, rows = [], 0
        if rows_in(run) or not part:
            part.append(run)
            rows += rows_in(run)
    yield part
