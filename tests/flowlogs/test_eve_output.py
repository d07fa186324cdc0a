"""An alert names its flow as Suricata would."""

import io
import json

import pytest
from communityid import CommunityID, FlowTuple

import skyshrike
from skyshrike.sinks.eve import write_eve
from tests.flowlogs.writers import ATTACKER, VICTIM, port_scan, zeek


@pytest.mark.parametrize(
    ("protocol", "ports", "name", "icmp"),
    [(1, (3, 13), "ICMP", (3, 13)), (1, (13, 14), "ICMP", (13, 0)), (47, (0, 0), "GRE", ())],
    ids=["prohibited", "timestamp request", "tunnel"],
)
def test_flows_without_ports(save, protocol, ports, name, icmp):
    (incident,) = skyshrike.scan(save(zeek(port_scan())))
    incident.details["flow"].update(protocol=protocol, source_port=ports[0], target_port=ports[1])
    write_eve([incident], out := io.StringIO())
    alert = json.loads(out.getvalue())
    assert alert["proto"] == name
    assert tuple(alert[key] for key in ("icmp_type", "icmp_code") if key in alert) == icmp
    assert alert["community_id"] == CommunityID().calc(FlowTuple(protocol, ATTACKER, VICTIM, *icmp))
