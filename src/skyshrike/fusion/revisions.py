"""Telling of incidents while they happen. The last word on each is what a scan of a file says."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from skyshrike.detectors.base import Finding
from skyshrike.fusion.docket import Court, Docket
from skyshrike.fusion.event import Event
from skyshrike.fusion.events import MOST_OPEN
from skyshrike.fusion.verdict import incident_id
from skyshrike.incident import Incident, Severity
from skyshrike.kernels.bounded import Memory

UPDATE_TICKS = 10  # between an incident's updates, unless its severity changes
WARNING_TICKS = 25  # longer than any previewed window takes to close
MOST_WARNINGS = 256
DISTRUST_TICKS = 600  # for which previews of a subject go unheeded after one was wrong

EXEMPT = "the site file leaves its party out"
UNFOUNDED = "the evidence as a whole did not bear it out"


class _Told(NamedTuple):
    incident: Incident
    tick: int


class _Ended(NamedTuple):
    revision: int
    is_final: bool


class Revisions(Docket):
    """Every incident that it opens ends as closed, as merged, or as closed and withdrawn."""

    def __init__(self, court: Court) -> None:
        super().__init__(court)
        self._open: dict[str, _Told] = {}  # by id
        self._ended: Memory[str, _Ended] = Memory(MOST_OPEN)
        self._reviews: dict[Event, tuple[int, int]] = {}  # the tick then, and the event's
        self._warnings: dict[object, Event] = {}  # from previews, by kind and subject
        self._distrusted: Memory[object, int] = Memory(MOST_OPEN)  # likewise, until a tick
        self._positions: dict[Event, Finding] = {}  # the latest preview of each drone's track
        self._now = 0

    def advance(self, findings: Iterable[Finding], now: int, is_last: bool) -> Iterator[Incident]:
        self._now = now
        void: list[tuple[str, Event | None, str]] = []
        for event in self._events.advance(findings, now, is_last):
            self._reviews.pop(event, None)
            self._positions.pop(event, None)
            if incident := self._close(event):
                yield self._end(incident)
            elif (name := incident_id(event.first)) in self._open:
                reason = EXEMPT if self._events.is_exempt(event) else UNFOUNDED
                void.append((name, self._events.whole_of(event), reason))
        for event in () if is_last else self._events:
            yield from self._review(event)
        # After the others, so that a reader already knows what an incident was merged into.
        for name, whole, reason in [*void, *self._settled_warnings(is_last)]:
            yield from self._resolve(name, whole, reason)

    def forewarn(self, findings: Iterable[Finding]) -> Iterator[Incident]:
        """Take the findings of previews: they open incidents early, and move drones along."""
        for finding in findings:
            known, has_track = self._events.about(finding), len(finding.account.track) > 0
            if known and has_track:
                self._positions[known] = finding
                self._reviews.pop(known, None)
                yield from self._review(known)
            elif not (known or has_track or self._events.ignores(finding)):
                yield from self._warn(finding)

    def _warn(self, finding: Finding) -> Iterator[Incident]:
        key = finding.kind, finding.account.subject
        is_distrusted = self._now < self._distrusted.get(key, 0)
        if key in self._warnings or is_distrusted or len(self._warnings) == MOST_WARNINGS:
            return
        event = Event(finding, is_ignored=False)
        event.add(finding)
        incident = self._conclude(event)
        if incident and incident.id not in self._open and incident.id not in self._ended:
            self._warnings[key] = event
            yield self._tell(incident)

    def _review(self, event: Event) -> Iterator[Incident]:
        """Even an event with no news may change: its victim can turn out to be a drone."""
        reviewed, event_tick = self._reviews.get(event, (0, None))
        is_due = event_tick != event.tick or self._now - reviewed >= UPDATE_TICKS
        if event.is_ignored or not is_due:
            return
        self._reviews[event] = self._now, event.tick
        if not (incident := self._conclude(self._with_position(event))):
            return
        if told := self._open.get(incident.id):
            is_same = replace(told.incident, revision=1, status="closed") == incident
            is_soon = self._now - told.tick < UPDATE_TICKS
            if is_same or (is_soon and told.incident.severity == incident.severity):
                return
        yield self._tell(incident)

    def _with_position(self, event: Event) -> Event:
        if not (latest := self._positions.get(event)):
            return event
        draft = Event(event.first, event.is_ignored)
        draft.keys = event.keys
        draft.absorb(event)
        draft.add(latest)
        draft.check_against(self._court.site.geofence, latest.account.track)
        return draft

    def _settled_warnings(self, is_last: bool) -> Iterator[tuple[str, Event | None, str]]:
        for key, warning in list(self._warnings.items()):
            event = self._events.about(warning.first)
            is_confirmed = event is not None and incident_id(event.first) in self._open
            if is_confirmed or is_last or self._now - warning.tick > WARNING_TICKS:
                del self._warnings[key]
                if not is_confirmed:
                    self._distrusted.store(key, self._now + DISTRUST_TICKS)
                yield incident_id(warning.first), event, UNFOUNDED

    def _resolve(self, name: str, whole: Event | None, reason: str) -> Iterator[Incident]:
        while whole and (larger := self._events.whole_of(whole)):
            whole = larger
        survivor = incident_id(whole.first) if whole else ""
        if name not in self._open or name == survivor:
            return
        incident = self._open[name].incident
        if survivor in self._open or (survivor in self._ended and self._ended[survivor].is_final):
            yield self._end(replace(incident, status="merged", merged_into=survivor))
        else:
            yield self._end(_withdrawn(incident, reason))

    def _tell(self, incident: Incident) -> Incident:
        incident = replace(incident, revision=self._next_revision(incident.id), status="open")
        self._open[incident.id] = _Told(incident, self._now)
        return incident

    def _end(self, incident: Incident) -> Incident:
        incident = replace(incident, revision=self._next_revision(incident.id))
        self._open.pop(incident.id, None)
        self._ended.store(incident.id, _Ended(incident.revision, incident.is_final))
        return incident

    def _next_revision(self, name: str) -> int:
        last = self._open[name].incident if name in self._open else self._ended.get(name)
        return last.revision + 1 if last else 1


def _withdrawn(incident: Incident, reason: str) -> Incident:
    return replace(
        incident,
        status="closed",
        severity=Severity.INFO,
        belief=0.0,
        ignorance=1.0,
        summary=f"Withdrawn, as {reason}: {incident.summary}",
        details=incident.details | {"withdrawn": reason},
    )
