"""Captures to incidents."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

import msgspec
import polars as pl

from skyshrike.capture.inputs import PathLike
from skyshrike.detectors.base import Finder, Finding, View
from skyshrike.detectors.catalogue import WATCHES, load_detectors
from skyshrike.fusion.docket import Court, Docket
from skyshrike.fusion.revisions import Revisions
from skyshrike.incident import Incident
from skyshrike.pipeline.accounts import warn_of_problems
from skyshrike.pipeline.inputs import Paths, open_source
from skyshrike.pipeline.models import load_models
from skyshrike.pipeline.source import Source
from skyshrike.pipeline.whole_ticks import in_whole_ticks
from skyshrike.site import Site
from skyshrike.site.file import read_site
from skyshrike.summary import Summary
from skyshrike.views.shards import Limits
from skyshrike.views.watch import Watch


class Scan:
    """Yields each incident once, when it is over; from a live source, each revision of it.

    `summary` is complete after the last.
    """

    def __init__(
        self,
        paths: Paths | Source,
        site: PathLike | None = None,
        rules: PathLike | None = None,
        threads: int | None = None,
        limits: Limits | None = None,
        warns: bool = False,
        watches: Sequence[Watch] = (),
        models: Sequence[PathLike] = (),
        follow: bool = False,
        scheduler: str | None = None,
    ) -> None:
        self.site = Site() if site is None else read_site(Path(site))
        learned, reweigh = load_models(models, self.site)
        by_rules = load_detectors(None if rules is None else Path(rules), self.site)
        self._detectors: list[Finder] = [*by_rules, *learned]
        self._learned_views = {one.view for one in learned}
        limits = limits or Limits()
        self.source = open_source(paths, threads, limits, follow, scheduler)
        self._watches = [*(watch(limits, self.site) for watch in WATCHES), *watches]
        self.on_progress: list[Callable[[], None]] = []  # if live, called each second at least
        self._court = Court(self.site, self.source, reweigh)
        self._incidents = self._find(warns)

    def __iter__(self) -> Iterator[Incident]:
        return self

    def __next__(self) -> Incident:
        return next(self._incidents)

    @property
    def summary(self) -> Summary:
        lacks = {one.name: one.lack or self.source.lack(one) for one in self._detectors}
        summary = self.source.summary
        forgotten = Counter(intruders=sum(getattr(one, "evictions", 0) for one in self._detectors))
        return msgspec.structs.replace(
            summary,
            evictions=dict(Counter(summary.evictions) + self._court.evictions + forgotten),
            not_run={name: lack for name, lack in lacks.items() if lack},
            incidents=dict(self._court.severities),
            ignored=self._court.ignored,
        )

    def _find(self, warns: bool) -> Iterator[Incident]:
        new_docket = Revisions if self.source.is_live else Docket
        docket = new_docket(self._court)
        views = [detector.view for detector in self._detectors]
        sightings = self.source.sightings(views, self._watches)
        for rows, now, is_last in in_whole_ticks(sightings, self._learned_views):
            yield from docket.advance(self._findings(rows, attrgetter("view")), now, is_last)
            if is_last:
                docket = new_docket(self._court)
            elif isinstance(docket, Revisions):
                yield from docket.forewarn(self._findings(rows, lambda one: so_far(one.name)))
            for call in self.on_progress:
                call()
        if warns:
            warn_of_problems(self.summary)

    def _findings(
        self, rows: dict[View, pl.DataFrame], view_of: Callable[[Finder], View]
    ) -> Iterator[Finding]:
        for detector in self._detectors:
            if view_of(detector) in rows:
                yield from detector.findings(rows[view_of(detector)])


def so_far(detector_name: str) -> str:
    """Where a live source puts a preview of the rows that the detector will get."""
    return f"{detector_name} so far"


def scan(
    paths: Paths,
    *,
    site: PathLike | None = None,
    rules: PathLike | None = None,
    models: Sequence[PathLike] = (),
    threads: int | None = None,
    scheduler: str | None = None,
) -> Scan:
    """The incidents in captures or folders, as `skyshrike scan` finds them.

    Raises InputError for an unusable input, and warns of one that was read only in part.
    """
    return Scan(paths, site, rules, threads, warns=True, models=models, scheduler=scheduler)
