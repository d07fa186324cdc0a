"""What the drone detectors share: the view that they read, and how they name a link."""

from typing import Any

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.drones.makers import maker_of
from skyshrike.detectors.wording import flow_details, involving
from skyshrike.incident import Severity
from skyshrike.views.links.columns import MEASURES

# A summary names control and video only where they are plain to see.
LEAST_BEATS = 10
LEAST_ON_BEAT = 0.5
LEAST_VIDEO_KBIT_PER_S = 100


class LinkDetector(Detector):
    kind = "drone"
    view = "links"
    inputs = MEASURES


def link_account(
    row: Row, severity: Severity, summary: str, reason: str, *, size: float, support: float
) -> Account:
    """An account that names the row's source as the drone."""
    mac = None if row["source_routed"] else row["source_mac"]
    maker = maker_of(mac)
    target = None if row["to_group"] else row["target"]
    details = {"make": maker and maker.name, "mac": mac, "protocol": row["protocol"]}
    return Account(
        # Only a maker's address is sure to be the drone's own, and not that of a bridge or relay.
        subject=mac if maker else row["source"],
        source=row["source"],
        target=target,
        severity=severity,
        summary=summary,
        reason=reason,
        filter=involving(row["source"], row["target"]),
        details={name: value for name, value in details.items() if value} | _flow(row),
        size=size,
        support=support,
    )


def link_summary(row: Row, *known: str, control_per_s: float = 0) -> str:
    if row["control_beats"] >= LEAST_BEATS and row["control_on_beat"] >= LEAST_ON_BEAT:
        control_per_s = control_per_s or row["control_per_s"]
    parts = list(known)
    if control_per_s:
        parts.append(f"control at {control_per_s:.0f}/s")
    if row["video_kbit_per_s"] >= LEAST_VIDEO_KBIT_PER_S and row["video_frames_per_s"]:
        parts.append(f"video at {bit_rate(row['video_kbit_per_s'])}")
    return f"Drone link: {', '.join(parts)}"


def bit_rate(kbit_per_s: float) -> str:
    """
    >>> bit_rate(480.2), bit_rate(2130)
    ('480 kbit/s', '2.1 Mbit/s')
    """
    return f"{kbit_per_s:.0f} kbit/s" if kbit_per_s < 1000 else f"{kbit_per_s / 1000:.1f} Mbit/s"


def _flow(row: Row) -> dict[str, Any]:
    return flow_details(row | {"protocol": row["transport"]}) if row["transport"] else {}
