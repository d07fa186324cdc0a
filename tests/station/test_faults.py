"""Killed processes and full disks lose nothing that was acknowledged, and store nothing twice."""

import shutil
import signal
import sqlite3
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path

import httpx
import psycopg
import pytest

from skyshrike.station.store import Store
from tests.conftest import missing
from tests.station.servers import PASSWORD, StationProcess
from tests.station.stations import Station, record, running, wait_for

SENSORS = "north", "south", "east"


def batch(sensor, number):
    """Ten new incidents, and a second revision of the ten before."""
    return [
        record(f"{sensor}-{at}", at, source=f"{sensor}-{at}", revision=1 + (at < 10 * number))
        for at in range(max(10 * number - 10, 0), 10 * number + 10)
    ]


@contextmanager
def streaming(station):
    """Sensors that never repeat what was acknowledged, and repeat all else. Yields a wait."""
    acknowledged, refusals, ending = dict.fromkeys(SENSORS, 0), [], threading.Event()

    def stream(sensor):
        while not ending.is_set():
            wait_for(lambda: is_taken(sensor) or ending.is_set())

    def is_taken(sensor):
        try:
            station.send(sensor, *batch(sensor, acknowledged[sensor]))
        except httpx.HTTPError as error:
            is_answer = isinstance(error, httpx.HTTPStatusError)
            refusals.append(error.response.status_code if is_answer else None)
            return False
        acknowledged[sensor] += 1
        return True

    def flow():
        goal = max(acknowledged.values()) + 3
        wait_for(lambda: min(acknowledged.values()) >= goal)

    for sensor in SENSORS:
        station.token(sensor)
    with ThreadPoolExecutor() as pool:
        streams = [pool.submit(stream, sensor) for sensor in SENSORS]
        try:
            yield flow, refusals
        finally:
            ending.set()
    assert not any(one.exception() for one in streams)
    assert set(refusals) <= {None, 429, 503}
    sent = [one for name in SENSORS for at in range(acknowledged[name]) for one in batch(name, at)]
    expected = {one["id"]: one["revision"] for one in sent}
    assert sorted((one["id"], one["revision"]) for one in station.incidents()) == sorted(
        expected.items()
    )


def test_the_station_is_killed_mid_stream(db):
    with Store(db) as store, StationProcess(db) as process:
        with streaming(Station(process.url, store)) as (flow, refusals):
            flow()
            process.stop(signal.SIGKILL)
            wait_for(lambda: refusals)
            process.start()
            flow()
        assert process.stop() == 0
        assert "code=" not in process.said  # only the first start prints a link


def test_the_database_is_killed_mid_stream(postgres, caplog):
    with running(postgres.new_database()) as station, streaming(station) as (flow, refusals):
        flow()
        postgres.kill()
        try:
            wait_for(lambda: 503 in refusals)
            down = station.http.get("/healthz")
        finally:
            postgres.start()
        flow()
    assert (down.status_code, str(postgres.port) in down.text) == (503, False)
    assert "check the database" in caplog.text
    assert PASSWORD not in caplog.text


@pytest.fixture
def small_disk():
    """A real file system of 2 MB, half of it taken by a file that can be deleted."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=2m,mode=755", "tmpfs", folder]
        if subprocess.run(mount, capture_output=True).returncode:
            missing("mounting a small file system needs root")
        (Path(folder) / "ballast").write_bytes(bytes(2**20))
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def stored_on(disk, postgres):
    """A database whose tables, though not its journal, are there."""
    url = postgres.new_database()
    (disk / "tables").mkdir()
    shutil.chown(disk / "tables", postgres.folder.owner())
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE TABLESPACE small LOCATION '{disk}/tables'")
        name = connection.info.dbname
        connection.execute(f"ALTER DATABASE {name} SET default_tablespace = small")
    try:
        yield url
    finally:  # or the server's next checkpoint fails, once the disk has gone
        with psycopg.connect(postgres.url(), autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
            connection.execute("DROP TABLESPACE small")


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_a_full_disk_is_named_and_loses_nothing(kind, small_disk, request, caplog):
    place = nullcontext(small_disk / "station.db")
    if kind == "postgresql":
        place = stored_on(small_disk, request.getfixturevalue("postgres"))
    with place as db, running(db) as station:
        station.token("ann", "analyst")
        for number in range(1000):
            body = {"incidents": batch("north", number)}
            answer = station.http.post(
                "/api/incidents", json=body, headers=station.headers("north")
            )
            if not answer.is_success:
                break
        assert (answer.status_code, "disk is full" in answer.text) == (507, True)
        assert "the disk is full; free some space" in caplog.text
        assert len(station.ids()) == 10 * number > 0
        (small_disk / "ballast").unlink()
        station.send("north", *batch("north", number))
        assert len(station.ids()) == 10 * number + 10


def test_a_new_file_that_another_process_holds_is_waited_for(tmp_path):
    other = sqlite3.connect(tmp_path / "new.db", isolation_level=None, check_same_thread=False)
    other.execute("BEGIN IMMEDIATE")
    threading.Timer(0.2, other.close).start()
    with Store(str(tmp_path / "new.db")) as store:
        assert store.sensors() == []


def test_writers_see_each_other_whatever_the_servers_default_isolation(postgres):
    url = postgres.new_database() + "?options=-cdefault_transaction_isolation%3Dserializable"
    with Store(url) as store, store.database.writing() as connection:
        assert connection.exec_driver_sql("SHOW transaction_isolation").scalar() == "read committed"
