"""The vehicle that MAVLink telemetry describes."""

from collections.abc import Hashable, Iterator
from typing import Any

import polars as pl

from skyshrike.detectors.base import Account, Finding, Fix, Row
from skyshrike.detectors.drones.makers import maker_of
from skyshrike.detectors.mavlink.base import MavlinkDetector, sender_filter, sender_name
from skyshrike.incident import Severity
from skyshrike.views.schema import Column
from skyshrike.words import counted

ENOUGH_SECONDS = 3  # in a capture, where link-protocol wants as many packets
RUN_TICKS = 60  # well within the pause that ends an event
PAUSE_US = 10_000_000  # so that a step of the capture's clock ends a run

# Seconds that are alike in these differ only in their time, position and number of messages.
_ALIKE = "input", "session", "source", "target", "source_mac", "system", "component", "located"
_FIX = "fix_time", "latitude", "longitude", "altitude_m"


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

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        """A long flight has too many seconds to describe each."""
        return super().findings(_run_ends(rows.with_columns(belief=self.rules.beliefs(rows)[:, 1])))

    def describe(self, row: Row) -> Account:
        details: dict[str, Any] = {name: row[name] for name in ("system", "component")}
        track: tuple[Fix, ...] = ()
        if row["located"]:
            details |= {name: row[name] for name in _FIX[1:]}
            track = tuple(map(Fix, *(row[f"all_{name}"] for name in _FIX)))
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
            support=1 if row["logged"] else row["seconds"] / ENOUGH_SECONDS,
        )


def _run_ends(rows: pl.DataFrame) -> pl.DataFrame:
    """The first and last of each run of like seconds. The last has the fixes of those between."""
    keys = [*_ALIKE, "belief"]
    rows = rows.sort(keys, maintain_order=True)
    is_first = pl.any_horizontal(
        *(pl.col(key).ne_missing(pl.col(key).shift()) for key in keys),
        pl.col("tick") // RUN_TICKS != pl.col("tick").shift() // RUN_TICKS,
        ~(pl.col("start") - pl.col("end").shift()).dt.total_microseconds().is_between(1, PAUSE_US),
    ).fill_null(True)
    part = (is_first | is_first.shift()).cum_sum().alias("part")
    return rows.group_by(part, maintain_order=True).agg(
        pl.all().last(), pl.col(_FIX).name.prefix("all_"), seconds=pl.len()
    )


def _subjects(row: Row) -> tuple[Hashable, ...]:
    if row["logged"]:
        return (("session", row["session"], row["system"]),)
    return (row["source"], row["source_mac"]) if maker_of(row["source_mac"]) else (row["source"],)
