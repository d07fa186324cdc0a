"""Running the views that flow logs can feed: host windows, and the flows themselves."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from skyshrike.detectors.base import View
from skyshrike.flowlogs.contacts import Contacts
from skyshrike.flowlogs.duplicates import Duplicates
from skyshrike.flowlogs.joining import Joiner
from skyshrike.flowlogs.ordering import taken
from skyshrike.flowlogs.records import LOGGED
from skyshrike.flowlogs.view import logged_frame
from skyshrike.pipeline.gathering import ROWS_TO_JUDGE
from skyshrike.pipeline.log_feed import Rows
from skyshrike.pipeline.source import Sighting
from skyshrike.pipeline.threads import Workers, read_ahead
from skyshrike.views.flows.contacts import CONTACT, LOGIN, PROBE, STALLED
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.view import ARP, Hosts, hosts_frame
from skyshrike.views.shards import Limits, join
from skyshrike.views.traffic import Traffic
from skyshrike.views.watch import Watch

STEPS_AHEAD = 2
# These windows last minutes, so a followed log has them judged while they are open, too.
SLOW_TO_CLOSE = PROBE | LOGIN | STALLED


class _Step(NamedTuple):
    contacts: np.ndarray
    flows: np.ndarray  # that are whole
    now: int
    is_last: bool = False


class LogLookout:
    def __init__(self, limits: Limits, threads: int, is_live: bool) -> None:
        self._limits, self._threads, self._is_live = limits, threads, is_live
        self.duplicates = Duplicates()
        self._joiner, self._contacts = Joiner(limits), Contacts(limits)
        self._hosts: dict[Scope, Hosts] = {}
        self._has_news, self._previewed_at = False, 0

    @property
    def evictions(self) -> Counter[str]:
        flows = self._joiner.evictions + self._contacts.evictions
        hosts = sum(one.evictions for one in self._hosts.values())
        return Counter(flows=flows, hosts=hosts)

    def sightings(
        self, rows: Iterator[Rows], views: Sequence[View], watches: Sequence[Watch]
    ) -> Iterator[Sighting]:
        self._hosts = {view: Hosts(view, self._limits) for view in views if isinstance(view, Scope)}
        plots = [watch for watch in watches if isinstance(watch, Traffic)]
        steps = self._steps(rows, bool(self._hosts or plots), "flows" in views)
        if self._threads > 1 and not self._is_live:
            steps = read_ahead(steps, STEPS_AHEAD)

        waiting: defaultdict[View, list[np.ndarray]] = defaultdict(list)
        with Workers(self._threads) as workers:
            for step in steps:
                for view, found in self._track(step, workers):
                    if len(found):
                        waiting[view].append(found)
                for traffic in plots:
                    traffic.count_contacts(step.contacts)
                count = sum(len(run) for runs in waiting.values() for run in runs)
                if count >= ROWS_TO_JUDGE or step.is_last or self._is_live:
                    tables = {view: _table(view, join(runs)) for view, runs in waiting.items()}
                    waiting.clear()
                    filled = {view: table for view, table in tables.items() if len(table)}
                    yield Sighting(filled, step.now, step.is_last)

    def _track(self, step: _Step, workers: Workers) -> Iterator[tuple[View, np.ndarray]]:
        contacts, flows, now, is_last = step
        order = np.arange(len(contacts), dtype=np.int32)
        tasks = [partial(one.track, contacts, order, now, is_last) for one in self._hosts.values()]
        yield from zip(self._hosts, workers.run(tasks), strict=True)
        yield "flows", flows

        self._has_news |= len(contacts) > 0
        if self._is_live and self._has_news and now > self._previewed_at and not is_last:
            self._has_news, self._previewed_at = False, now
            for scope, hosts in self._hosts.items():
                if scope.focus & SLOW_TO_CLOSE:
                    yield scope, hosts.so_far(now)

    def _steps(self, rows: Iterator[Rows], has_contacts: bool, has_flows: bool) -> Iterator[_Step]:
        no_contacts, no_flows = np.empty(0, CONTACT), np.empty(0, LOGGED)
        reached = 0

        def steps_of(records: np.ndarray, now: int, is_last: bool) -> Iterator[_Step]:
            nonlocal reached
            joined = self._joiner.track(records, now, is_last)
            if has_flows:
                yield _Step(no_contacts, _whole_flows(records, joined), reached)
            for contacts, reached in (
                self._contacts.of(records, now, is_last) if has_contacts else ()
            ):
                yield _Step(contacts, no_flows, reached)
            reached = max(reached, now)

        for records, now in rows:
            yield from steps_of(self.duplicates.without(records), now, is_last=False)
        if reached:
            yield from steps_of(no_flows, reached, is_last=True)
        yield _Step(no_contacts, no_flows, reached, is_last=True)


def _whole_flows(records: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Those of IP, by their starts. Records are sorted far more cheaply than their wide table."""
    rows = join([records, joined]) if len(joined) else records
    is_whole = ~rows["is_part"]
    is_whole[len(records) :] = True
    picks = np.flatnonzero(is_whole & (rows["protocol"] != ARP))
    return taken(rows, picks[np.argsort(rows["start"][picks], kind="stable")])


def _table(view: View, records: np.ndarray) -> pl.DataFrame:
    return hosts_frame(records, view) if isinstance(view, Scope) else logged_frame(records)
