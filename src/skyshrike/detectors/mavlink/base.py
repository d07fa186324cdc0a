"""What the MAVLink detectors share."""

from collections.abc import Hashable

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import involving
from skyshrike.incident import Severity
from skyshrike.views.mavlink.layouts import name_of
from skyshrike.views.mavlink.orders import Danger
from skyshrike.views.schema import Column

ORDER_INPUTS = (
    Column("is_order", "", "1 for a message that tells the autopilot what to do"),
    Column(
        "second_sender", "", "1 if another station was in charge first, or the order is `forked`"
    ),
    Column("forked", "", "1 if its named sender's own sequence numbers carry on without it"),
    Column("steers", "", "1 for sticks and set points, which come in streams"),
    Column("copy_age_s", "s", "Since the same frame was last heard; 0 if it is new"),
    Column("stale_s", "s", "How far its signature's timestamp is behind its sender's newest"),
)

_SEVERITIES = {
    Danger.ORDINARY: Severity.MEDIUM,
    Danger.DANGEROUS: Severity.HIGH,
    Danger.LETHAL: Severity.CRITICAL,
}


class MavlinkDetector(Detector):
    needs = (Kind.IP, Kind.TELEMETRY)


def sender_name(row: Row) -> str:
    """
    >>> sender_name({"system": 255, "component": 190, "source": "10.0.0.9"})
    'system 255/190 at 10.0.0.9'
    """
    name = f"system {row['system']}/{row['component']}"
    return f"{name} at {row['source']}" if row["source"] else name


def sender_filter(row: Row) -> str:
    return involving(row["source"], row["target"]) or f"mavlink_proto.sysid == {row['system']}"


def sender_subject(row: Row) -> Hashable:
    """One sender's doings at one vehicle are one event."""
    return row["place"], row["source"]


def order_account(row: Row, title: str, reason: str, severity: Severity | None = None) -> Account:
    """Its event is as severe as its worst order."""
    message = name_of(row["id"])
    details = {"system": row["system"], "component": row["component"], "message": message}
    return Account(
        subject=sender_subject(row),
        source=row["source"],
        target=row["target"],
        severity=severity or _SEVERITIES[row["danger"]],
        summary=f"{title}: {row['action'] or message} from {sender_name(row)}",
        reason=reason,
        filter=sender_filter(row),
        details=details | ({"command": row["action"]} if row["action"] else {}),
        size=row["is_order"],
    )
