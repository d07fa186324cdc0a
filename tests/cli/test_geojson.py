"""`scan --format geojson`."""

import io
import json

import pytest

from skyshrike.incident import Severity
from skyshrike.samples.remote_id import Place
from skyshrike.samples.wifi import write_air
from skyshrike.sinks.geojson import LiveMap, write_geojson
from tests.cli.flights import flight
from tests.delivery.receivers import incident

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


def test_a_track_is_cut_where_it_crosses_the_180th_meridian():
    fixes = [["t0", -16.0, 179.9, 10.0], ["t1", -16.4, -179.7, 20.0], ["t2", -16.5, -179.6, 30.0]]
    write_geojson([incident(1, details={"track": fixes})], out := io.StringIO())
    west, east, _ = json.loads(out.getvalue())["features"]
    assert west["geometry"]["coordinates"] == [[179.9, -16], [180, pytest.approx(-16.1)]]
    assert east["geometry"]["coordinates"][:2] == [[-180, pytest.approx(-16.1)], [-179.7, -16.4]]
    assert east["properties"]["times"] == ["t0", "t1", "t2"]


def test_a_crowd_does_not_push_a_graver_drone_off_the_live_map_nor_any_in_silence(caplog):
    flying = {"status": "open", "details": {"latitude": 52.0, "longitude": -1.0}}
    grave = incident(0, severity=Severity.HIGH, **flying)
    shown = LiveMap().follow([grave, *(incident(number, **flying) for number in range(1, 104))])
    assert grave in shown
    assert "left out an open incident 4 times" in caplog.text


def test_the_summary_counts_what_the_live_map_left_out(cli, tmp_path):
    write_air(tmp_path / "air.pcap", *(flight(OPERATOR, number) for number in range(103)))
    with (tmp_path / "air.pcap").open("rb") as air:
        done = cli("watch", "-", "--format", "geojson", "--summary", "sum.json", stdin=air)
    assert len({one["properties"]["serial"] for one in json.loads(done.stdout)["features"]}) == 100
    assert json.loads((tmp_path / "sum.json").read_text())["evictions"]["map"] >= 3
