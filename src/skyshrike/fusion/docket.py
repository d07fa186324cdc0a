"""Deciding which events are reported."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from skyshrike.detectors.base import Finding
from skyshrike.fusion.event import Event
from skyshrike.fusion.events import Events
from skyshrike.fusion.verdict import Judge
from skyshrike.incident import Incident
from skyshrike.site import Site


class Origin(Protocol):
    @property
    def input_names(self) -> Sequence[str]: ...

    @property
    def carriers(self) -> Mapping[str, int]: ...


@dataclass
class Court:
    """What a run judges by, and its count of the incidents that are over."""

    site: Site
    origin: Origin
    reweigh: Callable[[Incident], Incident]
    severities: Counter[str] = field(default_factory=Counter)
    ignored: int = 0
    evictions: Counter[str] = field(default_factory=Counter)  # as in the summary


class Docket:
    """Gives each incident of one timeline once, when it is over."""

    def __init__(self, court: Court) -> None:
        self._court, self._events = court, Events(court.site, court.evictions)

    def advance(self, findings: Iterable[Finding], now: int, is_last: bool) -> Iterator[Incident]:
        for event in self._events.advance(findings, now, is_last):
            if incident := self._close(event):
                yield incident

    def _close(self, event: Event) -> Incident | None:
        incident = self._conclude(event)
        if incident and event.is_ignored:
            self._court.ignored += 1
            return None
        if incident:
            self._court.severities[incident.severity.value] += 1
        return incident

    def _conclude(self, event: Event) -> Incident | None:
        if self._events.whole_of(event) or self._events.is_exempt(event):
            return None
        site, origin = self._court.site, self._court.origin
        judge = Judge(site, self._events.fleet, origin.input_names, origin.carriers)
        incident = judge.conclude(event)
        return incident and self._court.reweigh(incident)
