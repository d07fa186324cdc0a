"""The timeline, as shares of the page's width, so that its text stays legible on a phone."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from skyshrike.incident import Incident, Severity
from skyshrike.sinks.report.clock import ticks
from skyshrike.sinks.report.rates import rates
from skyshrike.views.traffic import History

MOST_LANES = 12  # with more incidents, each kind gets one


class Span(NamedTuple):
    """In per cent."""

    left: float
    width: float


class Lane(NamedTuple):
    kind: str
    number: int | None  # of its incident, if it has only one
    incidents: int
    marks: list[tuple[Span, Severity]]  # the worst last, and so on top


class Timeline(NamedTuple):
    ticks: list[tuple[float, str]]
    traffic: list[tuple[Span, float]]  # each step's height, in per cent of the peak
    peak_packets: int
    step: timedelta
    lanes: list[Lane]


def timeline(
    incidents: Sequence[Incident], everything: History, start: datetime, end: datetime
) -> Timeline:
    """`incidents` are in the order of their numbers."""
    start = min([start, *(incident.start for incident in incidents)])
    end = max([end, *(incident.end for incident in incidents)])
    edges_s, heard, _ = drawn = rates(everything, start, end)
    start_s, length_s = edges_s[0], edges_s[-1] - edges_s[0]

    def span(from_s: float, to_s: float, digits: int) -> Span:
        left, right = (round(100 * (at - start_s) / length_s, digits) for at in (from_s, to_s))
        return Span(left, round(right - left, digits))

    members = defaultdict(list)
    for number, incident in enumerate(incidents, start=1):
        members[incident.kind, number if len(incidents) <= MOST_LANES else None].append(incident)
    lanes = []
    for (kind, lane_number), lane in sorted(members.items(), key=lambda one: _earliest(one[1])):
        # Rounding leaves few distinct marks of thousands of incidents.
        marks = {
            span(one.start.timestamp(), one.end.timestamp(), 1): one.severity for one in lane[::-1]
        }
        lanes.append(Lane(kind, lane_number, len(lane), list(marks.items())))

    return Timeline(
        [(span(at, at, 2).left, label) for at, label in ticks(start_s, edges_s[-1]).items()],
        [
            (span(from_s, to_s, 2), round(100 * rate / heard.max()))
            for from_s, to_s, rate in zip(edges_s, edges_s[1:], heard, strict=False)
            if rate
        ],
        round(heard.max() * drawn.step.total_seconds()),
        drawn.step,
        lanes,
    )


def _earliest(incidents: list[Incident]) -> datetime:
    return min(incident.start for incident in incidents)
