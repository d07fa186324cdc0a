"""The examples of CONTRIBUTING.md, applied to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import skyshrike
from skyshrike.samples.remote_id import Aircraft, Place, remote_id_beacons
from skyshrike.samples.wifi import AccessPoint, write_air
from tests.docs.manual import ROOT, examples
from tests.engine.traffic import pcap, spaced, udp
from tests.methods.published import FIXTURES
from tests.methods.tables import flows


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    root = tmp_path_factory.mktemp("extended")
    shutil.copytree(Path(skyshrike.__file__).parent, root / "src/skyshrike")
    shutil.copy(FIXTURES / "centroids.py", root / "src/skyshrike/methods")
    for example in examples(ROOT / "CONTRIBUTING.md"):
        if example.language == "diff":
            name, kept, added = (line[1:] for line in example.text.splitlines(keepends=True))
            path = root / name.strip("- \n")
            path.write_text(path.read_text().replace(kept, kept + added))
        else:
            example.save_in(root)
    return root / "src"


@pytest.fixture
def run(extended, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = os.environ | {"PYTHONPATH": str(extended)}
    return lambda line: subprocess.check_output(
        [sys.executable, "-m", "skyshrike", *line.split()], env=environment, text=True
    )


def test_a_protocol(run):
    request, reply = b"$M<\x00\x64\x64", b"$M>\x01\x64\x07\x62"
    packets = [
        udp(reply, number=at, back=True) if at % 2 else udp(request, number=at) for at in range(900)
    ]
    Path("msp.pcap").write_bytes(pcap(spaced(packets)))
    assert list(skyshrike.scan("msp.pcap")) == []
    assert "Drone link: MSP" in run("scan msp.pcap")


@pytest.mark.parametrize(("altitude_m", "is_high"), [(100, False), (200, True)])
def test_a_detector(run, altitude_m, is_high):
    aircraft = Aircraft("1ABCF0123456789", lambda _: Place(47.2, 8.7, altitude_m))
    point = AccessPoint("02:00:00:00:00:01", b"RID")
    write_air(Path("air.pcap"), remote_id_beacons(point, aircraft, seconds=5))
    drone = json.loads(run("scan air.pcap --format json"))
    assert ("high-flight" in {one["detector"] for one in drone["evidence"]}) == is_high


def test_a_method(run):
    table, labels = flows()
    table.with_columns(label=labels).write_csv("flows.csv")
    assert "centroids" in run("train --help")
    run("train flows.csv --method centroids --out model")
    run("predict model flows.csv --out out.csv")
    assert (pl.read_csv("out.csv")["prediction"] == labels).mean() > 0.97
    assert "The nearest of 3 mean rows." in run("explain model")
    results = json.loads(run("compare flows.csv --method centroids --seeds 1 --format json"))
    assert results["methods"]["centroids"]["accuracy"] > 0.97


def test_a_sink(run, demo_capture):
    run(f"scan {demo_capture} --out found.md")
    assert "- **high** port-scan at 12:00:25\n" in Path("found.md").read_text()
