"""The site file: one's own drones, and incidents to leave out."""

import pytest

import skyshrike
from skyshrike.samples import host, merge
from skyshrike.samples.attacks.scans import port_scan
from tests.traffic import ATTACKER, VICTIM, incidents, parties, seeded


@pytest.fixture
def site(tmp_path):
    def write(text):
        (tmp_path / "site.toml").write_text(text)
        return tmp_path / "site.toml"

    return write


@pytest.mark.parametrize(
    "address",
    [
        "192.168.10.1",
        "192.168.10.0/24",
        "60:60:1f:00:00:01",
        " 60-60-1F-00-00-01",
        "6060.1f00.0001",
    ],
)
def test_an_own_drone_is_info_and_attacks_on_it_still_count(demo_capture, site, address):
    path = site(f'sensor = "north-gate"\n[[drones]]\naddress = "{address}"\nname = "Survey 1"')
    drone, scan, flood = skyshrike.scan(demo_capture, site=path)
    assert (drone.severity, scan.severity, flood.severity) == ("info", "high", "high")
    assert scan.summary.endswith("aimed at drone Survey 1")
    assert drone.summary.endswith("(ours: Survey 1)")
    assert drone.sensor == "north-gate"


@pytest.mark.parametrize(
    ("entry", "left"),
    [
        ('kind = "Port Scan"\nsource = "192.168.10.66"', ["drone", "flood"]),
        ('kind = "flood"\nsource = "192.168.10.66"', ["drone", "port-scan", "flood"]),
        ('source = "192.168.50.0/24"', ["drone", "port-scan"]),
        ('target = "192.168.50.10"\nsource = "::1"', ["drone", "port-scan", "flood"]),
        ('kind = "drone"', ["port-scan", "flood"]),
    ],
)
def test_an_exception_holds_for_its_kind_and_parties_only(demo_capture, site, entry, left):
    scan = skyshrike.scan(demo_capture, site=site(f"[[ignore]]\n{entry}"))
    assert [incident.kind for incident in scan] == left
    assert scan.summary.ignored == 3 - len(left)


def test_a_scanner_that_strays_from_its_allowed_target_is_reported(tmp_path, site):
    rng, other = seeded(), host("192.168.50.11")
    packets = merge(port_scan(ATTACKER, VICTIM, rng), port_scan(ATTACKER, other, rng))
    path = site(f'[[ignore]]\nsource = "{ATTACKER.ip}"\ntarget = "{VICTIM.ip}"')
    assert parties(incidents(tmp_path, packets, site=path)) == [
        ("port-scan", ATTACKER.ip, other.ip)
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[drones]]\naddress = "60:60:1f"', "drone 1: '60:60:1f' is no IP address"),
        ('[[drone]]\naddress = "10.0.0.1"', "unknown key 'drone'; did you mean 'drones'"),
        ('[[drones]]\nname = "x"', "drone 1: give its address or its serial"),
        (
            '[[ignore]]\nkind = "portscan"',
            "ignore 1: unknown kind 'portscan'; did you mean 'port-scan'",
        ),
        ('[[ignore]]\nsource = ""', "ignore 1: '' is no IP address"),
        ("[[ignore]]", "ignore 1: it would hide every incident"),
        ("sensor = ", "not valid TOML"),
        pytest.param("[[ignore]]\n" * 10_001, "ignore 10,001 is one too many", id="long list"),
    ],
)
def test_a_mistake_stops_the_scan_before_it_starts(demo_capture, site, text, cause):
    with pytest.raises(skyshrike.InputError, match=f"site.toml: {cause}"):
        skyshrike.scan(demo_capture, site=site(text))
