"""Gathering findings into events, so that one event is one incident."""

from collections import Counter, OrderedDict
from collections.abc import Hashable, Iterable, Iterator
from math import isclose

from skyshrike.detectors.base import Finding
from skyshrike.fusion.event import Event
from skyshrike.fusion.exempt import Exempt
from skyshrike.fusion.fleet import Fleet
from skyshrike.incident import LONGEST_PAUSE_NS
from skyshrike.kernels.bounded import Memory
from skyshrike.site import Site
from skyshrike.times import NS_PER_S

PATIENCE_TICKS = 420  # the longest pause, and the longest that a window then takes to report
MOST_OPEN = 10_000  # beyond this one closes early: the oldest unproven, or else the stalest
MOST_KEYS = 256  # of one event; a forger has no end of serials
DECOY_TOLERANCE = 0.1  # of its size: the true source adds host discovery, and packets get lost
SLACK_NS = 5 * NS_PER_S  # by which a side effect may outlast its cause


class Events:
    """The open events. They close in an order that depends on the findings alone."""

    def __init__(self, site: Site, evictions: Counter[str]) -> None:
        self._site, self._evictions = site, evictions
        self.fleet = Fleet(site, evictions)
        self._exempt = Exempt()
        self._by_age: OrderedDict[Event, None] = OrderedDict()  # the stalest first
        self._unproven: OrderedDict[Event, None] = OrderedDict()
        self._open: dict[Hashable, Event] = {}  # a drone's is under several keys
        self._behind: Memory[Hashable, Hashable] = Memory(MOST_OPEN)  # a MAC address's IP drone
        self._early: list[Finding] = []
        self._latest: Memory[Hashable, tuple[Finding, Hashable]] = Memory(MOST_OPEN)  # by target
        self._leaders: Memory[Hashable, Hashable] = Memory(MOST_OPEN)  # the event of each decoy
        self._general: dict[str, Event] = {}  # of each kind, the latest without a subject

    def __iter__(self) -> Iterator[Event]:
        return iter(self._by_age)

    def advance(self, findings: Iterable[Finding], now: int, is_last: bool) -> Iterator[Event]:
        """Take in findings up to the tick `now`, and yield the events that are over or absorbed."""
        waiting = sorted([*self._early, *findings], key=_order)
        self._early = [] if is_last else [one for one in waiting if one.tick >= now]
        tick = None
        for finding in waiting[: len(waiting) - len(self._early)]:
            if finding.tick != tick or len(self._by_age) > MOST_OPEN:
                yield from self._expire(tick := finding.tick)
            yield from self._add(finding)
        yield from self._expire(now)
        if is_last:
            yield from sorted(self._by_age, key=lambda event: event.start_ns)

    def about(self, finding: Finding) -> Event | None:
        """The open event that the finding would join, short of decoys."""
        key = finding.kind, finding.account.subject, self.ignores(finding)
        event = self._open.get(key)
        return event if event and not _has_lapsed(event, finding) else None

    def ignores(self, finding: Finding) -> bool:
        if not self._site.exemptions:
            return False
        account = finding.account
        sources = account.source, account.details.get("mac")
        return self._site.ignores(finding.kind, sources, account.target)

    def is_exempt(self, event: Event) -> bool:
        return self._exempt.covers(event)

    def whole_of(self, event: Event) -> Event | None:
        """The event that this one is only a part or a side effect of."""
        return event.absorbed_by or self._cause_of(event)

    def _add(self, finding: Finding) -> Iterator[Event]:
        account, is_ignored = finding.account, self.ignores(finding)
        keys = self._keys(finding, is_ignored)
        known = []
        for event in dict.fromkeys(filter(None, map(self._open.get, keys))):
            if _has_lapsed(event, finding):
                yield self._close(event)
            else:
                known.append(event)

        if len(known) > 1:
            known.sort(key=lambda one: _order(one.first))
        event, *others = known or [Event(finding, is_ignored)]
        for other in others:
            event.absorb(self._close(other))
            other.absorbed_by = event
            keys += other.keys
            yield other
        for key in keys:
            if key not in self._open and len(event.keys) < MOST_KEYS:
                self._open[key] = event
                event.keys.append(key)
        self._by_age[event] = None
        self._by_age.move_to_end(event)
        event.add(finding)
        if event.is_proven:
            self._unproven.pop(event, None)
        else:
            self._unproven[event] = None
        if is_ignored:
            self._exempt.note(finding, event)
        if account.subject is None:
            self._general[finding.kind] = event
        if finding.kind == "drone" and event.is_proven:
            self.fleet.note(event)
        event.check_against(self._site.geofence, account.track)

    def _keys(self, finding: Finding, is_ignored: bool) -> list[Hashable]:
        account = finding.account
        keys: list[Hashable] = [
            (finding.kind, subject, is_ignored) for subject in (account.subject, *account.aliases)
        ]
        if account.may_be_decoy and not is_ignored:
            return [self._shared_key(finding, keys[0])]
        keys += [self._behind[key] for key in keys if self._behind.get(key) in self._open]
        # A link's MAC address may be a bridge's, so it joins only a drone that has announced it.
        station = finding.kind, account.details.get("mac"), is_ignored
        if station[1] and station not in keys:
            self._behind.store(station, keys[0])
            keys += [station] if station in self._open else []
        return keys

    def _close(self, event: Event) -> Event:
        del self._by_age[event]
        self._unproven.pop(event, None)
        for key in event.keys:
            del self._open[key]
        return event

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

    def _cause_of(self, event: Event) -> Event | None:
        """A cause between the same parties has longer windows, so it is still open."""
        findings = event.findings
        if not findings or not all(one.account.side_effect_of for one in findings):
            return None
        account = findings[0].account
        parties = account.cause_subject or (account.source, account.target)
        causes = (
            self._open.get((kind, parties, False)) or self._general.get(kind)
            for kind in account.side_effect_of
        )
        return next((cause for cause in causes if cause and _spans(cause, event)), None)

    def _expire(self, now: int) -> Iterator[Event]:
        while self._by_age:
            stalest = next(iter(self._by_age))
            if now - stalest.tick <= PATIENCE_TICKS:
                if len(self._by_age) <= MOST_OPEN:
                    return
                self._evictions["open incidents"] += 1
                stalest = next(iter(self._unproven), stalest)
            yield self._close(stalest)


def _has_lapsed(event: Event, finding: Finding) -> bool:
    return finding.start_ns - event.end_ns > LONGEST_PAUSE_NS


def _spans(cause: Event, effect: Event) -> bool:
    return cause.start_ns - SLACK_NS <= effect.start_ns and effect.end_ns <= cause.end_ns + SLACK_NS


def _are_in_step(one: Finding, other: Finding) -> bool:
    overlap = one.start_ns <= other.end_ns and other.start_ns <= one.end_ns
    return overlap and isclose(one.account.size, other.account.size, rel_tol=DECOY_TOLERANCE)


def _order(finding: Finding) -> tuple[int, int, str, str, str, int]:
    source, target = finding.account.source or "", finding.account.target or ""
    return finding.tick, finding.start_ns, finding.evidence.detector, source, target, finding.input
