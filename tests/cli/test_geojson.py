"""`scan --format geojson`."""

import json

import pytest

from skyshrike.samples.remote_id import Place
from skyshrike.samples.wifi import write_air
from tests.cli.flights import flight

OPERATOR = Place(-33.9, 18.4, 50)


def test_a_flight_gives_its_track_drone_and_operator(cli, tmp_path):
    write_air(tmp_path / "air.pcap", flight(OPERATOR, serial="1581FSOUTH"))
    cli("scan", "air.pcap", "--out", "tracks.geojson")
    collection = json.loads((tmp_path / "tracks.geojson").read_text())
    assert collection["type"] == "FeatureCollection"
    track, drone, operator = features = collection["features"]
    assert [(one["properties"]["role"], one["geometry"]["type"]) for one in features] == [
        ("track", "LineString"),
        ("drone", "Point"),
        ("operator", "Point"),
    ]
    assert {one["properties"]["serial"] for one in features} == {"1581FSOUTH"}

    line, end = track["geometry"]["coordinates"], OPERATOR.moved(200, 100)
    assert line[-1] == drone["geometry"]["coordinates"]
    assert line[-1] == pytest.approx([end.longitude, end.latitude], abs=1e-6)
    assert operator["geometry"]["coordinates"] == pytest.approx([18.4, -33.9], abs=1e-6)
    assert len(line) == len(track["properties"]["times"]) == len(track["properties"]["altitudes_m"])
    assert drone["properties"]["altitude_m"] == 80


def test_incidents_with_no_position_give_no_feature(cli, demo_capture):
    done = cli("scan", demo_capture, "--format", "geojson")
    assert json.loads(done.stdout) == {"type": "FeatureCollection", "features": []}
    assert "3 incidents" in done.stderr
