"""However a watch ends, its receivers are left with no incident open."""

import csv
import fcntl
import json
import os
import select
import signal
import threading
import time

import pytest

import skyshrike
from skyshrike.cli.ending import ECHO_S
from skyshrike.samples import host, merge, shift
from skyshrike.samples.attacks.scans import port_scan
from skyshrike.sinks import backlog
from skyshrike.station.store import Store
from tests.delivery.receivers import until
from tests.station.servers import StationProcess
from tests.station.stations import Station
from tests.traffic import VICTIM, capture, seeded

HEADER_BYTES = 24


def winners(records):
    incidents = sorted((one for one in records if "id" in one), key=lambda one: one["revision"])
    return {one["id"]: one for one in incidents}


def statuses(records):
    return {one["status"] for one in winners(records).values()}


def scans(folder, numbers):
    """A port scan for each number, 100 s apart, so that some are open while others close."""
    each = (
        shift(port_scan(host(f"10.0.1.{n}"), VICTIM, seeded(n), ports=range(1, 101)), 100 * n)
        for n in numbers
    )
    return capture(folder, merge(*each)).read_bytes()


@pytest.mark.parametrize(
    ("options", "status", "reason"),
    [
        ([], 141, "standard output: Broken pipe"),
        (["--out", "/dev/full", "--fail-on", "info"], 2, "/dev/full: No space left on device"),
        (["--out", "map.geojson", "--flows", "/dev/full"], 2, "/dev/full: No space"),
    ],
    ids=["closed", "full", "flows"],
)
def test_an_output_fails(watching, web, tmp_path, options, status, reason):
    reading, writing = os.pipe()
    sensor = watching("-", "--webhook", web.url, "--summary", "sum.json", *options, stdout=writing)
    for end in (reading, writing):
        os.close(end)
    sensor.feed(scans(tmp_path, range(8)))
    assert sensor.process.wait(180) == status, sensor.err
    assert (reason in sensor.err) == (status == 2)
    assert statuses(web.accepted) == {"closed"}
    assert reason in [one for one in web.accepted if "state" in one][-1]["reason"]
    summary = json.loads((tmp_path / "sum.json").read_text())
    assert sum(summary["incidents"].values()) == len(winners(web.accepted))


def test_a_hang_up_is_orderly_and_so_is_a_signal_that_comes_twice(watching, tmp_path):
    sensor = watching("-", "--format", "json")
    sensor.feed(scans(tmp_path, range(3)))
    sensor.until(lambda: sensor.records)
    for number in (signal.SIGSTOP, signal.SIGHUP, signal.SIGINT):  # stopped, it gets them together
        sensor.process.send_signal(number)
    sensor.end(signal.SIGCONT)
    assert statuses(sensor.records) == {"closed"}


def test_an_unread_output_holds_up_neither_receivers_nor_the_end(watching, web, tmp_path):
    reading, writing = os.pipe()
    os.write(writing, bytes(fcntl.fcntl(writing, fcntl.F_GETPIPE_SZ)))
    assert not select.select([], [writing], [], 0)[1]
    sensor = watching("-", "--webhook", web.url, "--summary", "sum.json", stdout=writing)
    sensor.feed(scans(tmp_path, range(8)))
    sensor.until(lambda: len(winners(web.accepted)) > 1)
    sensor.process.terminate()
    until((tmp_path / "sum.json").exists)

    def has_ended():
        sensor.process.terminate()
        time.sleep(ECHO_S / 4)
        return sensor.process.poll()

    assert until(has_ended) == 128 + signal.SIGTERM
    for end in (reading, writing):
        os.close(end)


def test_a_backlog_drops_whole_records_and_says_how_many(monkeypatch, caplog):
    monkeypatch.setattr(backlog, "MOST_BYTES", 6)
    monkeypatch.setattr(backlog, "PATIENCE_S", 0)
    taken, is_reading = [], threading.Event()
    waiting = backlog.Backlog(lambda record: is_reading.wait() and taken.append(record), "the pipe")
    for number in range(5):
        waiting.add(b"%d\n" % number)
    is_reading.set()
    assert waiting.wait(120)
    waiting.add(b"5\n")
    assert waiting.wait(120)
    assert b"".join(taken) == b"0\n1\n2\n5\n"
    assert "the pipe is being read again; 2 lines dropped" in caplog.text


def test_a_restart_closes_what_a_kill_left_open_in_the_file(watching, tmp_path):
    def records():
        return [json.loads(line) for line in (tmp_path / "out.json").read_text().split("\n")[:-1]]

    sensor = watching("-", "--out", "out.json", "--spool", "spool")
    sensor.feed(scans(tmp_path, range(3)))
    sensor.until(lambda: "open" in statuses(records()))
    sensor.end(signal.SIGKILL, status=-signal.SIGKILL)
    watching("-", "--out", "out.json", "--spool", "spool").end()
    assert statuses(records()) == {"closed"}
    assert not list((tmp_path / "spool/open").iterdir())


def test_a_killed_sensor_keeps_its_file_and_a_replay_still_wins(watching, web, tmp_path):
    def rows():
        return list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))

    options, traffic = ("-", "--out", "out.csv", "--webhook", web.url), scans(tmp_path, range(3))
    sensor = watching(*options)
    sensor.feed(traffic)
    sensor.until(lambda: "open" in statuses(web.accepted) and rows())
    sensor.end(signal.SIGKILL, status=-signal.SIGKILL)
    before = rows()

    sensor = watching(*options)
    sensor.until(lambda: statuses(web.accepted) == {"closed"})
    assert all("interrupted" in one["details"] for one in winners(web.accepted).values())
    sensor.feed(traffic)
    sensor.end(None)
    assert {name: one["details"] for name, one in winners(web.accepted).items()} == {
        one.id: one.details for one in skyshrike.scan(tmp_path / "traffic.pcap")
    }
    states = [(one["state"], one["reason"]) for one in web.accepted if "state" in one]
    assert (states[0], states[-1]) == (("listening", ""), ("stopped", "its pipe was closed"))
    assert rows()[: len(before)] == before
    assert {row["status"] for row in rows()} == {"open", "closed"}


def test_the_station_database_broker_and_sensor_are_killed_in_turn(
    watching, db, broker, request, tmp_path, monkeypatch
):
    """What the sensor has printed it has acknowledged. SQLite dies with the station."""
    waves = (scans(tmp_path, range(first, first + 6)) for first in range(0, 60, 6))

    def stream():
        count = len(sensor.records)
        sensor.feed(next(waves)[HEADER_BYTES:])
        sensor.until(lambda: len(sensor.records) > count)

    def published():
        return [record for messages in heard for _, record in messages]

    def revisions(records):
        return {(one["id"], one["revision"]) for one in records if "id" in one}

    heard = [broker.start().subscribe()]
    with Store(db) as store, StationProcess(db) as process:
        station = Station(process.url, store)
        monkeypatch.setenv("SKYSHRIKE_TOKEN", station.token("gate"))
        options = "-", "--format", "json", "--station", station.url, "--mqtt", broker.url
        sensor = watching(*options)
        sensor.feed(header := scans(tmp_path, []))

        stream()
        process.stop(signal.SIGKILL)
        stream()
        process.start()
        if db.startswith("postgresql"):
            stream()
            (postgres := request.getfixturevalue("postgres")).kill()
            try:
                stream()
            finally:
                postgres.start()

        # A broker without persistence may lose what it has acknowledged, so let it pass that on.
        sensor.until(lambda: revisions(sensor.records) <= revisions(published()))
        passed_on = len(sensor.records)
        broker.kill()
        stream()
        sensor.end(signal.SIGKILL, status=-signal.SIGKILL)
        printed = sensor.records

        heard.append(broker.start().subscribe())
        sensor = watching(*options)
        sensor.feed(header)
        stream()
        sensor.until(lambda: revisions(printed[passed_on:]) <= revisions(published()))
        sensor.end(None)
        expected, stored = winners([*printed, *sensor.records]), station.incidents()

    assert len(stored) == len(winners(stored)) == len({one["source"] for one in stored})
    for received in (winners(stored), winners(published())):
        assert statuses(received.values()) == {"closed"}
        assert all(received[name]["revision"] >= one["revision"] for name, one in expected.items())
