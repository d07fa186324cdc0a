"""Fixtures for every folder: the command, and what a test needs from outside the project."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from skyshrike.cli import commands
from skyshrike.samples import write_demo


def missing(reason):
    """Skip, except in CI, which provides everything and so must run everything."""
    if os.environ.get("SKYSHRIKE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def needs_privilege(command, reason):
    """Skip if the command fails. No installation can mend that, so it is no fault even in CI."""
    if not shutil.which(command[0]):
        missing(f"{command[0]} is not installed")
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def _away_from_home(tmp_path_factory):
    """Only the cache is the user's own, as compiling the kernels anew takes minutes."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        for name in ("DB", "TOKEN", "MQTT_PASSWORD", "ALLOW_CLEARTEXT"):
            patch.delenv(f"SKYSHRIKE_{name}", raising=False)
        yield


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in an empty folder. It must end with `status`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        ended, said = commands.run(list(map(str, arguments))), capsys.readouterr()
        assert ended == status, said.err
        return said

    return run


@pytest.fixture
def small_disk():
    """A real file system of 2 MB."""
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=2m,mode=755", "tmpfs", folder]
        needs_privilege(mount, "mounting a small file system needs root")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.fixture(scope="session")
def shared_data():
    folder = os.environ.get("SKYSHRIKE_DATA")
    if not folder:
        missing("SKYSHRIKE_DATA does not name the folder of public captures and tables")
    return Path(folder)


@pytest.fixture(scope="session")
def tshark():
    return shutil.which("tshark") or missing("tshark is not installed")


@pytest.fixture(scope="session")
def demo_capture(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.pcap"
    write_demo(path)
    return path
