"""One incident at the station: the reports of every sensor that heard it, and its verdict."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from skyshrike.fusion.joining import PARTY_LISTS
from skyshrike.incident import Incident, Severity
from skyshrike.station.fusing import fused, joint_severity
from skyshrike.station.report import Report, Verdict
from skyshrike.station.schema import from_ms
from skyshrike.times import as_text

PARTY_DETAILS = "mac", "serial", "operator_id", "ssid"


@dataclass
class Case:
    reports: list[Report]  # the senior first
    learned: float | None = None  # in the queue: FLBS's belief that an analyst would confirm it

    @property
    def id(self) -> str:
        return self.reports[0].handle

    @cached_property
    def standing(self) -> list[Report]:
        """Without those that their sensors have taken back, unless there is nothing else."""
        return [one for one in self.reports if not one.voidness] or self.reports[:1]

    @cached_property
    def incident(self) -> Incident:
        senior = self.reports[0]
        return replace(
            fused([one.record for one in self.standing]),
            id=senior.handle,
            sensor=senior.sensor,
            revision=sum(one.record.revision for one in self.reports),
            status=self.status,
            severity=self.severity,
        )

    @property
    def status(self) -> str:
        if self.standing[0].record.status == "merged":  # and the survivor has yet to arrive
            return "merged"
        return "open" if any(one.is_open for one in self.standing) else "closed"

    @cached_property
    def severity(self) -> Severity:
        return joint_severity([one.record for one in self.standing])

    @property
    def is_abandoned(self) -> bool:
        """Whether it is closed only because its sensors fell silent."""
        return all(one.is_abandoned for one in self.standing)

    @property
    def sensors(self) -> list[str]:
        return sorted({one.sensor for one in self.reports})

    @property
    def parties(self) -> set[str]:
        return {name for one in self.reports for name in _parties(one.record) if name}

    @property
    def verdict(self) -> Verdict:
        return Verdict((self._last_judged and self._last_judged.verdict) or Verdict.UNJUDGED)

    @property
    def judged_by(self) -> str | None:
        return self._last_judged.judged_by if self._last_judged else None

    @property
    def judged_at(self) -> datetime | None:
        time_ms = self._last_judged.judged_at if self._last_judged else None
        return None if time_ms is None else from_ms(time_ms)

    @cached_property
    def _last_judged(self) -> Report | None:
        """A verdict on a side effect is none on the attack that it turned out to be part of."""
        alike = (one for one in self.reports if one.record.kind == self.reports[0].record.kind)
        judged = (one for one in alike if one.has_verdict_for(self.severity))
        return max(judged, key=lambda one: one.judged_at or 0, default=None)

    def to_dict(self) -> dict[str, Any]:
        return self.incident.to_dict() | {
            "sensors": self.sensors,
            "abandoned": self.is_abandoned,
            "verdict": self.verdict.value,
            "judged_by": self.judged_by,
            "judged_at": self.judged_at and as_text(self.judged_at),
            "learned": self.learned,
        }


def cases_of(reports: Iterable[Report]) -> dict[str, Case]:
    """By id."""
    cases: dict[str, Case] = {}
    for report in sorted(reports, key=lambda one: one.seniority):
        cases.setdefault(report.incident, Case([])).reports.append(report)
    return cases


def _parties(record: Incident) -> Iterator[str | None]:
    yield from (record.source, record.target)
    yield from map(record.details.get, PARTY_DETAILS)
    for name in PARTY_LISTS:
        yield from record.details.get(name, ())
