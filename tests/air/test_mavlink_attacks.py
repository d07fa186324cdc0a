"""Attacks on a MAVLink link, each beside the ordinary traffic that resembles it."""

import json
from functools import cache

import numpy as np
import pytest
from pymavlink.dialects.v20 import all as mavlink

import skyshrike
from skyshrike.pipeline.scan import Scan
from skyshrike.samples.mavlink import Sender, Sent, spliced, write_datagrams, write_tlog
from skyshrike.samples.packets import Route, host
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.views.shards import Limits

pytestmark = pytest.mark.filterwarnings("ignore:.*unreadable byte")

KEY, OTHER_KEY = b"a key of exactly thirty-two byte", bytes(32)
DRONE, STATION, OTHER = host("10.0.0.2"), host("10.0.0.1"), host("10.0.0.66")
UP, SIDE = Route(STATION, DRONE, 14550, 14555), Route(OTHER, DRONE, 40000, 14555)
LENGTH_S, ATTACK_S = 90, EPOCH_S + 50.3
INJECTION, REPLAY = "mavlink-injection", "mavlink-replay"


def times(start_s=0, end_s=LENGTH_S, per_s=1):
    return (EPOCH_S + np.arange(start_s, end_s, 1 / per_s)).tolist()


@cache
def vehicle(key=None, start_s=0, end_s=LENGTH_S):
    sender, sent = Sender(1, 1, key=key, route=UP.back), []
    for step, at in enumerate(times(start_s, end_s, per_s=4)):
        if step % 4 == 0:
            sent.append(sender.send(at, "HEARTBEAT", type=2, autopilot=3, base_mode=128))
        place = {"lat": 473_000_000, "lon": 85_000_000 + step, "alt": 500_000}
        sent.append(sender.send(at, "GLOBAL_POSITION_INT", time_boot_ms=9000 + 250 * step, **place))
    return sent


def station(sender=None, start_s=0, end_s=LENGTH_S, kind=6, order=(176, 1, 4), per_s=0):
    """Heartbeats, an order every 20 s, and perhaps sticks."""
    sender, sent = sender or Sender(255, 190, route=UP), []
    for second, at in enumerate(times(start_s + 0.1, end_s)):
        sent.append(sender.send(at, "HEARTBEAT", type=kind, autopilot=8))
        if second % 20 == 10:
            sent.append(sender.command(at, *order))
        sent += [sender.send(at + n / per_s, "MANUAL_CONTROL", target=1) for n in range(per_s)]
    return sent


def signed_link():
    return [*vehicle(KEY), *station(Sender(255, 190, key=KEY, route=UP))]


def late(sent, by_s, route=None):
    return [one._replace(time_s=one.time_s + by_s, route=route or one.route) for one in sent]


def stream(sender, name, per_s, start_s=30, end_s=LENGTH_S, **fields):
    return [sender.send(at, name, **fields) for at in times(start_s, end_s, per_s)]


def lossy(sent, share):
    rng = np.random.default_rng(1)
    return [one for one in sent if rng.random() > share]


@pytest.fixture(params=[write_tlog, write_datagrams], ids=["log", "capture"])
def written(request, tmp_path):
    def write(*streams):
        request.param(tmp_path / "input", spliced(*streams))
        return tmp_path / "input"

    return write


@pytest.fixture
def site(tmp_path):
    (tmp_path / "keys").write_text(KEY.hex())
    (tmp_path / "site.toml").write_text('mavlink_key_file = "keys"')
    return tmp_path / "site.toml"


def attacks(path, **options):
    return [one for one in skyshrike.scan(path, **options) if one.kind != "drone"]


ORDINARY = {
    "companion": lambda: [station(), station(Sender(1, 191, route=SIDE), 30, kind=18)],
    "companion without heartbeats": lambda: [
        station(),
        stream(Sender(1, 191, route=SIDE), "SET_POSITION_TARGET_LOCAL_NED", 20, target_system=1),
    ],
    "second station": lambda: [station(), station(Sender(254, 190, route=SIDE), 30)],
    "second station with the same ids": lambda: [
        station(),
        station(Sender(255, 190, route=SIDE), 30, order=(20,)),
    ],
    "twin stations in step": lambda: [
        station(),
        station(Sender(255, 190, route=SIDE), 0.4, kind=5),
    ],
    "router": lambda: [
        station(),
        late(station(), -0.001, Route(OTHER, STATION, 14550, 14550)),
        late(vehicle(), 0.001, Route(STATION, OTHER, 14550, 14550)),
    ],
    "late copies": lambda: [
        lossy(station(per_s=10), 0.3),
        late(station(per_s=10), 2.5, SIDE),
        late(vehicle(), 2.5, SIDE.back),
    ],
    "heavy loss": lambda: [lossy(station(per_s=50), 0.7)],
    "corrections": lambda: [station(), stream(Sender(250, 1, route=SIDE), "GPS_RTCM_DATA", 10)],
    "restarted station": lambda: [
        station(end_s=40),
        station(Sender(255, 190, route=UP._replace(source_port=5000)), 42, order=(400, 0, 21196)),
    ],
    "handover": lambda: [station(end_s=40), station(Sender(254, 190, route=SIDE), 42)],
    "the station's own emergency": lambda: [station(order=(185, 1))],
    "a stranger asks for data": lambda: [
        station(),
        [Sender(9, 9, route=SIDE).command(ATTACK_S, 512, 148)],
    ],
    "log download": lambda: [
        station(),
        stream(Sender(1, 1, route=UP.back), "LOG_DATA", 1500, end_s=33),
    ],
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_links_raise_nothing(written, name):
    assert attacks(written(vehicle(), *ORDINARY[name]())) == []


def test_a_signed_link_may_carry_unsigned_radio_status_and_late_copies(written, site):
    radio = stream(Sender(51, 68, route=UP, version=1), "RADIO_STATUS", 1)
    assert attacks(written(signed_link(), late(signed_link(), 2), radio), site=site) == []


def test_real_recordings_hold_their_vehicle_and_no_attack(shared_data):
    paths = sorted((shared_data / "captures/mavlink").glob("*.[tp][lc]*"))
    assert len(paths) == 8
    for path in paths:
        found = list(skyshrike.scan(path))
        sessions = 2 if path.name.startswith("dronekit") else 1  # its station reboots it
        severity = "info" if path.suffix == ".tlog" else "high"
        assert [(one.kind, one.severity) for one in found] == [("drone", severity)] * sessions


def test_a_vehicle_has_its_track_and_latest_position(written):
    (drone,) = skyshrike.scan(written(vehicle(), station()))
    assert (drone.source, drone.severity) in [(None, "info"), (DRONE.ip, "high")]
    assert len(drone.details["track"]) == LENGTH_S
    latest = {"system": 1, "latitude": 47.3, "longitude": 8.5000359, "altitude_m": 500}
    assert latest.items() <= drone.details.items()


def test_each_log_and_each_boot_is_a_session(tmp_path):
    write_tlog(tmp_path / "a.tlog", spliced(vehicle(end_s=40), vehicle(start_s=45), station()))
    write_tlog(tmp_path / "b.tlog", spliced(vehicle(), station(Sender(254, 190), 30)))
    found = [(one.kind, one.input[-6:]) for one in skyshrike.scan(tmp_path)]
    assert sorted(found) == [("drone", "a.tlog"), ("drone", "a.tlog"), ("drone", "b.tlog")]


def only(found, kind):
    (incident,) = found
    assert incident.kind == kind
    assert abs(incident.start.timestamp() - ATTACK_S) < 0.25  # or the order whose number it reused
    return incident


def test_a_stranger_s_order_is_as_severe_as_it_is_dangerous(tmp_path):
    stranger, severities = Sender(254, 1), []
    for order in (
        stranger.command(ATTACK_S, 176, 1, 9),
        stranger.send(ATTACK_S, "PARAM_SET", target_system=1, param_id=b"FS_GCS_ENABLE"),
        stranger.command(ATTACK_S, 400, 0, 21196),
    ):
        write_tlog(tmp_path / "log", spliced(vehicle(), station(), [order]))
        incident = only(attacks(tmp_path / "log"), INJECTION)
        assert (incident.source, incident.target) == (None, None)
        assert (incident.details["system"], incident.details["component"]) == (254, 1)
        severities.append(incident.severity)
    assert severities == ["medium", "high", "critical"]


def test_a_capture_names_the_intruder_that_borrows_the_station_s_ids(tmp_path):
    order = Sender(255, 190, route=SIDE).command(ATTACK_S, 21)
    write_datagrams(tmp_path / "capture", spliced(vehicle(), station(), [order]))
    incident = only(attacks(tmp_path / "capture"), INJECTION)
    assert (incident.source, incident.target) == (OTHER.ip, DRONE.ip)


@pytest.mark.parametrize("sequence", [0, 50, 53, 54, 55, 56, 57, 58, 200])
def test_an_order_beside_the_station_s_own_count_is_injected(written, sequence):
    order = Sender(255, 190, sequence=sequence, route=UP).command(ATTACK_S, 21)
    only(attacks(written(vehicle(), station(), [order])), INJECTION)


def test_sequence_numbers_alone_are_no_attack(written):
    fork = stream(Sender(255, 190, sequence=99, route=UP), "SYSTEM_TIME", 2)
    assert attacks(written(vehicle(), station(), fork)) == []


@pytest.mark.parametrize(
    ("key", "words"), [(None, "unsigned"), (OTHER_KEY, "site's keys")], ids=["none", "wrong"]
)
def test_a_signed_link_exposes_even_a_patient_second_station(written, site, key, words):
    intruder = station(Sender(254, 190, key=key, route=SIDE), 40.2)[:12]
    (incident,) = attacks(written(signed_link(), intruder), site=site)
    assert incident.kind == INJECTION
    assert words in incident.evidence[0].reason


@pytest.mark.parametrize("link", [signed_link, lambda: [*vehicle(), *station()]])
@pytest.mark.parametrize("route", [UP, SIDE])
def test_an_old_order_is_a_replay(written, link, route):
    order = next(one for one in link() if one.frame[7] == 76)
    only(attacks(written(link(), [order._replace(time_s=ATTACK_S, route=route)])), REPLAY)


def test_old_telemetry_among_the_live_is_a_replay(written):
    old = vehicle()[101:140]
    only(attacks(written(vehicle(), station(), late(old, ATTACK_S - old[0].time_s))), REPLAY)


def test_old_telemetry_in_place_of_the_live_is_a_replay(written):
    live, old = vehicle(end_s=50), vehicle()[101:140]
    only(attacks(written(live, station(), late(old, ATTACK_S - old[0].time_s))), REPLAY)


def test_a_replay_on_a_busy_link_lasts_until_the_live_uptime_returns(written):
    sender, live = Sender(1, 1, route=UP.back), []
    for step, at in enumerate(times(30, 55, per_s=50)):
        if step % 10:
            live.append(sender.send(at, "VFR_HUD", alt=step))
        else:
            live.append(sender.send(at, "ATTITUDE", time_boot_ms=9 + 20 * step))
    old = late(live[300:321], ATTACK_S + 0.01 - live[300].time_s)
    incident = only(attacks(written(live, old)), REPLAY)
    assert incident.end.timestamp() == pytest.approx(EPOCH_S + 50.8, abs=0.001)


def test_heartbeats_by_the_hundred_are_a_flood(written):
    flood = stream(Sender(254, 1, route=SIDE), "HEARTBEAT", 200, 50.3, 55, type=6)
    only(attacks(written(vehicle(), station(), flood)), "flood")


@pytest.mark.parametrize(
    ("order", "action"),
    [
        ((400, 0.3, 21196.4), "disarm by force"),  # PX4 rounds both
        ((400, 256, 21196), "disarm by force"),  # and keeps one byte of the first
        ((400, 0), "disarm"),
        ((400, 1, 21196), "arm"),
        ((208, 2), "release the parachute"),
        ((208, 1), "switch the parachute"),
        ((185, 0), "end flight termination"),
    ],
)
def test_a_command_is_named_by_its_parameters(tmp_path, order, action):
    sent = Sender(254, 1).command(ATTACK_S, *order)
    write_tlog(tmp_path / "log", spliced(vehicle(), station(), [sent]))
    assert only(attacks(tmp_path / "log"), INJECTION).details["command"] == action


@pytest.mark.parametrize(
    ("name", "fields", "severity"),
    [
        ("PARAM_SET", {"param_id": b"MAV_GCS_SYSID"}, "high"),
        ("PARAM_SET", {"param_id": b"MAV_OPTIONS"}, "high"),
        ("PARAM_SET", {"param_id": b"fs_gcs_enable"}, "high"),
        ("PARAM_SET", {"param_id": b"MAV_TELEM_DELAY"}, "medium"),
        ("MISSION_CLEAR_ALL", {"mission_type": mavlink.MAV_MISSION_TYPE_FENCE}, "high"),
        ("MISSION_CLEAR_ALL", {"mission_type": mavlink.MAV_MISSION_TYPE_ALL}, "high"),
        ("MISSION_CLEAR_ALL", {"mission_type": mavlink.MAV_MISSION_TYPE_MISSION}, "medium"),
    ],
)
def test_removing_a_safeguard_is_more_severe(tmp_path, name, fields, severity):
    order = Sender(254, 1).send(ATTACK_S, name, target_system=1, **fields)
    write_tlog(tmp_path / "log", spliced(vehicle(), station(), [order]))
    assert only(attacks(tmp_path / "log"), INJECTION).severity == severity


@pytest.mark.parametrize(
    ("sender", "target"), [((1, 100), (1, 100)), ((254, 100), (0, 100)), ((254, 1), (0, 190))]
)
def test_an_order_to_its_own_sender_or_a_station_is_the_autopilot_s(written, sender, target):
    fields = {"target_system": target[0], "target_component": target[1], "command": 185}
    order = Sender(*sender, route=SIDE).send(ATTACK_S, "COMMAND_LONG", param1=1, **fields)
    only(attacks(written(vehicle(), station(), [order])), INJECTION)


def test_an_order_to_a_component_that_is_not_there_is_the_autopilot_s(written):
    fields = {"target_system": 1, "target_component": 100, "command": 185, "param1": 1}
    order = Sender(254, 1, route=SIDE).send(ATTACK_S, "COMMAND_LONG", **fields)
    only(attacks(written(vehicle(), station(), [order])), INJECTION)
    camera = stream(Sender(1, 100, route=UP.back), "HEARTBEAT", 1, type=30, autopilot=8)
    assert attacks(written(vehicle(), station(), camera, [order])) == []


def test_harmless_commands_do_not_hide_a_lethal_one(written):
    stranger = Sender(254, 1, route=SIDE)
    cover = [stranger.command(ATTACK_S - 0.01, 512, number) for number in range(40)]
    found = attacks(written(vehicle(), station(), cover, [stranger.command(ATTACK_S, 185, 1)]))
    assert only(found, INJECTION).details["command"] == "terminate the flight"


@pytest.mark.parametrize("is_one_place", [True, False])
def test_invented_senders_are_counted_and_hide_no_order(tmp_path, is_one_place):
    frame = Sender(254, 190).send(0, "HEARTBEAT", type=6).frame
    ends = (host(f"10.9.{number >> 8}.{number & 255}") for number in range(30_000))
    routes = (UP._replace(source=one) if is_one_place else Route(OTHER, one, 1, 2) for one in ends)
    crowd = [Sent(ATTACK_S - 0.02, frame, route) for route in routes]
    order = Sender(254, 1, route=SIDE).command(ATTACK_S, 21)
    write_datagrams(tmp_path / "capture", spliced(vehicle(), station(), crowd, [order]))
    scan = skyshrike.scan(tmp_path / "capture")
    with pytest.warns(UserWarning, match="tables were full"):
        found = [one for one in scan if one.kind == INJECTION]
    assert only(found, INJECTION).source == OTHER.ip
    assert scan.summary.evictions["telemetry"] > 20_000


def test_a_link_that_begins_amid_invented_vehicles_is_followed(tmp_path):
    frame = Sender(7, 1).send(0, "HEARTBEAT", type=2, autopilot=3).frame
    crowd = [
        Sent(at, frame, Route(host(f"11.{n >> 16}.{n >> 8 & 255}.{n & 255}"), STATION, 1, 2))
        for n, at in enumerate(times(41.5, 50.5, per_s=10_000))
    ]
    order = Sender(254, 1, route=SIDE).command(ATTACK_S, 21)
    link = vehicle(start_s=42)[::5], station(start_s=42)  # heartbeats alone
    write_datagrams(tmp_path / "capture", spliced(*link, crowd, [order]))
    with pytest.warns(UserWarning, match="tables were full"):
        found = [one for one in skyshrike.scan(tmp_path / "capture") if one.kind == INJECTION]
    assert only(found, INJECTION).source == OTHER.ip


@pytest.mark.parametrize(("command", "kind"), [(21, INJECTION), (512, "flood")])
def test_a_stranger_s_commands_by_the_hundred_are_one_incident(written, command, kind):
    stranger = Sender(254, 1, route=SIDE)
    flood = [stranger.command(at, command) for at in times(50.3, 55, 200)]
    only(attacks(written(vehicle(), station(), flood)), kind)


def test_a_long_track_is_the_same_in_any_batches(tmp_path):
    sender = Sender(1, 1)
    flight = [
        sender.send(at, "GLOBAL_POSITION_INT", lat=470_000_000 + step, lon=85_000_000)
        for step, at in enumerate(times(end_s=9000))
    ]
    write_tlog(tmp_path / "log", flight)
    (whole,) = skyshrike.scan(tmp_path / "log")
    first, *_, last = whole.details["track"]
    assert (first[1], last[1]) == (47, 47.0008999)
    assert list(Scan(tmp_path / "log", limits=Limits(batch_packets=37))) == [whole]


def test_no_output_holds_a_key(written, site):
    setup = Sender(254, 1, route=SIDE).send(ATTACK_S, "SETUP_SIGNING", secret_key=KEY)
    path = written(signed_link(), [setup])
    incident = only(attacks(path, site=site), INJECTION)
    table = skyshrike.features(path, view="mavlink")
    assert table.filter(message="SETUP_SIGNING")["payload"].to_list() == [None]
    text = json.dumps(incident.to_dict()) + table.write_csv()
    assert KEY[:8].hex() not in text
    assert KEY[:8].decode() not in text


def test_batches_and_threads_change_nothing(written):
    flood = stream(Sender(254, 1, route=SIDE), "PING", 200, 20, 24)
    order = Sender(255, 190, route=UP).command(ATTACK_S, 185, 1)
    path = written(vehicle(), station(per_s=5), flood, [order])
    whole = list(skyshrike.scan(path, threads=1))
    assert {one.kind for one in whole} == {"drone", "flood", INJECTION}
    assert list(Scan(path, threads=2, limits=Limits(batch_packets=61))) == whole


def test_a_command_that_is_replayed_with_the_heartbeats_around_it(written):
    sent = station()
    recorded = [one for one in sent if 8 < one.time_s - EPOCH_S < 13]
    found = skyshrike.scan(written(vehicle(), sent, late(recorded, 30.4)))
    assert [one.kind for one in found if one.kind != "drone"] == [REPLAY]
