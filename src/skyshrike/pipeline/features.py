"""Captures to the table of one view."""

from collections.abc import Callable, Iterable, Iterator
from pkgutil import resolve_name
from typing import TypeVar

import numpy as np
import polars as pl

from skyshrike.errors import check_known
from skyshrike.pipeline.accounts import Evicting, summarise, warn_of_problems
from skyshrike.pipeline.run import Paths, Run
from skyshrike.stream.batches import SHARDS
from skyshrike.summary import Summary
from skyshrike.views.flows.view import Flows, flows_frame
from skyshrike.views.hosts.scopes import SOURCES, TARGETS
from skyshrike.views.hosts.view import Hosts, hosts_frame
from skyshrike.views.links.view import Links, links_frame
from skyshrike.views.shards import Limits, ShardedView, join

PART_ROWS = 16_384
BATCH_PACKETS = 65_536  # fewer than in a scan, as under a flood each one ends a wide row

T = TypeVar("T")


class Features:
    """A view's rows, in parts, so that they need never all be in memory. Iterate it once.

    There is at least one part, and each is in time order.
    """

    def __init__(
        self, paths: Paths, view: str, threads: int | None = None, limits: Limits | None = None
    ) -> None:
        views: dict[str, Callable[[], Iterator[pl.DataFrame]]] = {
            "flows": self._flows,
            "hosts": self._hosts,
            "links": self._links,
            "radio": lambda: self._by_frame("radio"),
            "mavlink": lambda: self._by_frame("mavlink"),
        }
        check_known("view", view, views)
        self.run = Run(paths, threads, limits or Limits(batch_packets=BATCH_PACKETS))
        self._tables: list[tuple[str, Evicting]] = []
        self._parts = views[view]()

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return map(_in_order, self._parts)

    @property
    def summary(self) -> Summary:
        return summarise(self.run.stream, self._tables)

    def _flows(self) -> Iterator[pl.DataFrame]:
        return self._sharded("flows", Flows(self.run.limits, reports=False), flows_frame)

    def _links(self) -> Iterator[pl.DataFrame]:
        return self._sharded("links", Links(self.run.limits), links_frame)

    def _by_frame(self, name: str) -> Iterator[pl.DataFrame]:
        return resolve_name(f"skyshrike.views.{name}.view:parts")(self.run.batches())

    def _sharded(
        self, name: str, view: ShardedView, frame: Callable[[np.ndarray], pl.DataFrame]
    ) -> Iterator[pl.DataFrame]:
        def records() -> Iterator[np.ndarray]:
            for batch in self.run.batches():
                if batch.is_last:  # every row ends now; one shard at a time keeps memory level
                    yield from (view.track(shard, batch) for shard in range(SHARDS))
                else:
                    yield from self.run.track(batch, view)[0]

        self._tables.append((name, view))
        return (frame(join(runs)) for runs in _in_parts(records(), len))

    def _hosts(self) -> Iterator[pl.DataFrame]:
        flows = Flows(self.run.limits, reports=True)
        scopes = [Hosts(scope, self.run.limits) for scope in (SOURCES, TARGETS)]
        self._tables += [("flows", flows), *(("hosts", hosts) for hosts in scopes)]
        closed = (
            self.run.track_hosts(batch, self.run.track(batch, flows)[0], scopes)
            for batch in self.run.batches()
        )
        for part in _in_parts(closed, lambda windows: sum(map(len, windows))):
            sources, targets = (join(list(runs)) for runs in zip(*part, strict=True))
            yield pl.concat([hosts_frame(sources, SOURCES), hosts_frame(targets, TARGETS)])


def features(paths: Paths, view: str = "flows", *, threads: int | None = None) -> pl.DataFrame:
    """The view `flows`, `hosts`, `links`, `radio` or `mavlink` of the inputs, in time order.

    Raises InputError for an unusable input, and warns of one that was read only in part.
    """
    parts = Features(paths, view, threads)
    table = _in_order(pl.concat(parts))
    warn_of_problems(parts.summary)
    return table


def _in_order(table: pl.DataFrame) -> pl.DataFrame:
    """Rows that stand for one frame or message have no `start`, and come in order already."""
    return table.sort("start", maintain_order=True) if "start" in table else table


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
