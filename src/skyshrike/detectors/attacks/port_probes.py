"""Port scans."""

import polars as pl

from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import flow_details, involving
from skyshrike.incident import Severity
from skyshrike.views.flows.contacts import PROBE
from skyshrike.views.hosts.scopes import FAILED_SHARE, detection_scope
from skyshrike.views.schema import Column
from skyshrike.words import counted


class PortProbes(Detector):
    """One source asks many ports of one host whether anything is there.

    Misses a scan slower than about four ports a minute, or one shared among many sources.
    """

    name = "port-probes"
    kind = "port-scan"
    inputs = (
        Column("ports", "", "Distinct ports probed in four minutes", pl.col("ports_window")),
        Column("failed_share", "", "Share of the pair's new flows not taken up", FAILED_SHARE),
    )
    view = detection_scope(("source", "target"), PROBE, 240, 4, inputs, "ports_total")

    def describe(self, row: Row) -> Account:
        ports = row["ports_total"]
        return Account(
            subject=row["source"],
            source=row["source"],
            target=row["target"],
            severity=Severity.MEDIUM,
            summary=f"Port scan: {counted(ports, 'port')} probed",
            reason=f"{counted(ports, 'port')} of {row['target']} probed with no data exchanged; "
            f"{row['failed_share']:.0%} refused or unanswered",
            filter=involving(row["source"], row["target"]),
            details={"ports": ports, **flow_details(row)},
            size=ports,
            may_be_decoy=True,
        )
