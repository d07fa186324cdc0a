"""Attacks and ordinary traffic as they also come: heard one way, long, disguised or unanswered."""

import pytest

from skyshrike.samples import ROUTER, Host, host, merge
from skyshrike.samples.attacks import floods, guessing, scans, slow
from skyshrike.samples.packets import ACK, EVERYONE, RST, SYN, dial, neighbours, remote
from skyshrike.samples.services import arp_reply, arp_request, look_up, resolve
from skyshrike.samples.tcp import Connection, answer, knock, unanswered
from tests.traffic import ATTACKER, VICTIM, incidents, parties, seeded

CAMPUS = neighbours(host("10.0.0.0"), 1000)
IMPOSTOR = ATTACKER._replace(ip=ROUTER.ip)


def sent_by(sender, packets):
    return [packet for packet in packets if packet.source == sender]


def sent_to(receiver, packets):
    return [packet for packet in packets if packet.target == receiver]


def length_s(incident):
    return (incident.end - incident.start).total_seconds()


def feed(rng, port, senders, per_s):
    routes = [dial(sender, VICTIM, port, rng) for sender in CAMPUS[:senders]]
    return [routes[n % senders].datagram(n / per_s, b"x" * 150) for n in range(5 * per_s)]


def browsing(rng):
    opened = (Connection(dial(VICTIM, remote(rng), 443, rng), n / 200, rng) for n in range(800))
    return merge(*(one.request(b"x" * 300).reply(b"x" * 2000).close() for one in opened))


def name_queries(rng):
    return merge(*(look_up(n / 400, CAMPUS[n % 300], "a.org", VICTIM, rng) for n in range(2000)))


def acknowledgements(rng):
    download = floods.log_download(ATTACKER, VICTIM, rng, bits_per_s=50e6, seconds=1.5)
    return sent_by(ATTACKER, download)[50:-5]


def router_asking(rng, per_s, seconds):
    asked = rng.integers(600, size=per_s * seconds)
    return [arp_request(n / per_s, ROUTER, CAMPUS[at].ip) for n, at in enumerate(asked)]


ORDINARY = {
    "syslog from many": lambda rng: feed(rng, 514, 150, 300),
    "fast netflow": lambda rng: feed(rng, 2055, 1, 1500),
    "one way of a vpn": lambda rng: feed(rng, 51820, 1, 2000),
    "one way of a name server": lambda rng: sent_to(ROUTER, name_queries(rng)),
    "one way of a busy link": lambda rng: sent_to(VICTIM, browsing(rng)),
    "one way of passive ftp": lambda rng: sent_by(VICTIM, scans.passive_ftp(VICTIM, ROUTER, rng)),
    "one way of a pool": lambda rng: sent_by(ROUTER, slow.keep_alive_pool(VICTIM, ROUTER, rng)),
    "refusals alone": lambda rng: sent_by(VICTIM, scans.port_scan(ATTACKER, VICTIM, rng)),
    "acknowledgements alone": acknowledgements,
    "a router's arp": lambda rng: router_asking(rng, 5, 180),
    "a busy router's arp": lambda rng: router_asking(rng, 10, 30),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_traffic_whose_answers_are_not_heard_is_no_attack(name, tmp_path):
    assert incidents(tmp_path, ORDINARY[name](seeded())) == []


@pytest.mark.parametrize(("flags", "payload"), [(ACK, b""), (ACK, b"X" * 120), (SYN | ACK, b"")])
def test_a_flood_from_one_port_that_the_victim_resets_names_its_sender(flags, payload, tmp_path):
    rng = seeded()
    route = dial(ATTACKER, VICTIM, 80, rng)
    flood = [knock(route, n / 2000, rng, flags)._replace(payload=payload) for n in range(6000)]
    found = incidents(tmp_path, merge(flood, (answer(packet, RST) for packet in flood)))
    assert parties(found) == [("flood", ATTACKER.ip, VICTIM.ip)]


@pytest.mark.parametrize("count", [3, 25])
def test_a_scan_with_decoys_is_one_incident_that_lists_them(count, tmp_path):
    probes = sent_by(ATTACKER, scans.port_scan(ATTACKER, VICTIM, seeded(), ports=range(1, 301)))
    copies = ([probe._replace(source=decoy) for probe in probes] for decoy in CAMPUS[:count])
    (incident,) = incidents(tmp_path, merge(*copies))
    assert parties([incident]) == [("port-scan", None, VICTIM.ip)]
    assert set(incident.details["suspects"]) == {decoy.ip for decoy in CAMPUS[:count]}


def test_the_retries_of_a_scan_are_no_flood(tmp_path):
    rng = seeded()
    knocks = (knock(dial(ATTACKER, VICTIM, 1 + n, rng), n / 400, rng) for n in range(2000))
    found = incidents(tmp_path, merge(*map(unanswered, knocks)))
    assert parties(found) == [("port-scan", ATTACKER.ip, VICTIM.ip)]


def test_two_different_scans_of_one_host_stay_apart(tmp_path):
    rng = seeded()
    small = scans.port_scan(CAMPUS[0], VICTIM, rng, ports=range(1, 101))
    found = incidents(tmp_path, merge(small, scans.port_scan(ATTACKER, VICTIM, rng)))
    assert {incident.source for incident in found} == {CAMPUS[0].ip, ATTACKER.ip}


def test_long_guessing_counts_every_attempt(tmp_path):
    packets = guessing.password_guessing(
        ATTACKER, VICTIM, seeded(), service="ftp", guesses=900, per_s=1
    )
    (incident,) = incidents(tmp_path, packets)
    assert incident.details["attempts"] == 900


@pytest.mark.parametrize(("service", "heard"), [("ssh", ATTACKER), ("ftp", VICTIM)])
def test_guessing_is_found_from_one_side(service, heard, tmp_path):
    packets = guessing.password_guessing(ATTACKER, VICTIM, seeded(), service=service)
    found = incidents(tmp_path, sent_by(heard, packets))
    assert parties(found) == [("brute-force", ATTACKER.ip, VICTIM.ip)]


def test_fast_guessing_is_not_a_flood_too(tmp_path):
    packets = guessing.password_guessing(
        ATTACKER, VICTIM, seeded(), service="http", guesses=2500, per_s=400
    )
    assert parties(incidents(tmp_path, packets)) == [("brute-force", ATTACKER.ip, VICTIM.ip)]


def test_a_slow_attack_lasts_as_long_as_its_connections(tmp_path):
    packets = slow.slow_dos(ATTACKER, VICTIM, seeded(), connections=100, seconds=600)
    (incident,) = incidents(tmp_path, packets)
    assert incident.details["connections"] == 100
    assert length_s(incident) == pytest.approx(600, abs=2)


def test_connections_that_a_full_server_keeps_waiting_are_not_a_flood_too(tmp_path):
    rng = seeded()
    held = slow.slow_dos(ATTACKER, VICTIM, rng, connections=600, per_s=200)
    knocks = (knock(dial(ATTACKER, VICTIM, 80, rng), 3 + n / 200, rng) for n in range(400))
    found = incidents(tmp_path, merge(held, *map(unanswered, knocks)))
    assert parties(found) == [("slow-dos", ATTACKER.ip, VICTIM.ip)]


@pytest.mark.parametrize(
    ("poison", "victim"),
    [
        (arp_reply(0, IMPOSTOR, Host(EVERYONE.mac, "0.0.0.0")), None),
        (arp_reply(0, IMPOSTOR, VICTIM._replace(mac=EVERYONE.mac)), VICTIM.ip),
        (arp_request(0, IMPOSTOR, VICTIM.ip)._replace(target=VICTIM), VICTIM.ip),
    ],
    ids=["to everyone", "by broadcast", "by requests"],
)
def test_other_ways_to_poison_a_cache(poison, victim, tmp_path):
    rounds = [poison._replace(time_s=1 + 2 * n) for n in range(20)]
    found = incidents(tmp_path, resolve(0, VICTIM, ROUTER) + rounds)
    assert parties(found) == [("arp-spoof", ATTACKER.mac, victim)]


def masks(count):
    return [ROUTER._replace(mac=f"02:66:00:00:{at.to_bytes(2).hex(':')}") for at in range(count)]


@pytest.mark.parametrize(("count", "per_s"), [(20, 0.5), (2000, 500)])
def test_poison_from_ever_new_addresses_is_one_attack(count, per_s, tmp_path):
    rounds = [arp_reply(10 + n / per_s, mask, VICTIM) for n, mask in enumerate(masks(count))]
    (found,) = incidents(tmp_path, resolve(0, VICTIM, ROUTER) + rounds)
    assert parties([found]) == [("arp-spoof", None, VICTIM.ip)]
    assert found.filter == f"arp.src.proto_ipv4 == {ROUTER.ip}"


def test_containers_that_have_one_address_in_turn_are_no_attack(tmp_path):
    lives = [
        [arp_reply(3 * n, one, one._replace(mac=EVERYONE.mac)), *resolve(3 * n + 1, VICTIM, one)]
        for n, one in enumerate(masks(40))
    ]
    assert incidents(tmp_path, merge(*lives)) == []
