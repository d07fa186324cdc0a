"""Networks that are named as a drone names its own."""

from collections.abc import Iterator

import polars as pl

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Finding, Row
from skyshrike.detectors.identity.names import name_of
from skyshrike.detectors.identity.sender import announced_by, known_details
from skyshrike.incident import Severity
from skyshrike.views.schema import Column

_ADDED = {"make": pl.String, "product": pl.String, "prefix_agrees": pl.Int64}


class NetworkName(Detector):
    """An access point has a name from names.csv.

    Misses a network that was renamed or hidden, and believes one that only borrows the name.
    """

    name = "network-name"
    kind = "drone"
    view = "broadcasts"
    reliability = 0.6
    needs = (Kind.STATION,)
    inputs = (Column("prefix_agrees", "", "1 if its address has a prefix that goes with the name"),)

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        rows = rows.drop_nulls("ssid")
        added = [
            (name.make or None, name.product, int(name.agrees_with(mac)))
            if (name := name_of(ssid, mac))
            else (None, None, None)
            for ssid, mac in rows.select("ssid", "transmitter").iter_rows()
        ]
        rows = rows.hstack(pl.DataFrame(added, _ADDED, orient="row")).drop_nulls("product")
        return super().findings(rows) if len(rows) else iter(())

    def describe(self, row: Row) -> Account:
        mac, product = row["transmitter"], f"{row['make'] or 'camera drone'} {row['product']}"
        basis = "name and prefix" if row["prefix_agrees"] else "name alone"
        caveat = "" if row["claims"] else "; weak evidence, as no telemetry was heard"
        return Account(
            subject=mac,
            source=mac,
            target=None,
            severity=Severity.LOW,
            summary=f"Possible drone: {product}, by its network's {basis}",
            reason=f'network "{row["ssid"]}" of {mac} matches {product} by {basis}{caveat}',
            filter=announced_by(mac),
            details=known_details(row, "make"),
            size=row["end"] * (2 if row["claims"] else 1),
            side_effect_of=() if row["prefix_agrees"] else ("beacon-flood",),
        )
