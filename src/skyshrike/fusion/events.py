"""Gathering findings into events, so that one event is one incident."""

from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from math import isclose

from skyshrike.capture.frames import NS_PER_S
from skyshrike.detectors.base import Finding
from skyshrike.kernels.bounded import Memory
from skyshrike.site import Site

LONGEST_PAUSE_NS = 180 * NS_PER_S  # within one event
PATIENCE_TICKS = 420  # that pause, and the longest that a window then takes to report
MOST_OPEN = 10_000  # beyond this the stalest closes early
MOST_PARTIES = 64  # sources, or targets, that an event lists
DECOY_TOLERANCE = 0.1  # of its size: the true source adds host discovery, and packets get lost
SLACK_NS = 5 * NS_PER_S  # by which a side effect may outlast its cause


class Event:
    """The findings of one kind about one subject, boiled down to each detector's strongest."""

    def __init__(self, first: Finding, is_ignored: bool) -> None:
        self.first = first
        self.is_ignored = is_ignored
        self.start_ns, self.end_ns, self.tick = first.start_ns, first.end_ns, first.tick
        self.decoys: dict[str, None] = {}  # with the true source among them
        self.targets: dict[str, None] = {}
        self._strongest: dict[str, Finding] = {}
        self._support: dict[str, float] = {}

    @property
    def findings(self) -> list[Finding]:
        """One for each detector that has found enough, the most telling first."""
        enough = [one for name, one in self._strongest.items() if self._support[name] >= 1]
        return sorted(enough, key=lambda one: -one.reliability * one.evidence.belief)

    def add(self, finding: Finding) -> None:
        self.start_ns = min(self.start_ns, finding.start_ns)
        self.end_ns = max(self.end_ns, finding.end_ns)
        self.tick = finding.tick
        account = finding.account
        if account.may_be_decoy and account.source and len(self.decoys) < MOST_PARTIES:
            self.decoys[account.source] = None
        if account.target and len(self.targets) < MOST_PARTIES:
            self.targets[account.target] = None
        name = finding.evidence.detector
        self._support[name] = self._support.get(name, 0) + account.support
        self._strongest[name] = max(self._strongest.get(name, finding), finding, key=_strength)


class Events:
    """The open events. They close in an order that depends on the findings alone."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._open: OrderedDict[Hashable, Event] = OrderedDict()  # the stalest first
        self._early: list[Finding] = []
        self._latest: Memory[Hashable, tuple[Finding, Hashable]] = Memory(MOST_OPEN)  # by target
        self._leaders: Memory[Hashable, Hashable] = Memory(MOST_OPEN)  # the event of each decoy

    def advance(self, findings: Iterable[Finding], now: int, is_last: bool) -> Iterator[Event]:
        """Take in findings up to the tick `now`, and yield the events that are over."""
        over = self._advance(findings, now, is_last)
        return (event for event in over if not self._is_side_effect(event))

    def _advance(self, findings: Iterable[Finding], now: int, is_last: bool) -> Iterator[Event]:
        waiting = sorted([*self._early, *findings], key=_order)
        self._early = [] if is_last else [one for one in waiting if one.tick >= now]
        for finding in waiting[: len(waiting) - len(self._early)]:
            yield from self._expire(finding.tick)
            yield from self._add(finding)
        yield from self._expire(now)
        if is_last:
            yield from sorted(self._open.values(), key=lambda event: event.start_ns)

    def _add(self, finding: Finding) -> Iterator[Event]:
        account = finding.account
        sources = account.source, account.details.get("mac")
        is_ignored = self._site.ignores(finding.kind, sources, account.target)
        key: Hashable = finding.kind, account.subject, is_ignored
        if account.may_be_decoy and not is_ignored:
            key = self._shared_key(finding, key)
        event = self._open.pop(key, None)
        if event and finding.start_ns - event.end_ns > LONGEST_PAUSE_NS:
            yield event
            event = None
        self._open[key] = event = event or Event(finding, is_ignored)
        event.add(finding)

    def _shared_key(self, finding: Finding, key: Hashable) -> Hashable:
        """That of the open event whose source this one moves in step with, or else its own."""
        place = finding.kind, finding.account.target
        if self._leaders.get(key) in self._open:
            key = self._leaders[key]
        elif key not in self._open and place in self._latest:
            other, other_key = self._latest[place]
            if _are_in_step(finding, other):
                key = self._leaders.store(key, other_key)
        self._latest.store(place, (finding, key))
        return key

    def _is_side_effect(self, event: Event) -> bool:
        """A cause has longer windows than its side effect, so it is still open."""
        findings = event.findings
        if not findings or not all(one.account.side_effect_of for one in findings):
            return False
        account = findings[0].account
        parties = account.source, account.target
        causes = (self._open.get((kind, parties, False)) for kind in account.side_effect_of)
        return any(
            cause.start_ns - SLACK_NS <= event.start_ns and event.end_ns <= cause.end_ns + SLACK_NS
            for cause in causes
            if cause
        )

    def _expire(self, now: int) -> Iterator[Event]:
        while self._open:
            stalest = next(iter(self._open.values()))
            if now - stalest.tick <= PATIENCE_TICKS and len(self._open) <= MOST_OPEN:
                return
            yield self._open.popitem(last=False)[1]


def _are_in_step(one: Finding, other: Finding) -> bool:
    overlap = one.start_ns <= other.end_ns and other.start_ns <= one.end_ns
    return overlap and isclose(one.account.size, other.account.size, rel_tol=DECOY_TOLERANCE)


def _order(finding: Finding) -> tuple[int, int, str, str, str]:
    source, target = finding.account.source or "", finding.account.target or ""
    return finding.tick, finding.start_ns, finding.evidence.detector, source, target


def _strength(finding: Finding) -> tuple[int, float, float]:
    return finding.account.severity.rank, finding.account.size, finding.evidence.belief
