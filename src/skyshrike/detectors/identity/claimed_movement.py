"""Identification that puts one aircraft where it cannot have flown."""

from collections.abc import Iterator

import polars as pl

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Finding, Row
from skyshrike.detectors.identity.sender import announced_by
from skyshrike.incident import Severity
from skyshrike.views.schema import Column
from skyshrike.words import counted


class ClaimedMovement(Detector):
    """A serial's position jumps out of reach, or alternates between two places.

    Misses a forged flight that is possible, and a copy within about 100 m of the true aircraft.
    """

    name = "claimed-movement"
    kind = "remote-id-spoof"
    view = "claimed-jumps"
    needs = (Kind.STATION, Kind.BLUETOOTH)
    inputs = (
        Column("distance_m", "m", "The length of the jump"),
        Column("jumps", "", "Jumps of this serial so far, each within a minute of the last"),
        Column("was_grounded", "", "1 if the aircraft said that it was on the ground before it"),
    )

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        return super().findings(rows.with_columns(pl.col("was_grounded").cast(int)))

    def describe(self, row: Row) -> Account:
        mac, other, serial = row["transmitter"], row["other"], row["serial"]
        aircraft, distance = serial or "an aircraft", f"{row['distance_m']:,.0f} m"
        if mac == other:
            summary = f"impossible movement of {aircraft}"
            reason = f"{mac} moves it {distance} in {row['seconds']:.1f} s"
        else:
            summary = f"{aircraft} is in two places"
            reason = f"{other} and {mac} put it {distance} apart within {row['seconds']:.1f} s"
        return Account(
            subject=mac,
            aliases=(("serial", serial),) if serial else (),
            source=mac,
            target=None if mac == other else other,
            severity=Severity.HIGH,
            summary=f"Remote ID spoofing: {summary}",
            reason=f"{reason}, which its stated speed cannot explain; "
            f"{counted(row['jumps'], 'such jump')}",
            filter=announced_by(mac, other),
            details={"jumps": row["jumps"]} | ({"serial": serial} if serial else {}),
            size=row["jumps"],
        )
