"""The drone detectors on generated captures, each case beside what must not fire."""

import re
import struct
import subprocess

import numpy as np
import pytest

import skyshrike
from skyshrike.detectors.drones.link_shape import LinkShape
from skyshrike.methods.ebrb.predictor import model_of
from skyshrike.methods.model import Card
from skyshrike.methods.model_file import save_model
from skyshrike.samples import (
    FAMILIES,
    LOOKALIKES,
    ROUTER,
    Host,
    drone_link,
    framing,
    host,
    merge,
    shift,
    write_monitor_pcap,
    write_pcap,
)
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.samples.drones import UNKNOWN
from skyshrike.samples.impairments import hop_channels, lose, one_direction
from skyshrike.samples.packets import EVERYONE, Route, remote
from skyshrike.samples.pcap import write_frames
from skyshrike.samples.video import Video
from skyshrike.samples.wire import typed_bytes

DRONE, PHONE = host("192.168.4.1"), host("192.168.4.2")
DJI = DRONE._replace(mac="60:60:1f:00:00:01")
UP = Route(PHONE, DRONE, 50_000, 7000)
VIDEO = Video(1_000_000, 23)
AT_REST = framing.Sticks(0, 0, 0, 0)
VEHICLE_HEARTBEAT = framing.mavlink_telemetry(0)
STATION_HEARTBEAT = framing.mavlink_control(0, AT_REST)
LINK_WIFI, LINK_COOKED = 105, 113
BEACON, PROBE_RESPONSE = 0x80, 0x50

# These have a controller's clock and video coming back; docs/drones.md lists them as blind spots.
ALIKE_IN_THE_OPEN = {"screen-casting", "polling-bulk", "remote-desktop", "online-game"}
UNLIKE_WHEN_PROTECTED = ["camera-udp", "camera-tcp", "voice-call", "video-call", "polling-small"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "capture.pcap"


@pytest.fixture
def scan(path, rng):
    def drones(*streams, access_point=None):
        if access_point:
            write_monitor_pcap(path, merge(*streams), access_point, rng)
        else:
            write_pcap(path, merge(*streams))
        return drones_in(path)

    return drones


def drones_in(path, **options):
    return [incident for incident in skyshrike.scan(path, **options) if incident.kind == "drone"]


def verdicts(incidents):
    return [
        (one.source, one.target, one.severity, {evidence.detector for evidence in one.evidence})
        for one in incidents
    ]


def flight(rng, family="tello-app", seconds=7, drone=DRONE, controller=PHONE):
    return drone_link(family, seconds, rng, drone=drone, controller=controller, video=VIDEO)


def repeated(route, payload, per_s, seconds):
    return route.datagrams((time_s, payload) for time_s in np.arange(0, seconds, 1 / per_s))


def management(path, mac, count, kind=BEACON, to=EVERYONE):
    sender = Host(mac, "").mac_bytes
    header = bytes([kind, 0, 0, 0]) + to.mac_bytes + 2 * sender
    frames = ((i / 10, header + struct.pack("<H", i << 4) + bytes(14)) for i in range(count))
    write_frames(path, LINK_WIFI, frames)
    return drones_in(path)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_one_incident_in_the_open(scan, rng, family):
    content = "link-sticks" if family == UNKNOWN else "link-protocol"
    detectors = {content, "link-shape", *(["mavlink-vehicle"] if family == "mavlink-udp" else [])}
    assert verdicts(scan(flight(rng, family))) == [(DRONE.ip, PHONE.ip, "high", detectors)]


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_found_by_shape_when_protected(scan, rng, family):
    found = scan(flight(rng, family), access_point=DRONE)
    assert verdicts(found) == [(DRONE.mac, PHONE.mac, "medium", {"link-shape"})]
    assert "flow" not in found[0].details


@pytest.mark.parametrize("impairment", [lose, hop_channels])
def test_shape_survives_a_poor_adapter(scan, rng, impairment):
    found = scan(impairment(flight(rng, seconds=20), rng), access_point=DRONE)
    assert [(one.source, one.target) for one in found] == [(DRONE.mac, PHONE.mac)]


@pytest.mark.parametrize("sender", [DRONE, PHONE])
def test_one_protected_direction_has_no_shape(scan, rng, sender):
    assert scan(one_direction(flight(rng), sender), access_point=DRONE) == []


@pytest.mark.parametrize("name", sorted(LOOKALIKES.keys() - ALIKE_IN_THE_OPEN))
def test_lookalikes_pass_in_the_open(scan, rng, name):
    assert scan(LOOKALIKES[name](PHONE, 7, rng)) == []


@pytest.mark.parametrize("name", UNLIKE_WHEN_PROTECTED)
def test_lookalikes_pass_when_protected(scan, rng, name):
    assert scan(LOOKALIKES[name](PHONE, 7, rng), access_point=ROUTER) == []


@pytest.mark.parametrize(("repeats", "count"), [(1, 0), (3, 1)])
def test_a_glimpse_counts_only_when_it_repeats(scan, repeats, count):
    glimpse = merge(repeated(UP, bytes(10), 31, 0.4), repeated(UP.back, bytes(1400), 53, 0.4))
    assert len(scan(*(shift(glimpse, 30 * i) for i in range(repeats)))) == count


def test_a_far_end_on_the_internet_is_a_game(scan, rng):
    assert scan(flight(rng, UNKNOWN, drone=remote(rng))) == []


def test_two_drones_are_two_incidents(scan, rng):
    other = host("192.168.4.9")
    found = scan(flight(rng), flight(rng, "bebop", drone=other))
    assert sorted(one.source for one in found) == [DRONE.ip, other.ip]


def test_an_incident_says_what_was_measured(scan, rng):
    packets = flight(rng, drone=DJI)
    (found,) = scan(packets)
    reasons = {evidence.detector: evidence.reason for evidence in found.evidence}
    assert re.fullmatch(r"Drone link: Tello, control at \d\d/s, video at .+bit/s", found.summary)
    assert re.match(r"50-byte packets every 2\d ms with \d+% jitter; video", reasons["link-shape"])
    assert "weak evidence" in reasons["maker-prefix"]
    assert (found.source, found.details["make"], found.details["mac"]) == (DJI.ip, "DJI", DJI.mac)


@pytest.mark.parametrize("payload", [bytes(10), b"\xa5\x80\x80\x80\x80", STATION_HEARTBEAT])
def test_the_flow_is_that_of_the_control_packets(scan, payload):
    down = Route(DRONE, PHONE, 6000, 6001)
    (found,) = scan(repeated(UP, payload, 47, 4), repeated(down, bytes(1400), 29, 4))
    assert found.details["flow"] == {
        "protocol": 17,
        "source": DRONE.ip,
        "source_port": 7000,
        "target": PHONE.ip,
        "target_port": 50_000,
    }


@pytest.mark.parametrize("case", ["open", "protected", "maker"])
def test_the_filter_selects_the_packets(scan, rng, path, tshark, case):
    link = repeated(Route(DJI, PHONE, 1, 2), bytes(9), 1, 5) if case == "maker" else flight(rng)
    other = repeated(Route(host("192.168.4.7"), DRONE, 1, 2), bytes(9), 1, 5)
    (found,) = scan(link, other, access_point=DRONE if case == "protected" else None)
    command = [tshark, "-n", "-r", path, "-Y", found.filter]
    assert len(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()) == len(
        link
    )


def test_a_heartbeat_a_second_is_a_drone(scan):
    found = scan(repeated(UP.back, VEHICLE_HEARTBEAT, 1, 600))
    assert verdicts(found) == [(DRONE.ip, PHONE.ip, "high", {"link-protocol"})]


def test_a_heartbeat_a_second_is_heard_beside_video(scan):
    found = scan(repeated(UP.back, VEHICLE_HEARTBEAT, 1, 9), repeated(UP.back, bytes(1400), 99, 9))
    assert [one.source for one in found] == [DRONE.ip]


def test_a_controller_alone_is_medium(scan, rng):
    found = scan(one_direction(flight(rng), PHONE))
    assert verdicts(found) == [(DRONE.ip, PHONE.ip, "medium", {"link-protocol"})]


@pytest.mark.parametrize("times_s", [[50], [50, 50.1], [20, 70, 120, 170]])
def test_stray_checksums_are_no_drone(scan, times_s):
    strays = UP.datagrams((time_s, framing.short_toy_sticks(0, AT_REST)) for time_s in times_s)
    assert scan(strays, repeated(UP, bytes(8), 5, 200), repeated(UP.back, bytes(8), 5, 200)) == []


GROUPS = [
    EVERYONE,
    EVERYONE._replace(ip="192.168.4.255"),
    host("192.168.4.255"),
    Host("01:00:5e:00:00:fb", "224.0.0.251"),
]


@pytest.mark.parametrize("group", GROUPS)
def test_a_ground_stations_broadcast_is_no_drone(scan, group):
    assert scan(repeated(Route(PHONE, group, 14550, 14550), STATION_HEARTBEAT, 20, 30)) == []


def test_a_ground_station_that_greets_nobody_is_no_drone(scan):
    assert scan(repeated(UP, STATION_HEARTBEAT, 1, 120)) == []


@pytest.mark.parametrize("group", GROUPS)
def test_a_vehicles_broadcast_has_no_target(scan, group):
    found = scan(repeated(Route(DRONE, group, 14550, 14550), VEHICLE_HEARTBEAT, 1, 10))
    assert [(one.source, one.target) for one in found] == [(DRONE.ip, None)]


@pytest.mark.parametrize(
    "payload", [b"\x11\x80\x7f\x00\x80\x22", b"\x11" + 4 * struct.pack("<H", 1500)]
)
def test_sticks_need_no_video_and_no_answer(scan, payload):
    found = scan(repeated(UP, payload, 20, 5))
    assert verdicts(found) == [(DRONE.ip, PHONE.ip, "medium", {"link-sticks"})]


def test_sticks_must_be_steady_constant_and_centred(scan, rng):
    centred = b"\x11\x80\x80\x80\x80"
    changing = [(time_s, centred + rng.bytes(20)) for time_s in np.arange(0, 9, 0.05)]
    assert scan(UP.datagrams(changing)) == []
    assert scan(UP.datagrams((time_s, centred) for time_s in rng.uniform(0, 9, 270))) == []
    assert scan(repeated(UP, centred, 1, 60)) == []
    assert scan(repeated(UP, b"\x11\x22\x33\x44\x55", 20, 9)) == []


@pytest.mark.parametrize(
    ("mac", "make"), [(DJI.mac, "DJI"), ("ec:5b:cd:e0:00:01", "Autel Robotics")]
)
def test_a_makers_beacons_are_weak_evidence(path, mac, make):
    found = management(path, mac, 600)
    assert verdicts(found) == [(mac, None, "low", {"maker-prefix"})]
    assert found[0].details == {"make": make, "mac": mac}


def test_a_neighbouring_28_bit_block_is_not_the_makers(path):
    assert management(path, "ec:5b:cd:10:00:01", 50) == []


def test_one_frame_may_be_damage(path):
    assert management(path, DJI.mac, 1) == []


def test_a_passer_by_is_no_controller(path):
    assert management(path, DJI.mac, 5, PROBE_RESPONSE, to=PHONE)[0].target is None


def test_a_scanner_is_no_controller(scan, rng):
    (found,) = scan(flight(rng, drone=DJI), port_scan(host("192.168.4.66"), DJI, rng))
    assert (found.target, found.details.get("targets")) == (PHONE.ip, None)


def test_a_prefix_shared_with_car_kits_is_believed_less(path):
    (older,), (newer,) = (management(path, f"{p}:00:00:01", 5) for p in ("90:03:b7", "90:3a:e6"))
    assert older.belief < newer.belief
    assert "car kits" in older.evidence[0].reason


def test_an_address_that_is_only_sent_to_is_no_drone(scan):
    assert scan(repeated(Route(PHONE, DJI, 1, 2), bytes(9), 5, 10)) == []


@pytest.mark.parametrize("reply_bytes", [9, 900])
def test_a_maker_is_found_on_either_side(scan, reply_bytes):
    route = Route(DJI, PHONE, 1, 2)
    found = scan(repeated(route, bytes(500), 2, 9), repeated(route.back, bytes(reply_bytes), 2, 9))
    assert verdicts(found) == [(DJI.ip, PHONE.ip, "low", {"maker-prefix"})]


def test_hosts_routed_through_a_drone_are_not_drones(scan, rng):
    far = [remote(rng)._replace(mac=DJI.mac) for _ in range(3)]
    found = scan(*(repeated(Route(one, PHONE, 443, 2), bytes(900), 5, 5) for one in far))
    assert [(one.source, one.target) for one in found] == [(DJI.mac, None)]


@pytest.mark.parametrize("drone", [DRONE, DJI])
def test_a_makers_controller_is_not_a_second_drone(scan, rng, drone):
    found = scan(flight(rng, drone=drone, controller=PHONE._replace(mac="60:60:1f:00:00:02")))
    assert verdicts(found) == [
        (DRONE.ip, PHONE.ip, "high", {"link-protocol", "link-shape", "maker-prefix"})
    ]


def test_a_maker_joins_the_shape_of_protected_frames(scan, rng):
    found = scan(flight(rng, drone=DJI), access_point=DJI)
    assert verdicts(found) == [(DJI.mac, PHONE.mac, "high", {"link-shape", "maker-prefix"})]


def test_cooked_frames_that_name_only_their_sender_make_one_incident(path, rng):
    frames = (
        (one.time_s, struct.pack("!HHH8s", 0, 1, 6, one.source.mac_bytes) + typed_bytes(one))
        for one in flight(rng, seconds=15, drone=DJI)
    )
    write_frames(path, LINK_COOKED, frames)
    assert [one.details["make"] for one in drones_in(path)] == ["DJI"]


def test_beacons_alone_run_only_the_maker_detector(path):
    management(path, DJI.mac, 5)
    list(result := skyshrike.scan(path))
    assert {"link-shape", "link-protocol", "link-sticks"} <= result.summary.not_run.keys()
    assert "maker-prefix" not in result.summary.not_run


def test_the_printed_rules_are_the_tuned_model(scan, rng, path, tmp_path):
    bundled = scan(flight(rng), access_point=DRONE)
    rules = tmp_path / "rules.toml"
    rules.write_text(LinkShape.bundled_text())
    assert drones_in(path, rules=rules) == bundled != []


def test_the_model_was_tuned_from_the_present_expert_rules():
    def outline(rules):
        references = [[one.references for one in group.features] for group in rules.groups]
        return references, [(rule.name, dict(rule.when)) for rule in rules.rules]

    assert outline(LinkShape.bundled_rules()) == outline(LinkShape.expert_rules())


@pytest.mark.parametrize(("role", "version"), [("classifier", 1), ("link-shape", 0)])
def test_another_model_is_refused(tmp_path, monkeypatch, role, version):
    model = tmp_path / "other.safetensors"
    save_model(model_of(LinkShape.expert_rules(), Card("ebrb", role, version)), model)
    monkeypatch.setattr(LinkShape, "model_file", lambda: model)
    with pytest.raises(skyshrike.InputError, match="not a link-shape model"):
        LinkShape.bundled_rules()
