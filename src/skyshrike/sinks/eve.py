"""Incidents as Suricata's EVE alerts, with the whole incident under `skyshrike`."""

import zlib
from collections.abc import Iterable
from typing import Any, TextIO

from communityid import CommunityID, FlowTuple

from skyshrike.health import Health
from skyshrike.incident import Incident, Severity
from skyshrike.sinks.json_lines import write_lines
from skyshrike.words import is_mac

PROTOCOLS = {1: "ICMP", 6: "TCP", 17: "UDP", 47: "GRE", 50: "ESP", 58: "IPv6-ICMP", 132: "SCTP"}
TIME_FORMAT = "%Y-%m-%dT%H:%M:%S.%f%z"
WITH_PORTS = "TCP", "UDP", "SCTP"
WITH_TYPES = "ICMP", "IPv6-ICMP"
SEVERITIES = {
    Severity.CRITICAL: 1,
    Severity.HIGH: 1,
    Severity.MEDIUM: 2,
    Severity.LOW: 3,
    Severity.INFO: 4,
}
LOCAL_SIGNATURES = range(1_000_000, 2_000_000)  # kept for a site's own rules


def write_eve(incidents: Iterable[Incident], out: TextIO) -> None:
    write_lines((_alert(one) if one.stands else _retraction(one) for one in incidents), out)


def write_health(health: Health, out: TextIO) -> None:
    header = {"timestamp": health.time.strftime(TIME_FORMAT), "event_type": "health"}
    write_lines([header | {"host": health.sensor, "health": health.to_dict()}], out)


def _retraction(incident: Incident) -> dict[str, Any]:
    """What takes an alert back must not count as another."""
    record = _alert(incident) | {"event_type": "retraction"}
    del record["alert"]
    return record


def _alert(incident: Incident) -> dict[str, Any]:
    signature = LOCAL_SIGNATURES[zlib.crc32(incident.kind.encode()) % len(LOCAL_SIGNATURES)]
    flow = incident.details.get("flow")
    return {
        "timestamp": incident.start.strftime(TIME_FORMAT),
        "flow_id": int(incident.id, 16),
        "event_type": "alert",
        "host": incident.sensor,
        **(_flow_fields(flow) if flow else _party_fields(incident)),
        "alert": {
            "action": "allowed",
            "gid": 1,
            "signature_id": signature,
            "rev": 1,
            "signature": f"skyshrike {incident.kind}",
            "category": incident.kind,
            "severity": SEVERITIES[incident.severity],
            "metadata": {
                "summary": [incident.summary],
                "reasons": [evidence.reason for evidence in incident.evidence],
            },
        },
        "skyshrike": incident.to_dict(),
    }


def _flow_fields(flow: dict[str, Any]) -> dict[str, Any]:
    protocol = PROTOCOLS.get(flow["protocol"])
    fields = {"src_ip": flow["source"], "dest_ip": flow["target"]}
    ports: tuple[int, ...] = ()
    if protocol in WITH_PORTS:
        ports = fields["src_port"], fields["dest_port"] = flow["source_port"], flow["target_port"]
    elif protocol in WITH_TYPES:
        ports = flow["source_port"], flow["target_port"]
    ends = FlowTuple(flow["protocol"], flow["source"], flow["target"], *ports)
    if protocol in WITH_TYPES:  # the second port is the code only where no type answers the first
        fields["icmp_type"], fields["icmp_code"] = ports[0], ports[1] if ends.is_one_way else 0
    name = protocol or f"{flow['protocol']:03}"
    return fields | {"proto": name, "community_id": CommunityID().calc(ends)}


def _party_fields(incident: Incident) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for end, address in (("src", incident.source), ("dest", incident.target)):
        if address and is_mac(address):
            fields.setdefault("ether", {})[f"{end}_mac"] = address
        elif address:
            fields[f"{end}_ip"] = address
    return fields
