"""Kismet's logs as captures."""

import sqlite3
from contextlib import closing

import pytest

import skyshrike
from benchmarks.remote_id import FIELD
from skyshrike.errors import InputError
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.samples.remote_id import Aircraft, remote_id_beacons, route_through
from skyshrike.samples.wifi import AccessPoint, write_air

AIRCRAFT = Aircraft("1ABCF0123456789", route_through([FIELD, FIELD.moved(300, 0)], 60))
FRAMES = remote_id_beacons(AccessPoint("02:00:00:00:00:01", b"RID"), AIRCRAFT, 60)
COLUMNS = "ts_sec INT, ts_usec INT, datasource TEXT, dlt INT, packet BLOB, error INT"


def row(time_s, frame, source="wlan0", link_type=127, error=0):
    return *divmod(round((EPOCH_S + time_s) * 1e6), 10**6), source, link_type, frame, error


def write_log(path, rows, table=f"packets ({COLUMNS})"):
    with closing(sqlite3.connect(path)) as log, log:
        log.execute(f"CREATE TABLE {table}")
        for one in rows:
            log.execute(
                "INSERT INTO packets (ts_sec, ts_usec, datasource, dlt, packet, error) "
                "VALUES (?, ?, ?, ?, ?, ?)",
                one,
            )
    return path


@pytest.mark.parametrize("newer", ["", ", packet_full_len INT"])
def test_a_log_reads_as_its_capture_does(tmp_path, newer):
    rows = [row(*frame, source) for frame in FRAMES for source in ("wlan0", "wlan1")]
    rows += [row(61, FRAMES[0][1], error=1), row(62, b"", link_type=0), (None,) * 6]
    log = write_log(tmp_path / "what? #1.kismet", rows, f"packets ({COLUMNS}{newer})")
    before = log.read_bytes()
    write_air(tmp_path / "air.pcap", FRAMES)
    assert skyshrike.features(log, "radio").equals(
        skyshrike.features(tmp_path / "air.pcap", "radio")
    )
    scan = skyshrike.scan(log)
    assert [one.details["serial"] for one in scan] == [AIRCRAFT.serial]
    assert scan.summary.skipped == {"bad radio checksum": 1}
    assert log.read_bytes() == before


def test_a_log_that_is_cut_off_keeps_its_earlier_frames(tmp_path):
    log = write_log(tmp_path / "cut.kismet", [row(*frame) for frame in FRAMES])
    log.write_bytes(log.read_bytes()[:40_000])
    with pytest.warns(UserWarning, match="damaged"):
        assert 0 < len(skyshrike.features(log, "radio")) < len(FRAMES)


@pytest.mark.parametrize(
    ("table", "cause"),
    [(f"packets ({COLUMNS})", "holds no packets"), ("notes (text)", "not a usable Kismet log")],
)
def test_a_database_without_frames_is_refused(tmp_path, table, cause):
    with pytest.raises(InputError, match=cause):
        list(skyshrike.scan(write_log(tmp_path / "empty.kismet", [], table)))
