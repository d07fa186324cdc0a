"""More senders than tables hold: each is one event, and hides no other."""

import pytest

import skyshrike
from benchmarks.remote_id import FIELD
from skyshrike.detectors.identity import names
from skyshrike.errors import InputError
from skyshrike.pipeline.scan import Scan
from skyshrike.samples.remote_id import Aircraft, remote_id_beacons, route_through
from skyshrike.samples.wifi import AccessPoint, beacons, random_mac, write_air
from skyshrike.views.shards import Limits
from tests.traffic import seeded

POINT = AccessPoint("02:00:00:00:00:01", b"RID")
AIRCRAFT = Aircraft("1ABCF0123456789", route_through([FIELD, FIELD.moved(300, 0)], 30))
ANY_STOPPED_CLOCKS = """
[invented-networks]
inputs.stopped = { few = 8, many = 12 }
rules = [{ name = "clocks do not run", when = { stopped = "many" }, belief = 0.95 }]
"""


def swarm(count, per_s, frames_each=1, prefix="02:66:00"):
    return [
        frame
        for number in range(count)
        for frame in remote_id_beacons(
            POINT._replace(bssid=f"{prefix}:{number.to_bytes(3).hex(':')}"),
            Aircraft(f"1FAKE{number}", lambda _: FIELD),
            frames_each,
            number / per_s,
            per_s=1,
        )
    ]


def serials(incidents):
    return [one.details.get("serial") for one in incidents if one.kind == "drone"]


@pytest.mark.parametrize(("per_s", "prefix"), [(100, "02:66:00"), (10, "60:60:1f")])
def test_a_forged_swarm_is_one_event_and_hides_no_aircraft(tmp_path, per_s, prefix):
    true = remote_id_beacons(POINT, AIRCRAFT, 20, start_s=8, per_s=2)
    write_air(tmp_path / "air.pcap", swarm(2000, per_s, prefix=prefix), true)
    scan = Scan(tmp_path / "air.pcap", limits=Limits(hosts=256))
    incidents = list(scan)
    (spoof,) = (one for one in incidents if one.kind != "drone")
    assert (spoof.kind, spoof.details["aircraft"]) == ("remote-id-spoof", 2001)
    assert serials(incidents) == [AIRCRAFT.serial]
    assert sum(scan.summary.evictions.values()) > 1700
    limits = Limits(hosts=256, batch_packets=97)
    assert list(Scan(tmp_path / "air.pcap", limits=limits)) == incidents


def test_forged_aircraft_that_stay_a_while_are_outlasted(tmp_path):
    true = remote_id_beacons(POINT, AIRCRAFT, 15, start_s=15, per_s=1)
    write_air(tmp_path / "air.pcap", swarm(1500, 50, frames_each=4), true)
    found = serials(Scan(tmp_path / "air.pcap"))
    assert AIRCRAFT.serial in found
    assert len(found) < 200


def test_a_flood_of_drones_names_holds_back_no_aircraft(tmp_path):
    named = [
        AccessPoint(f"02:66:00:00:{at.to_bytes(2).hex(':')}", b"Bebop2-1") for at in range(400)
    ]
    flood = [point.beacon(at / 50, at) for at, point in enumerate(named)]
    write_air(tmp_path / "air.pcap", flood, remote_id_beacons(POINT, AIRCRAFT, 1, start_s=6))
    assert AIRCRAFT.serial in serials(Scan(tmp_path / "air.pcap"))


def test_an_aircraft_need_not_outlast_a_swarm_that_is_over(tmp_path):
    later = [(400 + at, frame) for at, frame in swarm(600, 50, prefix="02:77:00")]
    true = remote_id_beacons(POINT, AIRCRAFT, 5, start_s=406, per_s=1)
    staying = [(5 * at, frame) for at, frame in swarm(900, 500, frames_each=12)]
    write_air(tmp_path / "air.pcap", staying, later, true)
    assert AIRCRAFT.serial in serials(Scan(tmp_path / "air.pcap"))


def test_a_flood_with_a_makers_prefix_is_counted_and_hides_no_station(tmp_path):
    forged = [AccessPoint(f"60:60:1f:01:{at.to_bytes(2).hex(':')}", b"Hi") for at in range(4000)]
    flood = [point.beacon(at / 1000, at) for at, point in enumerate(forged)]
    true = AccessPoint("60:60:1f:00:00:01", b"Home")
    write_air(tmp_path / "air.pcap", flood, [true.beacon(3 + at / 10, at) for at in range(5)])
    scan = Scan(tmp_path / "air.pcap")
    assert [one.source for one in scan if one.kind == "drone"] == [true.bssid]
    assert scan.summary.evictions["links"] > 1500


def test_a_name_that_cannot_be_screened_for_is_refused(tmp_path, monkeypatch):
    header = ",".join(names.Name._fields)
    (tmp_path / "names.csv").write_text(f"{header}\nKite(?!surf),,toy,,\n")
    monkeypatch.setattr(names, "files", lambda _: tmp_path)
    with pytest.raises(
        InputError, match=r"names.csv: a row is malformed \(look-around.*remove it$"
    ):
        names.names.__wrapped__()


def test_a_full_docket_is_counted_and_gives_up_its_weakest_events_first(tmp_path, monkeypatch):
    monkeypatch.setattr("skyshrike.fusion.events.MOST_OPEN", 20)
    strangers = [AccessPoint(f"60:60:1f:00:00:{at:02x}", b"Home") for at in range(100)]
    once_each = [point.beacon(10 + at / 2, 77 * at) for at, point in enumerate(strangers)]
    write_air(tmp_path / "air.pcap", once_each, remote_id_beacons(POINT, AIRCRAFT, 90, per_s=1))
    scan = Scan(tmp_path / "air.pcap")
    assert serials(scan) == [AIRCRAFT.serial]
    assert scan.summary.evictions == {"open incidents": 81}


def test_a_busy_sky_is_no_swarm(tmp_path):
    write_air(tmp_path / "air.pcap", swarm(150, 100, frames_each=2))
    assert [one.kind for one in skyshrike.scan(tmp_path / "air.pcap")] == ["drone"] * 150


def test_an_aircraft_that_keeps_changing_its_address_is_no_swarm(tmp_path):
    rng = seeded()
    points = [POINT._replace(bssid=random_mac(rng)) for _ in range(300)]
    frames = (remote_id_beacons(one, AIRCRAFT, 0.2, at / 10) for at, one in enumerate(points))
    write_air(tmp_path / "air.pcap", *frames)
    assert [one.kind for one in skyshrike.scan(tmp_path / "air.pcap")] == ["drone"]


def test_access_points_whose_clocks_read_zero_are_no_flood(tmp_path):
    rng = seeded()
    mine = [AccessPoint(f"00:11:22:33:44:{at:02x}", b"Ours %d" % at) for at in range(16)]
    shared_counter = [
        mine[count % 16]._replace(uptime_s=-9).beacon(count * 0.1024 / 16, count)
        for count in range(800)
    ]
    others = [
        AccessPoint(random_mac(rng), b"Flat %d" % at, 11, uptime_s=-9, signal_dbm=int(dbm))
        for at, dbm in enumerate(rng.integers(-90, -45, 30))
    ]
    write_air(tmp_path / "air.pcap", shared_counter, *(beacons(one, 5, rng) for one in others))
    assert not list(skyshrike.scan(tmp_path / "air.pcap"))

    (tmp_path / "rules.toml").write_text(ANY_STOPPED_CLOCKS)
    strict = skyshrike.scan(tmp_path / "air.pcap", rules=tmp_path / "rules.toml")
    assert [one.kind for one in strict] == ["beacon-flood"]
