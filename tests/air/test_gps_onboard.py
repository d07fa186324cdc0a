"""Onboard logs, against pyulog and pymavlink."""

import random
import struct
import subprocess
import sys
import warnings

import numpy as np
import pytest
from pymavlink import DFReader
from pyulog import ULog

import skyshrike
from benchmarks.gps import read_flight
from skyshrike.capture import dataflash, onboard, ulog
from skyshrike.errors import InputError
from tests.air.gps_flights import gps_incidents

LOGS = "px4-small.ulg", "px4-events.ulg", "ardupilot-log171.bin"


@pytest.fixture
def logs(shared_data):
    return shared_data / "captures/mavlink"


def fixes_of(path, tmp_path):
    flight = read_flight(path, tmp_path / "converted.tlog")
    return [message for _, message in flight if message.get_type() == "GPS_RAW_INT"]


@pytest.mark.parametrize(
    ("name", "field", "scale"), [(LOGS[0], "lat", 1), (LOGS[1], "latitude_deg", 1e7)]
)
def test_px4_fixes_and_dates(name, field, scale, logs, tmp_path):
    gps = ULog(str(logs / name), ["vehicle_gps_position"]).data_list[0].data
    fixes = fixes_of(logs / name, tmp_path)
    assert len(fixes) > len(gps[field]) / 2
    for fix in fixes:
        row = abs(gps["time_utc_usec"] / 1e6 - fix._timestamp).argmin()
        assert fix._timestamp == pytest.approx(gps["time_utc_usec"][row] / 1e6, abs=0.05)
        assert fix.lat == round(gps[field][row] * scale)
        assert fix.satellites_visible == gps["satellites_used"][row]


def test_ardupilot_fixes_and_dates(logs, tmp_path):
    reader = DFReader.DFReader_binary(str(logs / LOGS[2]))
    rows = {row.T * 1000: row for row in iter(lambda: reader.recv_match(type="GPS"), None)}
    reader.close()
    fixes = fixes_of(logs / LOGS[2], tmp_path)
    assert len(fixes) > 0.99 * len(rows)
    for fix in fixes:
        row = rows[fix.time_usec]
        assert (fix.lat, fix.vel) == (round(row.Lat * 1e7), round(row.Spd * 100))
        assert fix.fix_type == row.Status
    assert fixes[-1]._timestamp == pytest.approx(rows[fixes[-1].time_usec]._timestamp, abs=0.5)


@pytest.mark.parametrize("name", LOGS)
def test_only_the_vehicle_is_reported(name, logs):
    incidents = list(skyshrike.scan(logs / name))
    assert [(one.kind, one.severity.value) for one in incidents] == [("drone", "info")]


@pytest.mark.parametrize(
    ("field", "value", "kind"),
    [
        ("spoofing_state", 2, "gps-spoof"),
        ("latitude_deg", 47.399, "gps-spoof"),
        ("jamming_state", 3, "gps-jamming"),
        ("fix_type", 0, "gps-jamming"),
    ],
)
def test_attack_in_a_px4_log(field, value, kind, logs, tmp_path):
    log = ULog(str(logs / LOGS[1]))
    gps, start_us = log.get_dataset("vehicle_gps_position").data, log.start_timestamp + 23_000_000
    gps[field] = np.where(gps["timestamp"] >= start_us, value, gps[field]).astype(gps[field].dtype)
    log.data_list[:] = [
        one for one in log.data_list if one.name.startswith(("vehicle", "actuator_a"))
    ]
    log.write_ulog(str(tmp_path / "attacked.ulg"))
    [incident] = gps_incidents(tmp_path / "attacked.ulg")
    assert incident.kind == kind
    assert incident.start.timestamp() == pytest.approx(start_us / 1e6, abs=1)


def modern_log(path, banner=b"ArduCopter V4.5.7", north=lambda _: 0, status=lambda _: 3):
    """A hover of 30 s in ArduPilot 4's layout, with a second receiver that is far off."""
    layouts = {
        "MSG": ("QZ", "TimeUS,Message"),
        "ARM": ("QB", "TimeUS,ArmState"),
        "GPS": ("QBBIHBcLLeff", "TimeUS,I,Status,GMS,GWk,NSats,HDop,Lat,Lng,Alt,Spd,GCrs"),
    }
    rows = [("MSG", 1, banner), ("ARM", 2_000_000, 1)]
    for step in range(5, 150):
        time_s = step / 5
        for receiver, offset in enumerate((north(time_s), 90_000)):
            fix = status(time_s), step * 200, 2400, 14, 80, 470_000_000 + offset, 85_000_000
            rows.append(("GPS", step * 200_000, receiver, *fix, 50_000, 0, 0))
    kinds = {
        name: DFReader.DFFormat(number, name, 0, *layout)
        for number, (name, layout) in enumerate(layouts.items())
    }
    data = b""
    for name, kind in kinds.items():
        texts = (text.encode() for text in (name, *layouts[name]))
        size = struct.calcsize(kind.msg_struct) + 3
        data += b"\xa3\x95\x80" + struct.pack("BB4s16s64s", kind.type, size, *texts)
    for name, *values in rows:
        data += bytes([0xA3, 0x95, kinds[name].type]) + struct.pack(kinds[name].msg_struct, *values)
    own = struct.pack("BB4s16s64s", 128, 89, b"FMT", b"BBnNZ", b"Type,Length,Name,Format,Columns")
    path.write_bytes(b"\xa3\x95\x80" + own + data)
    return path


def test_attacks_in_a_modern_ardupilot_log(tmp_path):
    def fading(time_s):
        return 3 if time_s < 20 else 1

    assert gps_incidents(modern_log(tmp_path / "honest.bin")) == []
    for banner in b"ArduSub V4.1", b"AntennaTracker V4.5":  # neither needs a fix to stay aloft
        assert gps_incidents(modern_log(tmp_path / "grounded.bin", banner, status=fading)) == []
    [jamming] = gps_incidents(modern_log(tmp_path / "jammed.bin", status=fading))
    [spoof] = gps_incidents(modern_log(tmp_path / "led.bin", north=lambda s: 9000 * (s >= 20)))
    assert (jamming.kind, spoof.kind) == ("gps-jamming", "gps-spoof")
    assert spoof.start.isoformat() == "2026-01-04T00:00:02+00:00"  # week 2400, less 18 leap seconds


@pytest.mark.parametrize("name", LOGS[1:])
def test_cut_log_keeps_what_it_has(name, logs, tmp_path):
    data = (logs / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 2 // 3])
    whole, cut = ([one.lat for one in fixes_of(at / name, tmp_path)] for at in (logs, tmp_path))
    assert len(cut) > len(whole) / 3
    assert cut == whole[: len(cut)]


@pytest.mark.parametrize("name", [LOGS[0], LOGS[2]])
def test_damage_gives_results_or_one_line(name, logs, tmp_path, capfd):
    chance, sound = random.Random(3), (logs / name).read_bytes()[:400_000]
    for attempt in range(12):
        data = bytearray(sound[: chance.choice([4, 50, 3000, 400_000, 400_000, 400_000])])
        for _ in range(20 * (len(data) > 4)):
            data[chance.randrange(4, len(data))] = chance.choice([0, 255, chance.randrange(256)])
        (path := tmp_path / f"{attempt}{name}").write_bytes(data)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            try:
                list(skyshrike.scan(path))
                continue
            except InputError as error:
                problem = str(error)
        assert problem.startswith(str(path))
        assert "\n" not in problem
    assert capfd.readouterr() == ("", "")


def test_record_of_no_length_ends(tmp_path):
    data = bytearray(modern_log(tmp_path / "log.bin").read_bytes())
    data[89 + 4] = 0
    (tmp_path / "log.bin").write_bytes(data)
    assert len(skyshrike.features(tmp_path / "log.bin", view="mavlink")) > 100


def test_text_declared_in_place_of_a_number_is_damage(tmp_path):
    data = modern_log(tmp_path / "log.bin").read_bytes()
    data = data.replace(b"QBBIHBcLLeff", b"QBBIHncLLebf")  # the satellites, as four letters
    (tmp_path / "log.bin").write_bytes(data)
    with pytest.raises(skyshrike.InputError, match="too damaged"):
        list(skyshrike.scan(tmp_path / "log.bin"))


def test_rows_dated_before_1970_are_damage(logs, tmp_path):
    log = ULog(str(logs / LOGS[0]), ["vehicle_gps_position", "vehicle_attitude"])
    log.get_dataset("vehicle_gps_position").data["timestamp"][:] += np.uint64(1 << 55)
    log.write_ulog(str(tmp_path / "wild.ulg"))
    with pytest.warns(UserWarning, match="dated before 1970"):
        table = skyshrike.features(tmp_path / "wild.ulg", view="mavlink")
    assert "GPS_RAW_INT" in table["message"]
    assert "ATTITUDE" not in table["message"]


def test_a_position_that_px4_marks_invalid_is_none():
    times, zeros = np.array([1, 2]), np.zeros(2)
    local = dict.fromkeys(("x", "y", "z", "vx", "vy", "vz"), zeros) | {"time": times}
    world = dict.fromkeys(("lat", "lon", "alt"), zeros + 47) | {"time": times}
    *_, positions = ulog._estimates(local, world | {"lat_lon_valid": np.array([1, 0], np.int8)})
    assert positions.fields["lat"].tolist() == [47e7, 0]


def test_a_position_off_the_earth_is_none(logs, tmp_path):
    topics = ["actuator_armed", "vehicle_gps_position", "vehicle_local_position"]
    log = ULog(str(logs / LOGS[1]), topics)
    latitudes = log.get_dataset("vehicle_gps_position").data["latitude_deg"]
    latitudes[len(latitudes) // 2 :: 7] = 1000
    log.write_ulog(str(tmp_path / "wild.ulg"))
    [drone] = skyshrike.scan(tmp_path / "wild.ulg")
    assert {round(latitude) for _, latitude, *_ in drone.details["track"]} == {47}


def test_size_limit(tmp_path):
    with modern_log(tmp_path / "huge.bin").open("r+b") as file:
        file.truncate(onboard.MAX_LOG_BYTES + 1)
    with pytest.raises(InputError, match="1 GiB at most"):
        list(skyshrike.scan(tmp_path / "huge.bin"))


def test_read_once(tmp_path, monkeypatch):
    opened, original = [], dataflash._Log
    monkeypatch.setattr(dataflash, "_Log", lambda name: opened.append(name) or original(name))
    list(skyshrike.scan([modern_log(tmp_path / "1.bin"), modern_log(tmp_path / "2.bin")]))
    assert len(opened) == 2


def test_from_a_pipe(tmp_path):
    data = modern_log(tmp_path / "led.bin", north=lambda s: 9000 * (s >= 20)).read_bytes()
    command = [sys.executable, "-m", "skyshrike", "scan", "-", "--format", "json"]
    lines = subprocess.run(command, input=data, capture_output=True, check=True).stdout.splitlines()
    assert all(line.startswith(b"{") for line in lines)
    assert any(b'"gps-spoof"' in line for line in lines)
