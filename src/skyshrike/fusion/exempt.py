"""Parties that the site file leaves out, under the other names that they are heard by."""

from collections.abc import Hashable

from skyshrike.detectors.base import Finding
from skyshrike.fusion.event import Event
from skyshrike.fusion.fleet import are_near
from skyshrike.kernels.bounded import Memory
from skyshrike.words import is_mac

MOST_NAMES = 10_000


class Exempt:
    def __init__(self) -> None:
        self._events: Memory[Hashable, Event] = Memory(MOST_NAMES)

    def note(self, ignored: Finding, event: Event) -> None:
        account, mac = ignored.account, ignored.account.details.get("mac")
        if ignored.kind == "drone":
            for name in filter(None, (account.subject, *account.aliases, mac)):
                self._events.store(("drone", name, False), event)
        elif ignored.kind == "link-hijack":
            self._events.store((account.subject, mac), event)

    def covers(self, event: Event) -> bool:
        """Whether it is only the announcements, or the joining, of a party that is left out."""
        if event.is_ignored:
            return False
        if event.first.kind == "drone":
            # A link is judged by its own parties: the drone may have another controller.
            is_known = any(self._knows(key, event) for key in event.keys)
            return is_known and not event.listed("targets")
        if event.first.kind != "link-hijack":
            return False
        subject, macs = event.first.account.subject, event.listed("macs")
        has_no_ip = all(is_mac(one.account.source or "") for one in event.findings)
        return has_no_ip and bool(macs) and all(self._knows((subject, one), event) for one in macs)

    def _knows(self, name: Hashable, event: Event) -> bool:
        ignored = self._events.get(name)
        return ignored is not None and are_near(ignored, event)
