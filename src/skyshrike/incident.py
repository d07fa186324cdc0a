"""What a scan reports."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

import msgspec

from skyshrike.errors import InputError
from skyshrike.times import EPOCH, NS_PER_S, as_text

KINDS = (
    *("drone", "port-scan", "host-sweep", "flood", "brute-force", "slow-dos", "arp-spoof"),
    *("dhcp-starvation", "deauth-flood", "beacon-flood", "evil-twin", "link-hijack"),
    *("remote-id-spoof", "mavlink-injection", "mavlink-replay", "gps-spoof", "gps-jamming"),
    *("anomaly", "intrusion"),
)
LONGEST_PAUSE_NS = 180 * NS_PER_S  # within one event
MOST_PARTIES = 64  # sources, targets, serials and the like that an incident lists
MOST_FIXES = 1000  # in its track
LATEST = datetime(2262, 1, 1, tzinfo=UTC)  # about where nanoseconds overflow 64 bits


class Severity(StrEnum):
    INFO = "info"
    LOW = "low"
    MEDIUM = "medium"
    HIGH = "high"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _SEVERITIES.index(self)

    def raised(self) -> "Severity":
        return _SEVERITIES[min(self.rank + 1, len(_SEVERITIES) - 1)]


_SEVERITIES = list(Severity)


class Evidence(msgspec.Struct, frozen=True):
    """One detector's verdict, the rule that weighed most in it, and the values that it read."""

    detector: str
    belief: float
    reason: str
    rule: str
    values: dict[str, float]


class Incident(msgspec.Struct, frozen=True, kw_only=True):
    """One event, however many packets it spans. The fields are described in docs/incidents.md."""

    id: str
    revision: int = 1
    status: str = "closed"
    merged_into: str | None = None
    sensor: str
    kind: str
    severity: Severity
    start: datetime
    end: datetime
    source: str | None
    target: str | None
    belief: float
    ignorance: float
    summary: str
    evidence: list[Evidence]
    details: dict[str, Any]
    filter: str
    input: str

    @property
    def stands(self) -> bool:
        """Whether it is neither merged nor withdrawn."""
        return self.status != "merged" and "withdrawn" not in self.details

    @property
    def is_final(self) -> bool:
        """Whether it is what a scan of a file reports: it stands, and is over."""
        return self.stands and self.status == "closed"

    def to_dict(self) -> dict[str, Any]:
        """The record that `--format json` prints."""
        record = msgspec.to_builtins(self)
        if self.merged_into is None:
            del record["merged_into"]
        return record | {"start": as_text(self.start), "end": as_text(self.end)}


def in_utc(time: datetime) -> datetime:
    """A time from a record that another program may have written. No zone means UTC."""
    time = time.replace(tzinfo=time.tzinfo or UTC)
    if not EPOCH <= time < LATEST:
        raise InputError(f"its times must lie between {EPOCH.year} and {LATEST.year}")
    return time.astimezone(UTC)
