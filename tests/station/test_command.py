"""`skyshrike station` and its subcommands."""

import socket
import sqlite3
import ssl
import subprocess
import sys
from contextlib import closing
from functools import partial

import httpx
import pytest

from tests.station.servers import PASSWORD, StationProcess, free_port
from tests.station.stations import PATIENCE_S, running


@pytest.fixture
def command(command, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    return partial(command, "station")


@pytest.fixture
def certificate(tmp_path):
    options = "-x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=station"
    names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    command = ["openssl", "req", *options.split(), *names.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    return tmp_path / "certificate.pem", tmp_path / "key.pem"


def test_tokens_are_made_listed_and_revoked_beside_a_running_station(command, db):
    with running(db) as station:
        made = command("token", "ann", "--role", "analyst", "--db", db)
        headers = {"Authorization": f"Bearer {made.out.split()[-1]}"}
        assert station.http.get("/api/incidents", headers=headers).status_code == 200
        assert "did you mean 'ann'" in command("revoke", "anne", "--db", db, status=2).err
        command("--db", db, "revoke", "ann")
        assert station.http.get("/api/incidents", headers=headers).status_code == 401
    listed = command("tokens", "--db", db)
    assert listed.out.split()[:2] == ["ann", "analyst"]
    assert "revoked" in listed.out
    assert PASSWORD not in made.err


def test_the_default_database_is_in_the_users_data_folder(command, tmp_path):
    command("token", "north", "--role", "sensor")
    assert (tmp_path / "skyshrike" / "station.db").exists()
    assert "north" in command("tokens").out


def test_the_first_start_prints_a_link_and_serves_tls(command, certificate, tmp_path):
    db, trusting = tmp_path / "station.db", ssl.create_default_context(cafile=certificate[0])
    command("token", "north", "--role", "sensor", "--db", db)
    with (
        StationProcess(db, "--certificate", certificate[0], "--key", certificate[1]) as process,
        httpx.Client(verify=trusting, timeout=PATIENCE_S, trust_env=False) as http,
    ):
        first = process.said.split()[-1]
        assert first.startswith("https://127.0.0.1:")
        for link in first, command("link", "--db", db).out.split()[-1]:
            assert "Secure" in http.get(link).headers["set-cookie"]
        assert http.get(f"{process.url}/api/incidents").json() == {"incidents": [], "next": None}
        assert "no analyst" in command("link", "north", "--db", db, status=2).err
        assert process.stop() == 0
    assert process.said.count("code=") == 1
    assert len(process.said.splitlines()) == 2


def test_each_mistake_gets_one_line_without_the_password(command, certificate, tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, but long enough to be looked at" * 9)
    command("tokens", "--db", "newer.db")
    with closing(sqlite3.connect("newer.db")) as connection, connection:
        connection.execute("UPDATE skyshrike_version SET version_num = '999'")
    nobody = f"127.0.0.1:{free_port()}"
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for arguments, cause in [
            (["--port", busy.getsockname()[1]], "already in use"),
            (["--db", "newer.db"], "upgrade skyshrike"),
            (["--db", "notes.txt"], "not a database"),
            (["--db", tmp_path], "unable to open"),
            (["--db", "notes.txt/station.db"], "notes.txt"),
            (["--db", "sqlite://"], "name a file"),
            (["--db", f"mysql://ann:{PASSWORD}@{nobody}/site"], "name a file"),
            (["--db", f"postgresql:/ann:{PASSWORD}@{nobody}/site"], "name a file"),
            (["--db", f"postgresql://ann:{PASSWORD}"], "name a file"),
            (["--db", f"user=ann password={PASSWORD}"], "name a file"),
            (["--db", f"postgresql://ann:x@{PASSWORD}@{nobody}/site"], "%40"),
            (["--db", f"postgres://ann:{PASSWORD}@{nobody}/site"], "refused"),
            (["--db", f"postgresql://ann@{nobody}/site?password={PASSWORD}"], "refused"),
            (["--db", f"postgresql://ann@/site?host=127.0.0.1&port={PASSWORD}"], "name a file"),
            (["--certificate", "none.pem"], "No such file"),
            (["--certificate", certificate[0]], "--key"),
            (["--certificate", "notes.txt", "--key", certificate[1]], "PEM"),
            (["--key", certificate[1]], "needs --certificate"),
            (["--site", "notes.txt"], "TOML"),
            (["token", "a\x1b[2J", "--role", "sensor"], "a name has"),
            (["token", "ann", "--role", "admin"], "analyst"),
            (["link"], "no station has run"),
        ]:
            [line] = command("--port", 0, *arguments, status=2).err.splitlines()
            assert cause in line
            assert PASSWORD not in line


def test_the_api_starts_without_the_scanners_libraries():
    script = "import sys, skyshrike.station.app; print({'numba', 'polars'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
