"""Drones that announce themselves, against the shared captures' notes and tshark."""

import struct
import subprocess
import zlib

import polars as pl
import pytest

import skyshrike
from benchmarks.remote_id import FIELD, real_frames
from skyshrike.samples.pcap import write_frames
from skyshrike.samples.remote_id import (
    LINK_BLUETOOTH,
    NO_FIX,
    Aircraft,
    remote_id_advertisements,
    remote_id_beacons,
    remote_id_element,
    route_through,
)
from skyshrike.samples.wifi import AccessPoint, beacons, element, write_air
from tests.traffic import seeded

POINT = AccessPoint("02:00:00:00:00:01", b"RID")
ROUTE = route_through([FIELD, FIELD.moved(100, 0, 50)], 10)
AIRCRAFT = Aircraft("1ABCF0123456789", ROUTE, FIELD.moved(-20, 0), "CHE-OP-1")
RADIOTAP_BYTES = 15


def drones(*paths):
    return [one for one in skyshrike.scan(list(paths)) if one.kind == "drone"]


def air(folder, *scenarios):
    write_air(folder / "air.pcap", *scenarios)
    return folder / "air.pcap"


@pytest.mark.parametrize(
    ("name", "expected", "first"),
    [
        (
            "odid-wifi-beacon.pcap",
            {"serial": "MFG1A0123456789", "operator_longitude": -122.9726866},
            [45.5457468, -122.9681496],
        ),
        (
            "odid-wifi-nan-and-beacon.pcap",
            {"serial": None, "operator_id": "GBR-OP-123ABCD", "carriers": ["beacon", "nan"]},
            [45.5450519, -122.9722906],
        ),
        (
            "odid-bt5-long-range.pcapng",
            {"serial": "SSEVTFG93700070", "operator_id": "FIN87astrdge12kxyz8", "latitude": None},
            None,
        ),
        (
            "odid-linux-transmitter-beacon.pcapng",
            {"serials": ["112624150A90E3AE1EC0", "FD3454B778E565C24B70"]},
            [51.4791, -0.0013],
        ),
        (
            "parrot-anafi-real.pcapng",
            {"serial": "1588E040445AC004418", "latitude": 47.1987095, "longitude": 8.7301826},
            [47.1987103, 8.7302371],
        ),
        (
            "parrot-anafi-french-id.pcapng",
            {"serial": "1588E040416BA081161", "operator_latitude": 48.8135, "latitude": None},
            None,
        ),
        ("dji-droneid-spoofed-one.pcapng", {"serial": "K6RE0WENAH9P8QAL", "make": "DJI"}, [12, 13]),
    ],
)
def test_each_shared_aircraft_is_one_drone(shared_data, name, expected, first):
    (found,) = skyshrike.scan(shared_data / "captures/remoteid" / name)
    assert found.kind == "drone"
    assert {name: found.details.get(name) for name in expected} == expected
    assert (found.details["track"][0][1:3] if "track" in found.details else None) == first


def test_the_view_agrees_with_tshark(shared_data, tshark):
    path = shared_data / "captures/wifi/residential.pcap"
    fields = "wlan.ta", "wlan.seq", "radiotap.dbm_antsignal", "wlan.ds.current_channel", "wlan.ssid"
    command = [tshark, "-r", path, "-Y", "wlan.fc.type_subtype == 8", "-Tfields", "-Eoccurrence=f"]
    text = subprocess.check_output([*command, *(f"-e{one}" for one in fields)], text=True)
    theirs = [line.split("\t") for line in text.splitlines()]
    ours = skyshrike.features(path, view="radio").filter(subtype="beacon")
    rows = ours.select("transmitter", "sequence", "signal_dbm", "channel", "ssid").rows()
    assert len(rows) == len(theirs) > 100
    for (*numbers, ssid), (*their_numbers, their_ssid) in zip(rows, theirs, strict=True):
        assert list(map(str, numbers)) == their_numbers
        assert ssid is None or their_ssid in (ssid, ssid.encode().hex())


def test_a_beacon_reads_alike_under_any_header_with_or_without_its_checksum(tmp_path):
    frame = POINT.beacon(0, 0, remote_id_element(AIRCRAFT, 0, 0))[1][RADIOTAP_BYTES:]
    checked = frame + struct.pack("<I", zlib.crc32(frame))
    short = struct.pack("<BxHIb", 0, 9, 1 << 5, -61)
    # A second bitmap, which pushes the timer to the next multiple of 8; then flags and signal.
    extended = struct.pack("<BxHII4xQBb", 0, 26, 1 << 31 | 0b100011, 0, 7, 0x10, -61)
    variants = short + frame, short + checked, extended + checked
    table = skyshrike.features(air(tmp_path, enumerate(variants)), view="radio")
    seen = table.select("ssid", "security", "serial", "signal_dbm", "damaged").rows()
    assert seen == [("RID", "wpa2", AIRCRAFT.serial, -61, False)] * 3


@pytest.mark.parametrize("link_type", [251, 256])
def test_bluetooth_checksums_are_checked_where_the_sniffer_did_not(
    shared_data, tmp_path, link_type
):
    header = struct.pack("<BbxxIH", 0, -60, 0, 0x0003) if link_type == 256 else b""
    nordic = real_frames(shared_data / "captures/remoteid/odid-bt5-long-range.pcapng")
    frames = [(time_s, header + frame[17:21] + frame[22:]) for time_s, frame in nordic]
    write_frames(tmp_path / "air.pcap", link_type, frames)
    scan = skyshrike.scan(tmp_path / "air.pcap")
    assert [one.details["serial"] for one in scan] == ["SSEVTFG93700070"]
    assert sum(scan.summary.read.values()) == 244
    assert skyshrike.features(tmp_path / "air.pcap", view="links").is_empty()


def over_nan(mac, time_s, number, control="10"):
    info = remote_id_element(AIRCRAFT, time_s, number)[6:]
    service = bytes.fromhex(f"8869199d9209 0100 {control}") + bytes([len(info)]) + info
    body = bytes.fromhex("0409506f9a13 03") + struct.pack("<H", len(service)) + service
    return time_s, POINT.frame(13, mac, "51:6f:9a:01:00:00", body, number)


def test_nan_is_read_behind_the_optional_fields_as_tshark_reads_it(tmp_path, tshark):
    controls = "10", "50 0100", "14 03 02aabb", "5c 0100 02 01aa 07 00020000000009"
    path = air(tmp_path, [over_nan(POINT.bssid, at, at, one) for at, one in enumerate(controls)])
    assert subprocess.check_output([tshark, "-Vr", path]).count(b"Service Info Length: 104") == 4
    assert skyshrike.features(path, view="radio")["serial"].to_list() == [AIRCRAFT.serial] * 4


def test_a_pack_of_the_first_edition_holds_ten_messages(tmp_path):
    info = b"\0\xf0\x19\x0a" + b"".join([b"\x20".ljust(25, b"\0")] * 6 + AIRCRAFT.messages(0))
    service = bytes.fromhex("8869199d9209 010010") + bytes([len(info)]) + info
    body = bytes.fromhex("0409506f9a13 03") + struct.pack("<H", len(service)) + service
    frame = POINT.frame(13, POINT.bssid, "51:6f:9a:01:00:00", body, 0)
    (found,) = drones(air(tmp_path, [(0, frame)]))
    assert found.details["operator_id"] == AIRCRAFT.operator_id


def test_channels_agree_with_tshark_in_every_band(tmp_path, tshark):
    asking = POINT.frame(4, POINT.bssid, "ff:ff:ff:ff:ff:ff", element(0, b"x"), 0)
    frequencies = 2412, 2484, 4920, 5180, 5885, 5955, 7115
    frames = [asking[:10] + struct.pack("<H", mhz) + asking[12:] for mhz in frequencies]
    path = air(tmp_path, enumerate(frames))
    theirs = subprocess.check_output([tshark, "-r", path, "-Tfields", "-ewlan_radio.channel"])
    ours = skyshrike.features(path, view="radio")["channel"].to_list()
    assert ours == list(map(int, theirs.split()))


def test_a_long_track_is_thinned_evenly_and_keeps_its_ends(tmp_path):
    route = route_through([FIELD, FIELD.moved(30_000, 0)], 30_000)
    frames = remote_id_beacons(POINT, AIRCRAFT._replace(route=route), 30_000, per_s=1 / 3)
    (found,) = drones(air(tmp_path, frames))
    longitudes = pl.Series([fix[2] for fix in found.details["track"]])
    assert len(longitudes) == 1000
    ends = [route(0).longitude, route(frames[-1][0]).longitude]
    assert longitudes[[0, -1]].to_list() == pytest.approx(ends, abs=1e-7)
    assert longitudes.diff().max() < 1.5 * longitudes.diff().mean()


def test_one_aircraft_is_one_drone_across_carriers_and_addresses(tmp_path):
    nan = [over_nan("02:00:00:00:00:02", number + 0.1, number) for number in range(10)]
    wifi = air(tmp_path, remote_id_beacons(POINT, AIRCRAFT, 10), nan)
    rotating = [
        *remote_id_advertisements("c0:00:00:00:00:03", AIRCRAFT, 5),
        *remote_id_advertisements("c0:00:00:00:00:04", AIRCRAFT, 5, start_s=5),
    ]
    write_frames(tmp_path / "bluetooth.pcap", LINK_BLUETOOTH, rotating)
    (found,) = skyshrike.scan([wifi, tmp_path / "bluetooth.pcap"])
    assert sorted(found.details["carriers"]) == ["beacon", "bluetooth-4", "nan"]
    assert (found.severity, found.details["operator_id"]) == ("medium", "CHE-OP-1")
    assert found.details["longitude"] == pytest.approx(ROUTE(9.7).longitude, abs=3e-5)


def test_an_unknown_position_is_absent(tmp_path):
    aircraft = Aircraft(AIRCRAFT.serial, lambda _: NO_FIX)
    (found,) = drones(air(tmp_path, remote_id_beacons(POINT, aircraft, 3)))
    assert not {"latitude", "altitude_m", "operator_latitude", "track"} & set(found.details)


def test_a_named_drone_without_telemetry_says_so(tmp_path):
    record = struct.pack("<BHH16sii", 1, 0, 0, b"0123456789ABCDEF", 174533 * 8, 174533 * 47)
    telemetry = element(221, bytes.fromhex("263712 586213 10") + record)
    talking = AccessPoint("60:60:1f:00:00:01", b"Mavic-000001")
    silent = AccessPoint("60:60:1f:00:00:02", b"Mavic-000002")
    stranger = AccessPoint("00:11:22:00:00:03", b"Mavic-000003")
    frames = [talking.beacon(number / 10, number, telemetry) for number in range(30)]
    path = air(tmp_path, frames, beacons(silent, 3, seeded()), beacons(stranger, 3, seeded()))
    found = {one.source: one for one in drones(path)}
    first, second, third = (found[one.bssid] for one in (talking, silent, stranger))

    assert (first.details["serial"], first.details["latitude"]) == ("0123456789ABCDEF", 47)
    assert not any("no telemetry" in one.reason for one in first.evidence)
    assert "name and prefix" in second.evidence[0].reason
    assert "no telemetry was heard" in second.evidence[0].reason
    assert (second.severity, third.severity) == ("low", "low")
    assert third.belief < second.belief < first.belief


def test_ordinary_names_are_no_drones(tmp_path):
    names = b"SPARK-7Q2XK9", b"Spark-1a2b3c", b"Tello family", b"DISCO-bar", b"WIFI_1a2b3c", b""
    points = [AccessPoint(f"00:11:22:00:00:0{at}", name) for at, name in enumerate(names)]
    asking = POINT.frame(4, POINT.bssid, "ff:ff:ff:ff:ff:ff", element(0, b"TELLO-1A2B3C"), 0)
    assert not drones(air(tmp_path, [(0, asking)], *(beacons(one, 1, seeded()) for one in points)))


def test_a_serial_of_any_bytes_stays_text(tmp_path):
    frames = remote_id_beacons(POINT, AIRCRAFT._replace(serial="\x1b[2J<b>####"), 1)
    (found,) = drones(air(tmp_path, [(at, one.replace(b"####", b"\xff=1+")) for at, one in frames]))
    assert found.details["serial"] == "\x1b[2J<b>\\xff=1+"


def test_cut_and_mutated_frames_are_counted_as_damage(shared_data, tmp_path):
    rng, folder = seeded(), shared_data / "captures/remoteid"
    for path in sorted(folder.iterdir()):
        link_type = 272 if "bt5" in path.name else 127
        longest = sorted({frame for _, frame in real_frames(path)}, key=lambda one: (len(one), one))
        frames = []
        for frame in (*longest[:: len(longest) // 4 + 1], longest[-1]):
            frames += [frame[:end] for end in range(len(frame))]
            for at in range(len(frame)):
                frames.append(frame[:at] + rng.bytes(1) + frame[at + 1 :])
        write_frames(tmp_path / path.name, link_type, enumerate(frames))

    table = skyshrike.features(tmp_path, view="radio")
    assert table["damaged"].sum() > 1000
    assert table.filter(pl.col("latitude").abs() > 90).is_empty()
    assert drones(tmp_path)
