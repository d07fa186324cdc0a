"""Attacks on Wi-Fi itself, each beside the ordinary traffic that looks most like it."""

import struct
import subprocess
from collections import Counter

import pytest

import skyshrike
from benchmarks.radio import KINDS
from benchmarks.radio_splices import splices
from benchmarks.real_captures import labelled
from skyshrike.pipeline.scan import Scan
from skyshrike.samples import FAMILIES, Host, drone_link, merge, shift, wifi, write_pcap
from skyshrike.samples.attacks.radio import beacon_flood, deauth_flood, evil_twin
from skyshrike.samples.impairments import one_direction
from skyshrike.samples.pcap import EPOCH_S, LINK_ETHERNET, write_frames
from skyshrike.samples.video import Video
from skyshrike.samples.wifi import AccessPoint, Subtype, beacons, later, random_mac
from skyshrike.samples.wire import typed_bytes
from skyshrike.views.shards import Limits
from tests.traffic import parties, seeded

OFFICE = AccessPoint("00:11:22:00:00:01", b"Office", uptime_s=900_000)
DRONE = AccessPoint("60:60:1f:a1:b2:c3", b"TELLO-A1B2C3", security=wifi.OPEN, uptime_s=60)
CLIENT, STRANGER, LAPTOP = "02:aa:00:00:00:01", "02:bb:00:00:00:02", "00:1b:21:00:00:03"
EVERYONE = "ff:ff:ff:ff:ff:ff"
SITE = f'[[networks]]\nssid = "Office"\nbssids = ["{OFFICE.bssid}"]'
RADIOTAP_BYTES = 15
TO_DS, FROM_DS, PROTECTED = 1, 2, 0x40


@pytest.fixture
def rng():
    return seeded()


@pytest.fixture
def scan(tmp_path):
    def attacks(*scenarios, site=""):
        wifi.write_air(tmp_path / "air.pcap", *scenarios)
        (tmp_path / "site.toml").write_text(site)
        return radio_attacks(skyshrike.scan(tmp_path / "air.pcap", site=tmp_path / "site.toml"))

    return attacks


def radio_attacks(incidents):
    return [incident for incident in incidents if incident.kind in KINDS]


def span_s(incident, origin_s=EPOCH_S):
    return incident.start.timestamp() - origin_s, incident.end.timestamp() - origin_s


def data(point, client, start_s, end_s, *, per_s=20, direction=TO_DS):
    ends = (client, point.bssid) if direction == TO_DS else (point.bssid, client)
    frames = []
    for count in range(round((end_s - start_s) * per_s)):
        frame = bytearray(point.frame(0, *ends, bytes(60), count, direction | PROTECTED))
        frame[RADIOTAP_BYTES] = 0x08
        frames.append((start_s + count / per_s, bytes(frame)))
    return frames


def dismissals(point, client, times_s, reason, first_number=2000):
    fields = Subtype.DEAUTHENTICATION, point.bssid, client, struct.pack("<H", reason)
    return [(at, point.frame(*fields, first_number + count)) for count, at in enumerate(times_s)]


def stranger(rng, **fields):
    point = AccessPoint(random_mac(rng), rng.bytes(4).hex().encode())
    return point._replace(uptime_s=rng.uniform(1e4, 1e7))._replace(**fields)


@pytest.mark.parametrize(
    ("name", "kind", "named", "span"),
    [
        ("deauth-flood-mixed", "deauth-flood", "f2:3d:03:b2:71:9f", (72.2, 108.6)),
        ("deauth-burst-targeted", "deauth-flood", "30:3a:64:e1:76:11", (4.3, 4.3)),
        ("deauth-slow", "deauth-flood", "a8:02:db:02:e1:84", (2.4, 41.1)),
        ("beacon-flood-one-ssid", "beacon-flood", '73 invented networks named "CASA', (2.2, 12.3)),
    ],
)
def test_each_public_attack_is_one_incident(shared_data, name, kind, named, span):
    scan = skyshrike.scan(shared_data / f"captures/wifi/{name}.pcap")
    (found,) = scan
    assert (found.kind, found.source, found.severity) == (kind, None, "medium")
    assert named in found.summary
    assert span_s(found, scan.summary.start.timestamp()) == pytest.approx(span, abs=0.06)


@pytest.mark.filterwarnings("ignore")
def test_no_other_public_capture_of_the_air_has_one(shared_data):
    captures = labelled(shared_data, "benign", "drone", "drone-fragment", "remote-id")
    paths = [one.path for one in captures if one.path.parent.name != "benign"]
    assert len(paths) > 25
    assert [path.name for path in paths if radio_attacks(skyshrike.scan(path))] == []


@pytest.mark.filterwarnings("ignore")
def test_attacks_spliced_into_public_captures_are_found_in_time(shared_data, tmp_path):
    names = "wpa-induction.pcap", "jjrc-h68-connect.pcapng", "e99-k3pro-takeoff-land.pcap"
    tries = [one for one in splices(shared_data) if one.background.name in names]
    assert {one.kind for one in tries} == set(KINDS)
    assert sum(one.is_found(tmp_path) for one in tries) >= 0.95 * len(tries)


def test_a_deauthentication_flood_accuses_nobody_and_names_its_victims(scan, rng):
    (found,) = scan(beacons(OFFICE, 20, rng), later(deauth_flood(OFFICE, CLIENT, rng), 5))
    assert parties([found]) == [("deauth-flood", None, CLIENT)]
    expected = {"bssid": OFFICE.bssid, "ssid": "Office", "channel": 6, "clients": [CLIENT]}
    assert found.details.items() >= (expected | {"frames": 500}).items()
    assert span_s(found) == pytest.approx((5, 15), abs=0.1)


def test_a_flood_matters_more_on_a_drone_and_less_on_a_neighbour(scan, rng):
    neighbour = stranger(rng)
    floods = [
        beacons(point, 10, rng) + later(deauth_flood(point, None, rng, seconds=3), 5)
        for point in (OFFICE, DRONE, neighbour)
    ]
    severities = {one.target: one.severity for one in scan(*floods)}
    assert severities == {OFFICE.bssid: "medium", DRONE.bssid: "high", neighbour.bssid: "medium"}
    severities = {one.target: one.severity for one in scan(*floods, site=SITE)}
    assert (severities[OFFICE.bssid], severities[neighbour.bssid]) == ("medium", "low")


def test_dismissals_are_forged_if_the_access_point_goes_on_serving_the_client(scan, rng):
    frames = dismissals(OFFICE, CLIENT, range(3, 7), wifi.INACTIVE)
    served = data(OFFICE, CLIENT, 0, 10, direction=FROM_DS)
    assert scan(beacons(OFFICE, 10, rng), frames) == []
    assert parties(scan(beacons(OFFICE, 10, rng), frames, served)) == [
        ("deauth-flood", None, CLIENT)
    ]


def test_a_client_that_is_forged_off_each_time_it_returns(scan, rng):
    attacker = OFFICE._replace(signal_dbm=-30)
    returns = [later(wifi.joining(OFFICE, CLIENT), at + 0.5) for at in range(3, 9)]
    frames = dismissals(attacker, CLIENT, range(3, 9), wifi.NOT_ASSOCIATED)
    assert parties(scan(beacons(OFFICE, 10, rng), frames, *returns)) == [
        ("deauth-flood", None, CLIENT)
    ]


def roaming(rng):
    """Mixed makers, bands and protection under one name."""
    points = [
        stranger(rng, ssid=b"Campus-2024", channel=channel, security=security)
        for channel in (1, 6, 11, 36, 149)
        for security in (wifi.WPA2, wifi.WPA3)
    ]
    heard = [later(beacons(point, 20, rng), at) for at, point in enumerate(points)]
    return [*heard, wifi.roaming(points * 2, CLIENT, 1.0)]


def departed_client(rng):
    return [later(wifi.dismissal(OFFICE, CLIENT, frames=10), at) for at in (3, 5, 7, 9, 11)]


def wrong_password(_rng):
    attempts = [later(wifi.joining(OFFICE, CLIENT), at) for at in range(20)]
    return [*attempts, dismissals(OFFICE, CLIENT, [at + 0.9 for at in range(20)], 15)]


def forgotten_client(_rng):
    sent = data(OFFICE, CLIENT, 2, 15)
    return [sent, dismissals(OFFICE, CLIENT, [at + 0.001 for at, _ in sent], wifi.NOT_ASSOCIATED)]


def restart(rng):
    """It dismisses everyone, and returns with a new clock on a new channel."""
    point = stranger(rng)
    farewells = [dismissals(point, random_mac(rng), [5.0], wifi.LEAVING) for _ in range(60)]
    back = later(beacons(point._replace(uptime_s=0.1, channel=11), 5, rng), 9)
    return [beacons(point, 5, rng), dismissals(point, EVERYONE, [5, 5.1, 5.2], 3), *farewells, back]


def dense(rng):
    return [beacons(stranger(rng, signal_dbm=-60), 3, rng) for _ in range(200)]


def power_returns(rng):
    """Ten access points with eight networks each, which share a clock and sequence numbers."""
    frames = []
    for _ in range(10):
        radio = stranger(rng, uptime_s=-4, signal_dbm=int(rng.integers(-85, -45)))
        points = [radio._replace(bssid=random_mac(rng), ssid=b"net%d" % n) for n in range(8)]
        up_s = rng.uniform(5, 12)
        frames += [points[n % 8].beacon(up_s + n * 0.0128, n) for n in range(240)]
    return [frames]


def wardriving(rng):
    frames = []
    for at_s in rng.uniform(0, 20, 240):
        point = stranger(rng, signal_dbm=int(rng.integers(-92, -65)))
        number = int(rng.integers(4096))
        frames += [point.beacon(at_s + n * 0.1024, number + n) for n in range(rng.integers(1, 5))]
    return [frames]


def hidden_names(rng):
    return [
        later(beacons(stranger(rng, ssid=name, security=security), 10, rng), at)
        for name in (b"", bytes(6))
        for at, security in ((0, wifi.WPA2), (5, wifi.OPEN))
    ]


def flipped_bits(rng):
    frames = []
    for time_s, frame in beacons(stranger(rng), 200, rng):
        damaged = bytearray(frame)
        if rng.random() < 0.2:
            damaged[rng.integers(RADIOTAP_BYTES + 2, len(frame))] ^= 1 << rng.integers(8)
        frames.append((time_s, bytes(damaged)))
    return [frames]


def drone_changes_address(rng):
    return [beacons(DRONE, 8, rng), later(beacons(DRONE._replace(bssid=STRANGER), 8, rng), 8)]


def drone_in_two_bands(rng):
    second = DRONE._replace(bssid="62:60:1f:a1:b2:c4", channel=149)
    return [beacons(DRONE, 8, rng), beacons(second, 8, rng)]


def phone_reconnects(rng):
    back = later(wifi.joining(DRONE, STRANGER), 7) + data(DRONE, STRANGER, 7.1, 12)
    return [beacons(DRONE, 12, rng), data(DRONE, CLIENT, 0, 5), back]


def two_clients_of_an_office(_rng):
    return [data(OFFICE, CLIENT, 0, 15), later(wifi.joining(OFFICE, LAPTOP), 5)]


@pytest.mark.parametrize(
    "scenario",
    [
        *(roaming, departed_client, wrong_password, forgotten_client, restart, dense),
        *(power_returns, wardriving, hidden_names, flipped_bits, drone_changes_address),
        *(drone_in_two_bands, phone_reconnects, two_clients_of_an_office),
    ],
)
def test_ordinary_air_raises_nothing(scan, rng, scenario):
    scenarios = beacons(OFFICE, 20, rng), *scenario(rng)
    assert scan(*scenarios) == []
    hopping = [frame for frame in wifi.together(*scenarios) if frame[0] % 2.6 < 0.2]
    assert scan(hopping) == []


def test_damaged_beacons_are_counted_and_raise_nothing(tmp_path, rng):
    frames = beacons(OFFICE, 1024, rng)
    for at in range(500, 10_000, 1000):
        time_s, frame = frames[at]
        rsn_at = frame.rindex(bytes([wifi.RSN, 20]))
        frames[at] = time_s, frame[:rsn_at] + b"\x30\x00" if at < 5000 else frame[: rsn_at - 12]
    wifi.write_air(tmp_path / "air.pcap", frames)
    (tmp_path / "site.toml").write_text(SITE)
    assert list(skyshrike.scan(tmp_path / "air.pcap", site=tmp_path / "site.toml")) == []
    damaged = skyshrike.features(tmp_path / "air.pcap", view="radio")["damaged"]
    assert (len(damaged), damaged.sum()) == (10_000, 10)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"ssid": b"Office", "per_s": 5},
        {"networks": 40, "keeps_time": True},
        {"networks": 40, "ssid": b"Office"},
    ],
    ids=str,
)
def test_a_beacon_flood_is_one_incident_for_as_long_as_it_lasts(scan, rng, options):
    (found,) = scan(beacons(OFFICE, 20, rng), later(beacon_flood(rng, **options), 5))
    assert parties([found]) == [("beacon-flood", None, None)]
    assert found.details.get("ssid") == ("Office" if "ssid" in options else None)
    assert span_s(found) == pytest.approx((5, 15), abs=0.3)


def test_an_unlisted_address_with_our_name_is_a_twin_from_its_first_beacon(scan, rng):
    honest, twin = beacons(OFFICE, 10, rng), [OFFICE._replace(bssid=STRANGER).beacon(5, 0)]
    assert scan(honest, twin) == []
    (found,) = scan(honest, twin, site=SITE)
    assert parties([found]) == [("evil-twin", STRANGER, OFFICE.bssid)]
    assert STRANGER in found.summary
    assert OFFICE.bssid in found.summary


@pytest.mark.parametrize(
    ("point", "options", "source", "detector"),
    [
        (OFFICE, {}, None, "cloned-twin"),
        (OFFICE, {"channel": 11}, None, "cloned-twin"),
        (OFFICE, {"channel": 36}, None, "cloned-twin"),
        (OFFICE, {"bssid": STRANGER, "is_open": True}, STRANGER, "open-twin"),
        (DRONE, {"bssid": STRANGER}, STRANGER, "drone-twin"),
    ],
)
def test_twins_that_show_without_a_site_file(scan, rng, point, options, source, detector):
    (found,) = scan(beacons(point, 40, rng), later(evil_twin(point, rng, **options), 10))
    assert parties([found]) == [("evil-twin", source, point.bssid)]
    assert [evidence.detector for evidence in found.evidence] == [detector]
    assert span_s(found) == pytest.approx((10, 30), abs=0.3)


def test_a_twin_that_copies_the_clock_onto_another_channel(scan, rng):
    found = scan(beacons(OFFICE, 10, rng), beacons(OFFICE._replace(channel=11), 10, rng))
    assert parties(found) == [("evil-twin", None, OFFICE.bssid)]


@pytest.mark.parametrize(
    ("rival", "held_s", "is_forced", "words"),
    [
        (STRANGER, 15, False, "joins"),
        (STRANGER, 5, True, "takes over"),
        (LAPTOP, 5, False, "takes over"),
    ],
)
def test_a_second_station_on_a_drones_network(scan, rng, rival, held_s, is_forced, words):
    flood = later(deauth_flood(DRONE, CLIENT, rng, seconds=2), 5) * is_forced
    joins = later(wifi.joining(DRONE, rival), 7) + data(DRONE, rival, 7.1, 15)
    found = scan(beacons(DRONE, 15, rng), data(DRONE, CLIENT, 0, held_s), flood, joins)
    assert Counter(one.kind for one in found) == +Counter(
        {"link-hijack": 1, "deauth-flood": is_forced}
    )
    (hijack,) = (one for one in found if one.kind == "link-hijack")
    assert (hijack.source, hijack.target, hijack.severity) == (rival, DRONE.bssid, "high")
    assert hijack.details["controller"] == CLIENT
    assert words in hijack.summary


def flight(family, seconds, rng, controller=None):
    return drone_link(family, seconds, rng, controller=controller, video=Video(100_000, 10))


def scan_ip(folder, *flights):
    write_pcap(folder / "ip.pcap", merge(*flights))
    return radio_attacks(skyshrike.scan(folder / "ip.pcap"))


@pytest.mark.parametrize("family", ["tello-app", "ar-drone", "bebop", "ky-ufo-udp7099", "dji-duml"])
@pytest.mark.parametrize("copies_address", [False, True])
def test_a_second_host_commands_a_drone(tmp_path, rng, family, copies_address):
    make = FAMILIES[family]
    rival = Host(STRANGER, make.controller.ip if copies_address else "192.168.1.99")
    commands = shift(one_direction(flight(family, 3, rng, rival), rival), 4)
    found = scan_ip(tmp_path, flight(family, 8, rng), commands)
    source = STRANGER if copies_address else rival.ip
    assert parties(found) == [("link-hijack", source, make.drone.ip)]


def test_a_second_ground_station_is_no_hijack(tmp_path, rng):
    second = shift(flight("mavlink-udp", 4, rng, Host(LAPTOP, "192.168.144.50")), 3)
    assert scan_ip(tmp_path, flight("mavlink-udp", 8, rng), second) == []


def test_a_phone_that_returns_with_new_addresses_is_no_hijack(tmp_path, rng):
    back = shift(flight("tello-app", 4, rng, Host(STRANGER, "192.168.10.3")), 6)
    assert scan_ip(tmp_path, flight("tello-app", 4, rng), back) == []


@pytest.mark.parametrize("relay_ip", ["192.168.10.2", "192.168.10.9"], ids=["routed", "translated"])
def test_a_relayed_controller_is_no_hijack(tmp_path, rng, relay_ip):
    make, relay, ttl_at = FAMILIES["tello-app"], Host(LAPTOP, relay_ip), 10
    frames = []
    for packet in one_direction(flight("tello-app", 6, rng), make.controller):
        forwarded = bytearray(typed_bytes(packet._replace(source=relay)))
        forwarded[ttl_at] -= 1
        frames += [
            (packet.time_s, make.drone.mac_bytes + make.controller.mac_bytes + typed_bytes(packet)),
            (packet.time_s + 0.001, make.drone.mac_bytes + relay.mac_bytes + forwarded),
        ]
    write_frames(tmp_path / "ip.pcap", LINK_ETHERNET, wifi.together(frames))
    assert [one.kind for one in skyshrike.scan(tmp_path / "ip.pcap")] == ["drone"]


@pytest.fixture
def every_attack(tmp_path, rng):
    wifi.write_air(
        tmp_path / "all.pcap",
        beacons(OFFICE, 20, rng) + beacons(DRONE, 20, rng) + data(DRONE, CLIENT, 0, 20),
        later(deauth_flood(OFFICE, CLIENT, rng) + beacon_flood(rng), 3),
        later(evil_twin(OFFICE, rng) + wifi.joining(DRONE, STRANGER), 6),
    )
    return tmp_path / "all.pcap"


def test_batches_and_threads_change_nothing(every_attack):
    whole = list(skyshrike.scan(every_attack))
    assert sorted(one.kind for one in radio_attacks(whole)) == sorted(KINDS)
    for threads, batch_packets in ((1, 37), (2, 500)):
        limits = Limits(batch_packets=batch_packets)
        assert list(Scan(every_attack, threads=threads, limits=limits)) == whole


def test_full_tables_are_counted_and_keep_the_busy_networks(every_attack):
    scan = Scan(every_attack, limits=Limits(hosts=64))
    assert sorted(one.kind for one in radio_attacks(scan)) == sorted(KINDS)
    assert scan.summary.evictions["air"] > 400


def test_filters_select_the_packets_in_wireshark(every_attack, tshark):
    for incident in radio_attacks(skyshrike.scan(every_attack)):
        command = tshark, "-r", every_attack, "-Y", incident.filter
        assert subprocess.run(command, capture_output=True, check=True).stdout


def scripted(point, start_s, end_s, per_s=10):
    """Beacons as a script writes them, with neither a clock nor sequence numbers."""
    times_s = (start_s + count / per_s for count in range(round((end_s - start_s) * per_s)))
    return [point._replace(uptime_s=-at).beacon(at, 0) for at in times_s]


@pytest.mark.parametrize("start_s", [3, 10])
@pytest.mark.parametrize("point", [OFFICE, DRONE], ids=["office", "drone"])
def test_a_network_that_has_just_started_holds_its_name(scan, point, start_s):
    twin = point._replace(bssid=STRANGER, security=wifi.OPEN, uptime_s=-start_s + 0.1)
    copied = [one for one in beacons(twin, 20, seeded()) if one[0] >= start_s]
    (found,) = scan(beacons(point._replace(uptime_s=1), 30, seeded()), copied)
    assert parties([found]) == [("evil-twin", STRANGER, point.bssid)]


def test_an_open_twin_without_a_clock_need_not_be_late(scan):
    twin = OFFICE._replace(bssid=STRANGER, security=wifi.OPEN)
    (found,) = scan(scripted(OFFICE, 0, 8, per_s=1), scripted(twin, 0.5, 8, per_s=1))
    assert parties([found]) == [("evil-twin", STRANGER, OFFICE.bssid)]


def test_a_flood_of_drones_names_is_no_swarm(tmp_path, rng):
    names = [stranger(rng, ssid=b"TELLO-%06X" % count) for count in range(300)]
    flood = [
        one for at, point in enumerate(names) for one in scripted(point, at / 50, at / 50 + 0.1)
    ]
    toy = DRONE._replace(bssid=STRANGER, ssid=b"TELLO-FFFFFF")
    wifi.write_air(tmp_path / "air.pcap", flood, beacons(DRONE, 5, rng), beacons(toy, 30, rng))
    found = {(one.kind, one.source) for one in Scan(tmp_path / "air.pcap")}
    assert found == {("beacon-flood", None), ("drone", DRONE.bssid), ("drone", STRANGER)}


@pytest.mark.parametrize(("ignored", "expected"), [("192.168.10.3", 0), ("192.168.10.4", 1)])
def test_a_spectator_that_is_ignored_by_its_ip_address_may_join(scan, rng, ignored, expected):
    def commands(client, last_byte, start_s):
        udp = struct.pack(">4H", 9000, 8889, 18, 0) + b"rc 0 0 0 0"
        ends = bytes([192, 168, 10, last_byte, 192, 168, 10, 1])
        body = bytes.fromhex("aaaa030000000800 4500002600000000 40110000") + ends + udp
        frames = later(wifi.joining(DRONE, client), start_s)
        for count in range(200):
            frame = bytearray(DRONE.frame(0, client, DRONE.bssid, body, count, TO_DS))
            frame[RADIOTAP_BYTES] = 0x08
            frames.append((start_s + 2 + count / 20, bytes(frame)))
        return frames

    air = beacons(DRONE, 20, rng), commands(CLIENT, 2, 1), commands(LAPTOP, 3, 5)
    assert len(scan(*air, site=f'[[ignore]]\nsource = "{ignored}"')) == expected
