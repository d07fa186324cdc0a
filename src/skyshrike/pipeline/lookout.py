"""Running every view that the detectors and models read, in one pass."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from skyshrike.detectors.base import View
from skyshrike.detectors.drones.makers import watched_prefixes
from skyshrike.pipeline.accounts import Evicting
from skyshrike.pipeline.gathering import Found, Step, found_in, gathered
from skyshrike.pipeline.run import Run
from skyshrike.pipeline.source import Sighting
from skyshrike.pipeline.whole_views import WholeViews
from skyshrike.stream.batches import Batch
from skyshrike.views.carriers import note_carriers
from skyshrike.views.flows import columns as flows
from skyshrike.views.flows.view import Flows, flows_frame
from skyshrike.views.hosts.scopes import Scope
from skyshrike.views.hosts.view import Hosts, hosts_frame
from skyshrike.views.learnable import EVERY_LINK, PLACE
from skyshrike.views.links import columns as links
from skyshrike.views.links.view import Links, links_frame, suspects
from skyshrike.views.radio.frames import radio_frames
from skyshrike.views.watch import Watch


class Lookout:
    def __init__(
        self, run: Run, views: Sequence[View], watches: Sequence[Watch], carriers: dict[str, int]
    ) -> None:
        self._run, self._watches, self._carriers = run, watches, carriers
        self._has_every_link = EVERY_LINK in views
        self._flows = run.view(Flows, reports=True, ends="flows" in views)
        self._links = run.view(Links, watched=watched_prefixes(), screens=not self._has_every_link)
        self._hosts = {view: Hosts(view, run.limits) for view in views if isinstance(view, Scope)}
        self._whole = WholeViews(views)

    @property
    def tables(self) -> list[tuple[str, Evicting]]:
        return [
            ("flows", self._flows),
            ("links", self._links),
            *(("hosts", hosts) for hosts in self._hosts.values()),
            *((_subject_of(watch), watch) for watch in self._watches),
        ]

    def __iter__(self) -> Iterator[Sighting]:
        steps = (Step(self._track(one), one.tick, one.is_last) for one in self._run.batches())
        return gathered(steps, self._run.stream.is_live)

    def _track(self, batch: Batch) -> Iterator[Found]:
        contacts, ended, windows, watched = self._track_at_once(batch)
        yield from found_in("links", map(suspects, windows), links_frame, links.FOR_DETECTION)
        closed = self._run.track_hosts(batch, contacts, list(self._hosts.values()))
        for scope, rows in zip(self._hosts, closed, strict=True):
            yield from found_in(scope, [rows], hosts_frame, scope)
        for watch, found in zip(self._watches, watched, strict=True):
            yield from ((name, rows, partial(watch.table, name)) for name, rows in found)
        yield from found_in("flows", ended, flows_frame, (*flows.COLUMNS, *PLACE))
        if self._has_every_link:
            yield from found_in(EVERY_LINK, windows, links_frame, (*links.COLUMNS, *PLACE))
        yield from self._whole.track(batch)

    def _track_at_once(self, batch: Batch) -> list[list[Any]]:
        """The shards' rows, and each watch's. On the air the watches have most of the work."""
        trackers = self._flows, self._links
        watched: list[list[Any]] = [[] for _ in self._watches]
        pairs = zip(watched, self._watches, strict=True)
        tasks = [partial(found.extend, watch.track(batch)) for found, watch in pairs]
        tasks.append(partial(note_carriers, batch, self._carriers))
        if self._run.stream.is_live:  # previews read the trackers' tables, and so must wait
            written = self._run.track(batch, *trackers)
            for task in tasks:
                task()
        else:
            radio_frames(batch)  # once, for all that share them
            written = self._run.track(batch, *trackers, beside=tasks)
        return [*written, watched]


def _subject_of(watch: Watch) -> str:
    """The name of its evictions in the summary."""
    return re.sub(r"\B(?=[A-Z])", " ", type(watch).__name__.removesuffix("Watch")).lower()
