"""Floods of packets that their target does not take up: SYN, ACK, UDP, ping and reflection."""

import polars as pl

from skyshrike.decode.records import ICMP, ICMPV6, TCP
from skyshrike.detectors.base import Account, Detector, Row
from skyshrike.detectors.wording import PROTOCOLS, flow_details, involving
from skyshrike.incident import Severity
from skyshrike.views.flows.contacts import UNANSWERED
from skyshrike.views.hosts.scopes import HAS_LEADER, both, detection_scope, rate
from skyshrike.views.schema import Column, per
from skyshrike.words import counted

WINDOW_S = 4
_PACKETS = both("event_packets")
_FUTILITY = {
    TCP: "that completed no connection",
    ICMP: "that were pings",
    ICMPV6: "that were pings",
}


class PacketFlood(Detector):
    """Far more packets reach one host than it answers.

    Misses a UDP flood from one source that is no faster than a video stream.
    """

    name = "packet-flood"
    kind = "flood"
    inputs = (
        Column("packets", "", "Unanswered packets and pings in four seconds", _PACKETS),
        Column("packets_per_s", "1/s", "Their rate", rate(_PACKETS, WINDOW_S)),
        Column("packet_bytes", "B", "Their mean size", per(both("event_bytes"), _PACKETS)),
        Column(
            "attempts_per_s",
            "1/s",
            "Connection requests, pings and new flows among them",
            rate(both("attempts"), WINDOW_S),
        ),
        Column("sources", "", "Distinct senders", pl.col("peers_window")),
        Column(
            "probes_per_port",
            "",
            "Packets for each distinct port; 1,000 if most flows are too large to be probes",
            pl.when(2 * both("probes") >= both("events"))
            .then(per(_PACKETS, pl.col("ports_window")))
            .otherwise(1000.0),
        ),
        Column(
            "stream",
            "",
            "1 for UDP and other protocols that may stream one way; 0 for TCP and ICMP",
            pl.col("protocol").is_in([TCP, ICMP, ICMPV6]).not_().cast(int),
        ),
    )
    view = detection_scope(("target",), UNANSWERED, WINDOW_S, 100, (*inputs, HAS_LEADER))

    def describe(self, row: Row) -> Account:
        source = row["source"] if row["has_leader"] else None
        per_s, protocol = row["packets_per_s"], PROTOCOLS.get(row["protocol"], "IP")
        senders = source or counted(row["sources"], "source")
        return Account(
            subject=row["target"],
            source=source,
            target=row["target"],
            severity=Severity.HIGH,
            summary=f"Flood: {per_s:,.0f} {protocol} packets/s from {senders}",
            reason=f"{counted(row['packets'], 'packet')} of about {row['packet_bytes']:.0f} bytes "
            f"at {per_s:,.0f}/s {_FUTILITY.get(row['protocol'], 'with no answer')}",
            filter=involving(row["target"], source),
            details={"packets_per_s": round(per_s), "sources": row["sources"], **flow_details(row)},
            size=row["packets"],
        )
