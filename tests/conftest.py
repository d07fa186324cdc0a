"""Fixtures for what a test needs from outside the project."""

import os
import shutil
from pathlib import Path

import pytest

from skyshrike.samples import write_demo


def missing(reason):
    """Skip, except in CI, which provides everything and so must run everything."""
    if os.environ.get("SKYSHRIKE_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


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
