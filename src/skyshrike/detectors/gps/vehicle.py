"""What the GPS detectors share: the vehicle is the victim."""

from typing import Any

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import involving
from skyshrike.incident import Severity


class GpsDetector(Detector):
    needs = (Kind.IP, Kind.TELEMETRY)


def account_of(row: Row, is_sent_to_it: bool = False, **told: Any) -> Account:
    """An attack by radio has no sender to name."""
    sender, vehicle = (row["source"], row["target"]) if is_sent_to_it else (None, row["source"])
    return Account(
        subject=(row["session"], row["system"]),
        source=sender,
        target=vehicle,
        victims=(vehicle,) if vehicle else (),
        severity=Severity.HIGH if row["armed"] else Severity.MEDIUM,
        filter=involving(sender, vehicle),
        details={"system": row["system"]} | told.pop("details", {}),
        **told,
    )
