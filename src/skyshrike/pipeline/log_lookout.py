"""Running the views that flow logs can feed: host windows, and the flows themselves."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from skyshrike.detectors.base import View
from skyshrike.flowlogs.contacts import Contacts
from skyshrike.flowlogs.duplicates import Duplicates
from skyshrike.flowlogs.joining import Joiner
from skyshrike.flowlogs.ordering import taken
from skyshrike.flowlogs.records import LOGGED
from skyshrike.flowlogs.view import FlowTables
from skyshrike.pipeline.gathering import Found, Step, found_in, gathered
from skyshrike.pipeline.log_feed import Rows
from skyshrike.pipeline.source import Sighting
from skyshrike.pipeline.threads import Workers, read_ahead
from skyshrike.views.flows.contacts import CONTACT, LOGIN, PROBE, STALLED
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.view import ARP, Hosts, hosts_frame
from skyshrike.views.shards import Limits, join
from skyshrike.views.traffic import Traffic
from skyshrike.views.watch import Watch

RUNS_AHEAD = 2
# These windows last minutes, so a followed log has them judged while they are open, too.
SLOW_TO_CLOSE = PROBE | LOGIN | STALLED


class _Run(NamedTuple):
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
        self, rows: Iterator[Rows], views: Sequence[View], watches: Sequence[Watch], by_start: bool
    ) -> Iterator[Sighting]:
        """Flows come in the order of their ticks, unless they are wanted `by_start`."""
        self._hosts = {view: Hosts(view, self._limits) for view in views if isinstance(view, Scope)}
        plots = [watch for watch in watches if isinstance(watch, Traffic)]
        runs = self._runs(rows, bool(self._hosts or plots), "flows" in views)
        if self._threads > 1 and not self._is_live:
            runs = read_ahead(runs, RUNS_AHEAD)
        flow_tables = FlowTables(by_start)

        def found(run: _Run) -> Iterator[Found]:
            for traffic in plots:
                traffic.count_contacts(run.contacts)
            for scope, windows in self._windows(run, workers):
                yield from found_in(scope, [windows], hosts_frame, scope)
            yield "flows", run.flows, flow_tables

        with Workers(self._threads) as workers:
            yield from gathered(
                (Step(found(run), run.now, run.is_last) for run in runs), self._is_live
            )

    def _windows(self, run: _Run, workers: Workers) -> Iterator[tuple[Scope, np.ndarray]]:
        contacts, _, now, is_last = run
        order = np.arange(len(contacts), dtype=np.int32)
        tasks = [partial(one.track, contacts, order, now, is_last) for one in self._hosts.values()]
        yield from zip(self._hosts, workers.run(tasks), strict=True)

        self._has_news |= len(contacts) > 0
        if self._is_live and self._has_news and now > self._previewed_at and not is_last:
            self._has_news, self._previewed_at = False, now
            for scope, hosts in self._hosts.items():
                if scope.focus & SLOW_TO_CLOSE:
                    yield scope, hosts.so_far(now)

    def _runs(self, rows: Iterator[Rows], has_contacts: bool, has_flows: bool) -> Iterator[_Run]:
        no_contacts, no_flows = np.empty(0, CONTACT), np.empty(0, LOGGED)
        reached = 0

        def runs_of(records: np.ndarray, now: int, is_last: bool) -> Iterator[_Run]:
            nonlocal reached
            joined = self._joiner.track(records, now, is_last)
            if has_flows:
                whole = _only(records, ~records["is_part"])
                flows = join([whole, joined]) if len(joined) else whole
                yield _Run(no_contacts, _only(flows, flows["protocol"] != ARP), reached)
            for contacts, reached in (
                self._contacts.of(records, now, is_last) if has_contacts else ()
            ):
                yield _Run(contacts, no_flows, reached)
            reached = max(reached, now)

        for records, now in rows:
            yield from runs_of(self.duplicates.without(records), now, is_last=False)
        if reached:
            yield from runs_of(no_flows, reached, is_last=True)
        yield _Run(no_contacts, no_flows, reached, is_last=True)


def _only(rows: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    return rows if is_kept.all() else taken(rows, np.flatnonzero(is_kept))
