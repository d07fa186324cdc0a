"""The vehicle that MAVLink telemetry describes."""

from collections.abc import Hashable
from typing import Any

from skyshrike.detectors.base import Account, Fix, Row
from skyshrike.detectors.drones.makers import maker_of
from skyshrike.detectors.mavlink.base import MavlinkDetector, sender_filter, sender_name
from skyshrike.incident import Severity
from skyshrike.views.schema import Column
from skyshrike.words import counted

ENOUGH_SECONDS = 3  # in a capture, where link-protocol wants as many packets


class MavlinkVehicle(MavlinkDetector):
    """An autopilot reports: a flight log's own vehicle, or the track of a captured link's.

    Believes the positions that it is told, and cannot tell a simulator from an aircraft.
    """

    name = "mavlink-vehicle"
    kind = "drone"
    view = "vehicles"
    reliability = 0.7  # it reads the packets that link-protocol does, whose summary says more
    inputs = (
        Column("logged", "", "1 in a flight log"),
        Column("located", "", "1 if it gave a position in this second"),
        Column("reports", "1/s", "Its messages in this second"),
    )

    def describe(self, row: Row) -> Account:
        details: dict[str, Any] = {name: row[name] for name in ("system", "component")}
        track: tuple[Fix, ...] = ()
        if row["located"]:
            position = {name: row[name] for name in ("latitude", "longitude", "altitude_m")}
            details, track = details | position, (Fix(row["fix_time"], **position),)
        subject, *aliases = _subjects(row)
        return Account(
            subject=subject,
            aliases=tuple(aliases),
            source=row["source"],
            target=None,
            severity=Severity.INFO,
            summary=f"{'Flight log' if row['logged'] else 'Telemetry'} of {sender_name(row)}",
            reason=f"its autopilot sent {counted(row['reports'], 'message')} in a second"
            + (f", last from {row['latitude']}, {row['longitude']}" if track else ""),
            filter=sender_filter(row),
            details=details | {"protocol": "MAVLink"},
            track=track,
            size=row["fix_time"] or 0,  # so that the latest position is kept
            support=1 if row["logged"] else 1 / ENOUGH_SECONDS,
        )


def _subjects(row: Row) -> tuple[Hashable, ...]:
    if row["logged"]:
        return (("session", row["session"], row["system"]),)
    return (row["source"], row["source_mac"]) if maker_of(row["source_mac"]) else (row["source"],)
