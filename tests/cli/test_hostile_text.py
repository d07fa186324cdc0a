"""A name, serial or file name stays text in every output, whatever it is made of."""

import csv
import io
import json
import re

import pytest

from skyshrike.samples.attacks.radio import evil_twin
from skyshrike.samples.remote_id import Place
from skyshrike.samples.wifi import AccessPoint, beacons, later, together, write_air
from tests.cli.flights import flight
from tests.traffic import seeded

# Each fits the 20 bytes of a serial.
TEXTS = (
    "<script>f()</script>",
    '"><img src=x>{{7*7}}',
    "\x1b[2J\x1b]0;x\x07[red]\nA",
    "$\\frac{$ $x^2$",
    "=cmd|'/C calc'!A0",
    "@SUM(1,2)\u202e\u009b",
)
FILE = "=<b>$\\x$\x1b[2J" + "W" * 80 + ".pcap"
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def shown(text):
    return "".join(one if one.isprintable() else ascii(one)[1:-1] for one in text)


@pytest.fixture(autouse=True)
def _capture(tmp_path):
    scenarios = []
    for number, text in enumerate(TEXTS):
        point, rng = AccessPoint(f"02:00:00:00:02:{number:02x}", text.encode()), seeded(number)
        twin = later(evil_twin(point, rng, is_open=True, seconds=10), 10)
        scenarios += flight(Place(47, 8 + number / 1000), number, serial=text, name=text), twin
        scenarios.append(beacons(point, 20, rng))
    write_air(tmp_path / FILE, together(*scenarios))
    with (tmp_path / FILE).open("ab") as file:
        file.write(b"cut")  # so that a warning names the file


def cells(text):
    found = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert not OBEYED.search(text)
    assert [cell for cell in found if re.match(r"\s*([=+@]|-\D)", cell)] == []
    return found


def test_in_the_terminal_the_report_and_the_summary(cli, show, tmp_path):
    done = cli("scan", FILE, "--report", "report.html", "--summary", "summary.json")
    page, summary = show(tmp_path / "report.html"), (tmp_path / "summary.json").read_text()
    for output in done.stdout, done.stderr, (tmp_path / "report.html").read_text(), summary:
        assert not OBEYED.search(output)
    for text in TEXTS:
        assert f'network "{shown(text)}"' in done.stdout
        assert shown(text) in page.locator("dt:text-is('Network') + dd").all_inner_texts()
    assert all(text in page.inner_text("#plans") for text in TEXTS if text.isprintable())
    assert "Evil twin" in page.inner_text("#summary")
    assert shown(FILE) in done.stderr
    assert shown(FILE) in page.inner_text(".warning")
    assert json.loads(summary)["inputs"][0]["name"] == FILE


@pytest.mark.parametrize(
    ("format", "names"),
    [
        ("json", lambda record: [record["details"].get("ssid")]),
        ("eve", lambda record: [record["skyshrike"]["details"].get("ssid")]),
        ("geojson", lambda record: [one["properties"]["ssid"] for one in record["features"]]),
    ],
)
def test_in_json(cli, format, names):
    printed = cli("scan", FILE, "--format", format).stdout
    assert not OBEYED.search(printed)
    found = {name for line in printed.splitlines() for name in names(json.loads(line))}
    assert {shown(name) for name in found if name} == set(map(shown, TEXTS))


def test_in_csv(cli):
    assert f"'{shown(FILE)}" in cells(cli("scan", FILE, "--format", "csv").stdout)


def test_in_the_radio_view_as_csv(cli, tmp_path):
    cli("features", FILE, "--view", "radio", "--out", "radio.csv")
    found = {cell.removeprefix("'") for cell in cells((tmp_path / "radio.csv").read_text())}
    assert found >= set(map(shown, TEXTS))
