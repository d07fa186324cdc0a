"""One event is one incident, the same on every run."""

import pytest

from skyshrike.detectors.catalogue import DETECTORS, WATCHES, load_detectors
from skyshrike.errors import InputError
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import LOOKALIKES, ROUTER, host, merge, shift, write_demo, write_monitor_pcap
from skyshrike.samples.attacks import addresses, floods, guessing, scans, slow
from skyshrike.samples.services import arp_reply
from skyshrike.views.shards import Limits
from tests.traffic import ATTACKER, VICTIM, capture, incidents, parties, seeded


@pytest.fixture(scope="module")
def busy_hour(tmp_path_factory):
    rng = seeded()
    attacks = [
        scans.port_scan(ATTACKER, VICTIM, rng),
        floods.syn_flood(ATTACKER, ROUTER, rng, spoofed=True),
        guessing.password_guessing(host("10.0.0.5"), VICTIM, rng),
        slow.slow_dos(host("10.0.0.6"), VICTIM, rng),
        addresses.arp_spoofing(host("192.168.50.7"), VICTIM, ROUTER, rng),
        addresses.dhcp_starvation(ATTACKER, ROUTER, rng),
    ]
    rounds = [shift(attack, start_s) for start_s in (0, 3000) for attack in attacks]
    return capture(tmp_path_factory.mktemp("busy"), merge(*rounds))


def test_incidents_do_not_depend_on_threads_or_batches(busy_hour):
    expected = list(Scan(busy_hour))
    assert len(expected) == len({incident.id for incident in expected}) == 12
    for threads, batch_packets in (1, 65_536), (2, 200), (3, 1111), (8, 7000):
        limits = Limits(batch_packets=batch_packets)
        assert list(Scan(busy_hour, threads=threads, limits=limits)) == expected


def test_a_pause_does_not_split_an_event(tmp_path):
    flood = floods.syn_flood(ATTACKER, VICTIM, seeded())
    (incident,) = incidents(tmp_path, merge(flood, shift(flood, 90)))
    assert (incident.end - incident.start).total_seconds() == pytest.approx(95, abs=0.1)


def test_the_id_survives_growth(tmp_path):
    flood = floods.syn_flood(ATTACKER, VICTIM, seeded(), per_s=500, seconds=30)
    (early,), (whole,) = incidents(tmp_path, flood[: len(flood) // 2]), incidents(tmp_path, flood)
    assert early.id == whole.id
    assert early.end < whole.end


def test_an_event_cut_into_two_files_is_one_incident(tmp_path):
    scan = scans.port_scan(ATTACKER, VICTIM, seeded(), per_s=50)
    first = capture(tmp_path, scan[: len(scan) // 2], "z-first.pcap")
    capture(tmp_path, scan[len(scan) // 2 :], "a-second.pcap")
    (incident,) = Scan(tmp_path)
    assert (incident.details["ports"], incident.input) == (1000, str(first))


def test_an_incident_ends_after_it_starts_though_the_clock_steps_back(tmp_path):
    attack = shift(addresses.dhcp_starvation(ATTACKER, ROUTER, seeded()), 5000)
    half = len(attack) // 2
    before = capture(tmp_path, attack[:half]).read_bytes()
    path = capture(tmp_path, shift(attack[half:], -5000))
    path.write_bytes(before + path.read_bytes()[24:])  # less the file's header
    (incident,) = Scan(path)
    assert incident.start < incident.end


def test_an_arp_storm_hides_no_poisoning_behind_harmless_claims(tmp_path):
    spoofer = host("192.168.50.7")
    noise = [
        arp_reply(at / 100, spoofer, VICTIM._replace(ip=f"10.9.{at // 250}.{at % 250}"))
        for at in range(1500)
    ]
    attack = addresses.arp_spoofing(spoofer, VICTIM, ROUTER, seeded(), seconds=10)
    assert not incidents(tmp_path, noise)
    (incident,) = incidents(tmp_path, merge(noise, shift(attack, 0.5)))
    assert (incident.kind, incident.source) == ("arp-spoof", spoofer.mac)


def test_two_watches_may_not_name_a_view_alike(monkeypatch):
    monkeypatch.setattr(WATCHES[0], "views", (*WATCHES[0].views, WATCHES[1].views[0]))
    with pytest.raises(InputError, match=WATCHES[1].views[0]):
        load_detectors()


def test_belief_is_the_evidence_discounted_by_its_reliability(tmp_path):
    (incident,) = incidents(tmp_path, scans.port_scan(ATTACKER, VICTIM, seeded()))
    (evidence,) = incident.evidence
    assert (evidence.belief, evidence.rule) == (0.99, "hundreds of ports")
    assert (incident.belief, incident.ignorance) == pytest.approx((0.99 * 0.95, 0.05), abs=1e-3)


def test_raising_a_threshold_never_adds_an_incident(tmp_path):
    rng, rules = seeded(), tmp_path / "rules.toml"
    sizes = {f"10.0.1.{ports}": ports for ports in (10, 30, 60, 120, 250)}
    packets = merge(
        *(scans.port_scan(host(ip), VICTIM, rng, ports=range(1, n + 1)) for ip, n in sizes.items())
    )
    for threshold in (5, 20, 50, 100, 200, 400):
        rules.write_text(f"""
            [port-probes]
            inputs.ports = {{ few = {threshold}, many = {threshold + 1} }}
            rules = [{{ name = "many", when = {{ ports = "many" }}, belief = 0.9 }}]
        """)
        sources = {source for _, source, _ in parties(incidents(tmp_path, packets, rules=rules))}
        assert sources == {ip for ip, ports in sizes.items() if ports > threshold}


def test_every_bundled_rule_reads_declared_inputs():
    for detector in load_detectors():
        assert set(detector.rules.features) <= {column.name for column in detector.inputs}


def test_the_demo_holds_a_drone_and_two_attacks(tmp_path):
    write_demo(tmp_path / "demo.pcap")
    assert parties(Scan(tmp_path / "demo.pcap")) == [
        ("drone", "192.168.10.1", "192.168.10.2"),
        ("port-scan", "192.168.10.66", "192.168.10.1"),
        ("flood", "192.168.50.99", "192.168.50.10"),
    ]


def test_rules_that_believe_everything_break_no_detector(busy_hour, demo_capture, tmp_path):
    rules = tmp_path / "rules.toml"
    air = tmp_path / "air.pcap"
    call = LOOKALIKES["voice-call"](VICTIM._replace(mac="60:60:1f:00:00:02"), 5, seeded())
    write_monitor_pcap(air, call, ROUTER, seeded())
    inputs = busy_hour, demo_capture, air
    kinds = {incident.kind for incident in Scan(inputs)}
    assert len(kinds) == 7
    for detector in (one for one in DETECTORS.values() if one.kind in kinds):
        name = detector.inputs[-1].name
        rules.write_text(f"""
            [{detector.name}]
            otherwise = 1
            inputs.{name} = {{ low = 1e9, high = 2e9 }}
            rules = [{{ name = "never", when = {{ {name} = "high" }}, belief = 1 }}]
        """)
        found = list(Scan(inputs, rules=rules))
        assert detector.kind in {incident.kind for incident in found}
        assert all("None" not in incident.summary for incident in found), detector.name
