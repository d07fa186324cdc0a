"""From an event to its incident."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from skyshrike.detectors.base import Finding
from skyshrike.detectors.wording import involving
from skyshrike.fusion.events import Event
from skyshrike.incident import Incident, Severity
from skyshrike.methods.ebrb.reasoning import fuse
from skyshrike.site import Site
from skyshrike.times import from_nanoseconds

ID_DIGITS = 12


def conclude(event: Event, site: Site, input_names: Sequence[str]) -> Incident:
    findings = event.findings
    lead = findings[0].account
    belief, ignorance = fuse(
        [finding.evidence.belief for finding in findings],
        [finding.reliability for finding in findings],
    )
    details: dict[str, Any] = {}
    for finding in reversed(findings):
        details |= finding.account.details
    if len(event.targets) > 1:
        details["targets"] = list(event.targets)
    if len(event.decoys) > 1:  # nothing tells which is the true one, so none is accused
        details["suspects"] = list(event.decoys)
        lead = replace(lead, source=None, filter=involving(lead.target))

    severity, summary = _severity(findings), lead.summary
    if event.first.kind == "drone" and (own := site.own_drone(lead.source, details.get("mac"))):
        severity, summary = Severity.INFO, f"{summary} (ours{f': {own.name}' if own.name else ''})"
    return Incident(
        id=_identity(event.first),
        sensor=site.sensor,
        kind=event.first.kind,
        severity=severity,
        start=from_nanoseconds(event.start_ns),
        end=from_nanoseconds(event.end_ns),
        source=lead.source,
        target=lead.target or next(iter(event.targets), None),
        belief=round(belief, 3),
        ignorance=round(ignorance, 3),
        summary=summary,
        evidence=[finding.evidence for finding in findings],
        details=details,
        filter=lead.filter,
        input=input_names[event.first.input],
    )


def _severity(findings: list[Finding]) -> Severity:
    """The worst of them; a second detector raises `medium` to `high`."""
    worst = max((finding.account.severity for finding in findings), key=lambda one: one.rank)
    return Severity.HIGH if worst == Severity.MEDIUM and len(findings) > 1 else worst


def _identity(first: Finding) -> str:
    text = f"{first.kind} {first.account.source} {first.account.target} {first.start_ns}"
    return hashlib.sha256(text.encode()).hexdigest()[:ID_DIGITS]
