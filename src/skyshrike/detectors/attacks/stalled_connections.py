"""Slow denial of service: slow headers, slow bodies and slow reads."""

import polars as pl

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import flow_details, involving, service, to_service
from skyshrike.incident import Severity
from skyshrike.views.flows.contacts import STALLED
from skyshrike.views.hosts.scopes import detection_scope
from skyshrike.views.schema import Column
from skyshrike.words import counted


class StalledConnections(Detector):
    """One client holds many connections open and lets none of them get anywhere.

    Misses an attack shared among many sources that each hold few, or of which one side is heard.
    """

    name = "stalled-connections"
    kind = "slow-dos"
    inputs = (
        Column(
            "connections", "", "Stalled for 8 s or more, in two minutes", pl.col("ports_window")
        ),
    )
    view = detection_scope(("source", "target", "port"), STALLED, 120, 8, inputs, "ports_total")

    def describe(self, row: Row) -> Account:
        parties, port = (row["source"], row["target"]), (row["protocol"], row["target_port"])
        connections = counted(row["ports_total"], "connection")
        return Account(
            subject=parties,
            source=row["source"],
            target=row["target"],
            severity=Severity.HIGH,
            summary=f"Slow denial of service: {connections} held on {service(*port)}",
            reason=f"{connections} kept open with a request unfinished or an answer unread",
            filter=f"{involving(*parties)} && {to_service(*port)}",
            details={"connections": row["ports_total"], **flow_details(row)},
            size=row["ports_total"],
        )
