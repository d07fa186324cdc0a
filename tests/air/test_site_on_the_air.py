"""How the site file, and what else was heard, change an incident on the air."""

import pytest

import skyshrike
from skyshrike.samples.demo import write_demo_air

SERIAL = "1581FDEMO00000000001"


@pytest.fixture(scope="module")
def air(tmp_path_factory):
    path = tmp_path_factory.mktemp("air") / "air.pcap"
    write_demo_air(path)
    return path


@pytest.mark.parametrize(
    ("text", "drone", "attack"),
    [
        ("", "medium", "high"),
        ("[geofence]\ncentre = [52.24, -1.10]\nradius_m = 100", "high", "high"),
        ("[geofence]\ncentre = [52.25, -1.10]\nradius_m = 100", "medium", "high"),
        (f'[[drones]]\nserial = "{SERIAL.lower()}"', "info", "high"),
        ('[[networks]]\nssid = "Office"', "medium", "low"),
        ('[[networks]]\nssid = "TELLO-000001"', "medium", "high"),
        (f'[[networks]]\nssid = "Office"\n[[drones]]\nserial = "{SERIAL}"', "info", "high"),
    ],
)
def test_severities(air, tmp_path, text, drone, attack):
    (tmp_path / "site.toml").write_text(text)
    found = {one.kind: one for one in skyshrike.scan(air, site=tmp_path / "site.toml")}
    assert {kind: one.severity for kind, one in found.items()} == {
        "drone": drone,
        "deauth-flood": attack,
    }
    assert found["deauth-flood"].details["drone"] == SERIAL


def test_a_link_and_its_broadcasts_are_one_drone(air, demo_capture):
    (drone,) = (one for one in skyshrike.scan([air, demo_capture]) if one.kind == "drone")
    assert {"link-protocol", "remote-id"} <= {evidence.detector for evidence in drone.evidence}
    assert (drone.source, drone.details["serial"]) == ("192.168.10.1", SERIAL)
    assert "remote_id" not in drone.details


def test_a_link_without_remote_id_is_called_out_with_the_carriers_heard(shared_data):
    folder = shared_data / "captures/drone"
    (on_the_air,) = skyshrike.scan(folder / "jjrc-h68-takeoff.pcapng")
    assert on_the_air.summary.endswith("no Remote ID on Wi-Fi")
    assert on_the_air.details["carriers_heard"] == ["Wi-Fi"]
    assert "Bluetooth was not captured" in on_the_air.details["remote_id"]
    (on_a_wire,) = skyshrike.scan(folder / "dmh002hw.pcapng")
    assert "Remote ID" not in on_a_wire.summary
    assert on_a_wire.details["remote_id"].startswith("unknown")


@pytest.mark.parametrize("name", ["source", "target"])
def test_an_ignored_link_takes_its_broadcasts_with_it(air, demo_capture, tmp_path, name):
    inputs = air, demo_capture
    (drone,) = (one for one in skyshrike.scan(inputs) if one.kind == "drone")
    site = tmp_path / "site.toml"
    site.write_text(f'[[ignore]]\nkind = "drone"\n{name} = "{getattr(drone, name)}"')
    scan = skyshrike.scan(inputs, site=site)
    found = {one.kind: one for one in scan}
    assert "drone" not in found
    assert found["deauth-flood"].severity == "high"
    assert scan.summary.ignored == 1
