"""The findings of one kind about one subject, boiled down."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

from skyshrike.detectors.base import Finding, Track
from skyshrike.fusion.joining import JOINED_DETAILS
from skyshrike.fusion.trail import Trail, as_records
from skyshrike.incident import MOST_PARTIES
from skyshrike.site.geofence import Geofence


class Event:
    """Keeps each detector's strongest finding, and what all of them said of the parties."""

    def __init__(self, first: Finding, is_ignored: bool) -> None:
        self.first = first
        self.is_ignored = is_ignored
        self.start_ns, self.end_ns, self.tick = first.start_ns, first.start_ns, first.tick
        self.keys: list[Hashable] = []  # under which it is open
        self.lists: dict[str, dict[Any, None]] = {}  # ordered sets
        self.trail = Trail()
        self.entered_geofence = False
        self.absorbed_by: Event | None = None
        self._strongest: dict[str, Finding] = {}
        self._support: dict[str, float] = {}

    @property
    def findings(self) -> list[Finding]:
        """One for each detector that has found enough, the most telling first."""
        enough = [one for name, one in self._strongest.items() if self._support[name] >= 1]
        return sorted(enough, key=lambda one: -one.reliability * one.evidence.belief)

    @property
    def is_proven(self) -> bool:
        return max(self._support.values()) >= 1

    def listed(self, name: str) -> list[Any]:
        return list(self.lists.get(name, ()))

    def add(self, finding: Finding) -> None:
        account, details = finding.account, finding.account.details
        self._span(finding.start_ns, finding.end_ns, finding.tick)
        self._weigh(finding, account.support)
        for name, values in (
            ("suspects", account.may_be_decoy and [account.source]),
            ("victims" if account.is_total else "targets", account.target and [account.target]),
            ("victims", account.victims),
            ("macs", "mac" in details and [details["mac"]]),
            ("serials", "serial" in details and [details["serial"]]),
            *((name, details[name]) for name in JOINED_DETAILS if name in details),
        ):
            if values:
                self._list(name, values)
        if len(account.track):
            self.trail.extend(account.track)

    def check_against(self, fence: Geofence | None, track: Track) -> None:
        if fence and len(track) and not self.entered_geofence:
            places = as_records(track)[["latitude", "longitude"]].tolist()
            self.entered_geofence = any(fence.holds(*place) for place in places)

    def absorb(self, other: Self) -> None:
        """Take in an event that has turned out to be about the same drone."""
        self._span(other.start_ns, other.end_ns, other.tick)
        for name, finding in other._strongest.items():
            self._weigh(finding, other._support[name])
        for name, values in other.lists.items():
            self._list(name, values)
        self.trail.absorb(other.trail)
        self.entered_geofence |= other.entered_geofence

    def _span(self, start_ns: int, end_ns: int, tick: int) -> None:
        if end_ns < start_ns:  # the capture's clock stepped back
            start_ns, end_ns = end_ns, start_ns
        self.start_ns, self.end_ns = min(self.start_ns, start_ns), max(self.end_ns, end_ns)
        self.tick = max(self.tick, tick)

    def _weigh(self, finding: Finding, support: float) -> None:
        name = finding.evidence.detector
        self._support[name] = self._support.get(name, 0) + support
        self._strongest[name] = max(self._strongest.get(name, finding), finding, key=_strength)

    def _list(self, name: str, values: Iterable[Any]) -> None:
        for value in filter(None, values):
            if len(listed := self.lists.setdefault(name, {})) < MOST_PARTIES:
                listed[value] = None


def _strength(finding: Finding) -> tuple[int, float, float]:
    return finding.account.severity.rank, finding.account.size, finding.evidence.belief
