"""Floods of complete TCP connections, such as HTTP request floods."""

import polars as pl

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import flow_details, involving, service, to_service
from skyshrike.incident import Severity
from skyshrike.views.flows.contacts import SESSION
from skyshrike.views.hosts.scopes import HAS_LEADER, both, detection_scope, rate
from skyshrike.views.schema import Column
from skyshrike.words import counted

WINDOW_S = 10


class ConnectionFlood(Detector):
    """A few sources open connections to one service as fast as they can.

    Misses requests that share a connection, and a crowd of sources, which looks like popularity.
    """

    name = "connection-flood"
    kind = "flood"
    inputs = (
        Column("connections", "", "Completed handshakes in ten seconds", both("events")),
        Column("connections_per_s", "1/s", "Their rate", rate(both("events"), WINDOW_S)),
        Column("sources", "", "Distinct clients", pl.col("peers_window")),
    )
    view = detection_scope(("target", "port"), SESSION, WINDOW_S, 200, (*inputs, HAS_LEADER))

    def describe(self, row: Row) -> Account:
        source = row["source"] if row["has_leader"] else None
        per_s, port = row["connections_per_s"], (row["protocol"], row["target_port"])
        return Account(
            subject=row["target"],
            source=source,
            target=row["target"],
            severity=Severity.MEDIUM,
            summary=f"Flood: {per_s:,.0f} connections/s to {service(*port)}",
            reason=f"at its peak, {counted(row['connections'], 'connection')} "
            f"opened at {per_s:,.0f}/s by {counted(row['sources'], 'source')}",
            filter=f"{involving(row['target'], source)} && {to_service(*port)}",
            details={"connections_per_s": round(per_s), **flow_details(row)},
            size=row["connections"],
            side_effect_of=("slow-dos", "brute-force"),
        )
