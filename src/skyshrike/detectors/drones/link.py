"""What the drone detectors share: the view that they read, and how they name a link."""

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.drones.makers import maker_of
from skyshrike.detectors.wording import involving
from skyshrike.incident import Severity
from skyshrike.views.links.columns import MEASURES

_TEXT = "start", "end", "source", "target", "source_mac", "target_mac", "protocol"


class LinkDetector(Detector):
    kind = "drone"
    view = "links"
    inputs = tuple(column for column in MEASURES if column.name not in _TEXT)

    def account(self, row: Row, severity: Severity, summary: str, reason: str) -> Account:
        # Any other MAC address may be a router's, with several drones behind it.
        mac, maker = row["source_mac"], maker_of(row["source_mac"])
        return Account(
            subject=mac if maker else row["source"],
            source=row["source"],
            target=row["target"],
            severity=severity,
            summary=summary,
            reason=reason,
            filter=involving(row["source"], row["target"]),
            details={"mac": mac} if mac else {},
            size=row["packets_down"] + row["packets_up"],
        )
