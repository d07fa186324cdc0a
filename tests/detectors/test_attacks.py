"""Each attack is one incident with the right parties, and its ordinary lookalike is none."""

import subprocess
from functools import partial

import pytest

from skyshrike.samples import LOOKALIKES, ROUTER, host, merge, shift
from skyshrike.samples.attacks import addresses, floods, guessing, scans, slow
from skyshrike.samples.packets import dial, neighbours
from skyshrike.samples.tcp import Connection
from tests.traffic import ATTACKER, VICTIM, capture, incidents, parties, seeded

NETWORK = neighbours(host("192.168.51.0"), 254)
AT_VICTIM = ATTACKER.ip, VICTIM.ip


def at_victim(attack, **options):
    return partial(attack, ATTACKER, VICTIM, **options)


def request_flood(rng):
    routes = (dial(ATTACKER, VICTIM, 80, rng)._replace(source_port=2000 + n) for n in range(3000))
    return merge(
        *(
            Connection(route, number / 600, rng)
            .request(b"GET / HTTP/1.1\r\n\r\n")
            .reply(b"ok")
            .close()
            for number, route in enumerate(routes)
        )
    )


ATTACKS = {
    **{
        f"{method} scan": (at_victim(scans.port_scan, method=method), "port-scan", *AT_VICTIM)
        for method in ("syn", "connect", "fin", "udp")
    },
    "fast scan of every port": (
        at_victim(scans.port_scan, ports=range(1, 65_536), per_s=30_000),
        "port-scan",
        *AT_VICTIM,
    ),
    "slow scan": (
        at_victim(scans.port_scan, ports=range(1, 101), per_s=0.15),
        "port-scan",
        *AT_VICTIM,
    ),
    **{
        f"{method} sweep at {per_s}/s": (
            partial(scans.host_sweep, ATTACKER, NETWORK, method=method, per_s=per_s),
            "host-sweep",
            ATTACKER.ip,
            None,
        )
        for method in ("arp", "icmp", "tcp")
        for per_s in (2, 1000)
    },
    "syn flood": (at_victim(floods.syn_flood), "flood", *AT_VICTIM),
    "spoofed syn flood": (at_victim(floods.syn_flood, spoofed=True), "flood", None, VICTIM.ip),
    "udp flood": (at_victim(floods.udp_flood), "flood", *AT_VICTIM),
    "ping flood": (at_victim(floods.icmp_flood), "flood", *AT_VICTIM),
    "request flood": (request_flood, "flood", *AT_VICTIM),
    **{
        f"{service} guessing": (
            at_victim(guessing.password_guessing, service=service),
            "brute-force",
            *AT_VICTIM,
        )
        for service in guessing.Service.__args__
    },
    **{
        f"slow {method}": (at_victim(slow.slow_dos, method=method), "slow-dos", *AT_VICTIM)
        for method in ("headers", "body", "read")
    },
    **{
        f"arp spoofing, both ways {both}": (
            partial(addresses.arp_spoofing, ATTACKER, VICTIM, ROUTER, both_ways=both),
            "arp-spoof",
            ATTACKER.mac,
            VICTIM.ip,
        )
        for both in (True, False)
    },
    "dhcp starvation": (
        partial(addresses.dhcp_starvation, ATTACKER, ROUTER),
        "dhcp-starvation",
        None,
        ROUTER.ip,
    ),
    "dhcp starvation over wi-fi": (
        partial(addresses.dhcp_starvation, ATTACKER, ROUTER, forge_ethernet=False),
        "dhcp-starvation",
        ATTACKER.mac,
        ROUTER.ip,
    ),
}

ORDINARY = {
    "passive ftp": at_victim(scans.passive_ftp),
    "file sharing": partial(scans.peer_to_peer, ATTACKER),
    "monitoring": partial(scans.monitoring, ATTACKER, NETWORK[:40]),
    "busy server": partial(floods.busy_web_server, VICTIM),
    "log download": at_victim(floods.log_download),
    **{
        f"mistyped {service} password": at_victim(guessing.mistyped_password, service=service)
        for service in guessing.Service.__args__
    },
    "keep-alive pool": at_victim(slow.keep_alive_pool),
    "address handover": partial(addresses.address_handover, VICTIM, ATTACKER.mac, ROUTER),
    "proxy arp": partial(addresses.proxy_arp, ROUTER, VICTIM, NETWORK[:10]),
    "office booting": partial(addresses.office_booting, ROUTER),
    "power coming back": partial(addresses.office_booting, ROUTER, machines=150, seconds=3),
    **{name: partial(make, VICTIM, 8) for name, make in LOOKALIKES.items()},
}


@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_among_ordinary_traffic_is_one_incident(name, tmp_path):
    attack, *expected = ATTACKS[name]
    rng = seeded()
    background = LOOKALIKES["web-browsing"](host("192.168.50.20"), 30, rng)
    packets = shift(attack(rng), 5)
    (incident,) = incidents(tmp_path, merge(background, packets))
    assert parties([incident]) == [tuple(expected)]
    assert incident.belief > 0.5
    assert (incident.end - incident.start).total_seconds() <= packets[-1].time_s


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_traffic_is_no_attack(name, tmp_path):
    found = incidents(tmp_path, ORDINARY[name](seeded()))
    assert [incident.summary for incident in found if incident.kind != "drone"] == []


def test_five_thousand_ports_are_one_incident_with_their_count_and_span(tmp_path):
    packets = scans.port_scan(ATTACKER, VICTIM, seeded(), ports=range(1, 5001), per_s=10)
    (incident,) = incidents(tmp_path, packets)
    assert incident.details["ports"] == 5000
    assert (incident.end - incident.start).total_seconds() == pytest.approx(500, abs=2)


def test_a_scan_of_several_hosts_lists_them(tmp_path):
    rng = seeded()
    packets = merge(*(scans.port_scan(ATTACKER, target, rng) for target in NETWORK[:3]))
    (incident,) = incidents(tmp_path, packets)
    assert sorted(incident.details["targets"]) == [target.ip for target in NETWORK[:3]]


def test_a_flood_does_not_hide_a_scan(tmp_path):
    rng = seeded()
    flood = floods.syn_flood(ATTACKER, ROUTER, rng, spoofed=True, per_s=20_000)
    scan = scans.port_scan(ATTACKER, VICTIM, rng, ports=range(1, 101), per_s=20)
    assert sorted(parties(incidents(tmp_path, merge(flood, scan))), key=str) == [
        ("flood", None, ROUTER.ip),
        ("port-scan", *AT_VICTIM),
    ]


def test_each_filter_selects_the_attack_alone_in_wireshark(tshark, tmp_path):
    rng = seeded()
    background = LOOKALIKES["web-browsing"](host("192.168.50.20"), 10, rng)
    for name in (
        "syn scan",
        "arp sweep at 1000/s",
        "spoofed syn flood",
        "ftp guessing",
        "arp spoofing, both ways True",
        "dhcp starvation over wi-fi",
    ):
        attack = ATTACKS[name][0](rng)
        (incident,) = incidents(tmp_path, merge(background, attack))
        path = capture(tmp_path, merge(background, attack))
        command = [tshark, "-r", path, "-Y", incident.filter, "-Tfields", "-e", "frame.number"]
        selected = subprocess.run(command, capture_output=True, check=True).stdout.split()
        assert len(attack) / 3 < len(selected) <= len(attack), name
