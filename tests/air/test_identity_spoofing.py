"""Forged Remote ID, and the honest traffic that looks like it."""

import pytest

import skyshrike
from benchmarks.remote_id import ANAFI, ATTACKS, FIELD, START_S, WITHIN_S, honest, real_frames
from skyshrike.pipeline.scan import Scan
from skyshrike.samples.remote_id import Aircraft, remote_id_beacons, route_through
from skyshrike.samples.wifi import AccessPoint, write_air
from skyshrike.views.shards import Limits
from tests.traffic import seeded

POINT = AccessPoint("02:00:00:00:00:01", b"RID")
ROUTE = route_through([FIELD, FIELD.moved(300, 0)], 20)
AIRCRAFT = Aircraft("1ABCF0123456789", ROUTE)


def scanned(folder, *scenarios):
    write_air(folder / "air.pcap", *scenarios)
    return list(skyshrike.scan(folder / "air.pcap"))


def spoofs(incidents):
    return [one for one in incidents if one.kind == "remote-id-spoof"]


def test_the_shared_anafi_moves_impossibly(shared_data):
    (found,) = spoofs(skyshrike.scan(shared_data / "captures/remoteid/parrot-anafi-spoofed.pcapng"))
    assert (found.source, found.details["serial"]) == ("90:3a:e6:5b:c8:a8", "1588E040445AC004418")


def test_the_shared_swarm_is_one_radio_however_it_is_batched(shared_data):
    path = shared_data / "captures/remoteid/dji-droneid-spoofed-many.pcapng"
    incidents = list(skyshrike.scan(path))
    (found,) = spoofs(incidents)
    assert len(found.details["serials"]) == 15
    assert len({one.details["serial"] for one in incidents if one.kind == "drone"}) == 15
    assert list(Scan(path, limits=Limits(batch_packets=7))) == incidents


@pytest.mark.parametrize("name", ATTACKS)
def test_a_spliced_attack_is_one_incident_within_seconds(shared_data, tmp_path, name):
    frames = real_frames(shared_data / "captures" / ANAFI) + ATTACKS[name][0](seeded())
    assert len(spoofs(scanned(tmp_path, (f for f in frames if f[0] <= START_S + WITHIN_S)))) == 1


@pytest.mark.parametrize("m_per_s", [0, 2000])
def test_the_newcomer_is_accused_of_copying_a_serial(tmp_path, m_per_s):
    forger = POINT._replace(bssid="02:00:00:00:00:66")
    copy = AIRCRAFT._replace(route=lambda time_s: FIELD.moved(m_per_s * time_s, 3000))
    frames = remote_id_beacons(POINT, AIRCRAFT, 20), remote_id_beacons(forger, copy, 10, 5.1)
    (found,) = spoofs(scanned(tmp_path, *frames))
    assert (found.source, found.target) == (forger.bssid, POINT.bssid)
    assert "two places" in found.summary


@pytest.mark.parametrize("seed", range(3))
def test_fast_flights_and_first_fixes_are_ordinary(tmp_path, seed):
    assert {one.kind for one in scanned(tmp_path, honest(seeded(seed)))} == {"drone"}


def test_ids_of_two_types_and_a_new_session_are_one_drone(tmp_path):
    sessions = (
        remote_id_beacons(POINT, Aircraft(f"SESSION{start_s}", ROUTE, id_type=4), 10, start_s + 0.1)
        for start_s in (0, 10)
    )
    (found,) = scanned(tmp_path, remote_id_beacons(POINT, AIRCRAFT, 20), *sessions)
    assert (found.kind, found.details["serial"]) == ("drone", AIRCRAFT.serial)


def test_damage_that_no_checksum_caught_is_neither_an_attack_nor_believed(tmp_path):
    frames = remote_id_beacons(POINT, AIRCRAFT, 20)
    for at, wrong in (
        (20, AIRCRAFT._replace(route=lambda _: FIELD.moved(50_000, 0))),
        (40, AIRCRAFT._replace(serial="1ABCF0123456#89")),
        (60, AIRCRAFT._replace(route=lambda _: FIELD.moved(0, -8000))),
        (99, AIRCRAFT._replace(serial="1A?CF0123456789")),
    ):
        frames[at] = remote_id_beacons(POINT, wrong, 20)[at]
    (found,) = scanned(tmp_path, frames)
    assert found.details["serial"] == AIRCRAFT.serial
    assert {fix[1] for fix in found.details["track"]} == {FIELD.latitude}
