"""From an event to its incident."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from skyshrike.detectors.base import Finding
from skyshrike.detectors.wording import involving
from skyshrike.fusion.event import Event
from skyshrike.fusion.fleet import Fleet
from skyshrike.fusion.witnesses import REMOTE_ID_DETECTOR, witnesses
from skyshrike.incident import Incident, Severity
from skyshrike.methods.ebrb.reasoning import fuse
from skyshrike.site import Site
from skyshrike.times import from_nanoseconds
from skyshrike.views.carriers import CARRIERS
from skyshrike.words import is_mac

ID_DIGITS = 12
LINK_DETECTORS = {"link-shape", "link-protocol", "link-sticks"}


@dataclass
class _Draft:
    source: str | None
    target: str | None
    severity: Severity
    summary: str
    filter: str
    details: dict[str, Any]


@dataclass(frozen=True)
class Judge:
    site: Site
    fleet: Fleet
    input_names: Sequence[str]
    carriers: Mapping[str, int]  # of Remote ID, each with the tick at which it was first heard

    def conclude(self, event: Event) -> Incident | None:
        """None where the findings are too few, or matter only to a drone and there is none."""
        if not (findings := event.findings):
            return None
        draft = _draft(event, findings)
        if event.first.kind == "drone":
            self._judge_drone(event, draft)
        elif not self._judge_attack(event, draft):
            return None
        belief, ignorance = fuse(
            [finding.evidence.belief for finding in findings],
            [finding.reliability for finding in findings],
        )
        return Incident(
            id=incident_id(event.first),
            sensor=self.site.sensor,
            kind=event.first.kind,
            start=from_nanoseconds(event.start_ns),
            end=from_nanoseconds(event.end_ns),
            belief=round(belief, 3),
            ignorance=round(ignorance, 3),
            evidence=[finding.evidence for finding in findings],
            input=self.input_names[event.first.input],
            **vars(draft),
        )

    def _judge_drone(self, event: Event, draft: _Draft) -> None:
        sources = [source for one in event.findings if (source := one.account.source)]
        draft.source = min(sources, key=is_mac, default=None)
        detectors = {finding.evidence.detector for finding in event.findings}
        if detectors & LINK_DETECTORS and REMOTE_ID_DETECTOR not in detectors:
            self._call_out(event, draft)
        if own := self.site.own_drone([*sources, *event.listed("macs")], event.listed("serials")):
            draft.severity = Severity.INFO
            draft.summary += f" (ours: {own.name})" if own.name else " (ours)"
        elif event.entered_geofence and draft.severity != Severity.INFO:
            draft.severity = draft.severity.raised()
            draft.summary += "; inside the geofence"
            draft.details["inside_geofence"] = True

    def _call_out(self, event: Event, draft: _Draft) -> None:
        heard = [one for one, tick in sorted(self.carriers.items()) if tick <= event.tick]
        unheard = " or ".join(one for one in CARRIERS.values() if one not in heard)
        draft.details["carriers_heard"] = heard
        if not heard:
            draft.details["remote_id"] = f"unknown, as no {unheard} announcements were captured"
            return
        caveat = f"; {unheard} was not captured, and may carry it" if unheard else ""
        draft.details["remote_id"] = f"none heard on {' or '.join(heard)}{caveat}"
        draft.summary += f"; no Remote ID on {' or '.join(heard)}"

    def _judge_attack(self, event: Event, draft: _Draft) -> bool:
        accounts = [finding.account for finding in event.findings]
        victim = self.fleet.victim_of(event)
        hits_drone = victim is not None and not victim.is_controller
        if not hits_drone and all(account.needs_drone for account in accounts):
            return False
        if draft.severity == Severity.INFO:
            return True
        if victim:
            draft.severity = draft.severity.raised()
            role = "the controller of " if victim.is_controller else ""
            draft.summary += f"; aimed at {role}drone {victim.drone}"
            draft.details["drone"] = victim.drone
        is_foreign = all(one.network and self.site.is_foreign(*one.network) for one in accounts)
        if is_foreign and not (victim and victim.is_ours):
            draft.severity = Severity.LOW
            draft.summary += "; not one of our networks"
        return True


def _draft(event: Event, findings: list[Finding]) -> _Draft:
    lead, targets = findings[0].account, event.listed("targets")
    details: dict[str, Any] = {}
    for finding in reversed(findings):
        details |= finding.account.details
    details |= {
        name: list(values)
        for name, values in event.lists.items()
        if name != "victims" and (len(values) > 1 or name in details)
    }
    if event.trail:
        details["track"] = event.trail.as_detail()
    target = lead.target or next(iter(targets), None)
    draft = _Draft(lead.source, target, _severity(findings), lead.summary, lead.filter, details)
    if "suspects" in details:  # nothing tells which is the true one, so none is accused
        draft.source, draft.filter = None, involving(lead.target)
    return draft


def _severity(findings: list[Finding]) -> Severity:
    """The worst of them; a second, independent detector raises `medium` to `high`."""
    worst = max((finding.account.severity for finding in findings), key=lambda one: one.rank)
    detectors = {one.evidence.detector for one in findings if one.account.severity != Severity.INFO}
    return Severity.HIGH if worst == Severity.MEDIUM and witnesses(detectors) > 1 else worst


def incident_id(first: Finding) -> str:
    parties = first.account.source, first.account.target
    # Flight logs have no addresses, and two may start at the same moment.
    who = f"{parties[0]} {parties[1]}" if any(parties) else first.account.subject
    return hashlib.sha256(f"{first.kind} {who} {first.start_ns}".encode()).hexdigest()[:ID_DIGITS]
