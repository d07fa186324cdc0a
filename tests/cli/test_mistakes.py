"""Bad usage and unusable input get one line and status 2, and nothing is lost."""

import os
import struct
import subprocess
import sys

import pytest

HEADER = struct.pack("<IHHiII", 0xA1B2C3D4, 2, 4, 0, 0, 65_535)
ETHERNET, ZIGBEE = struct.pack("<I", 1), struct.pack("<I", 195)
RULE = 'rules = [{ name = "mine", when = { ports = "many" }, belief = 0.9 }]'
FILES = {
    "empty.pcap": b"",
    "notes.pcap": b"Dear diary,\n" * 20,
    "zigbee.pcap": HEADER + ZIGBEE + struct.pack("<IIII", 1, 0, 4, 4) + b"ping",
    "huge.pcap": HEADER + ETHERNET + struct.pack("<IIII", 1, 0, 2**32 - 1, 2**32 - 1) + bytes(60),
    "detector.toml": f"[port-probe]\ninputs.ports = {{ few = 1, many = 2 }}\n{RULE}".encode(),
    "input.toml": f"[host-probes]\ninputs.ports = {{ few = 1, many = 2 }}\n{RULE}".encode(),
    "grade.toml": f"[port-probes]\ninputs.ports = {{ few = 1, lots = 2 }}\n{RULE}".encode(),
}


@pytest.fixture(autouse=True)
def _files(tmp_path, demo_capture):
    for name, content in FILES.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "demo.pcap").write_bytes(demo_capture.read_bytes())


def messages(done):
    return [line for line in done.stderr.splitlines() if "compiling" not in line]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("scan empty.pcap", "empty.pcap: empty"),
        ("scan notes.pcap", "notes.pcap: not a capture"),
        ("scan zigbee.pcap --format csv", "zigbee.pcap: link type 195 is not supported"),
        ("scan huge.pcap", "huge.pcap: damaged at byte 24: a record with an impossible length"),
        ("scan absent.pcap", "absent.pcap: no such file"),
        ("scan", "Missing argument"),
        ("scan demo.pcap --format xml", "'xml' is not one of"),
        ("scan demo.pcap --out absent/found.json", "absent/found.json: No such file"),
        ("scan demo.pcap --out ./demo.pcap", "demo.pcap: this run also uses that file"),
        ("scan demo.pcap --out a.json --summary a.json", "a.json: this run also uses that file"),
        ("scan demo.pcap --report demo.pcap", "demo.pcap: this run also uses that file"),
        ("scan demo.pcap --report absent/report.html", "absent/report.html: No such file"),
        ("scan zigbee.pcap --report report.html --format geojson", "link type 195"),
        ("scan demo.pcap --rules detector.toml", "did you mean 'port-probes'"),
        ("scan demo.pcap --rules input.toml", "detector 'host-probes': unknown input 'ports'"),
        ("scan demo.pcap --rules grade.toml", "rule 'mine': input 'ports': unknown grade 'many'"),
        ("features demo.pcap --view flow", "did you mean 'flows'"),
        ("features demo.pcap --out flows.xlsx", "end the name in .parquet or .csv"),
        ("features demo.pcap zigbee.pcap --out flows.parquet", "link type 195 is not supported"),
        ("rules flood", "unknown detector 'flood'"),
    ],
)
def test_one_line_names_the_cause_and_no_file_is_left(cli, tmp_path, arguments, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli(*arguments.split(), status=2)
    (line,) = messages(done)
    assert cause in line
    assert done.stdout == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_failed_run_keeps_the_earlier_output(cli, tmp_path):
    (tmp_path / "found.json").write_text("earlier")
    cli("scan", "notes.pcap", "--out", "found.json", status=2)
    assert (tmp_path / "found.json").read_text() == "earlier"


def test_a_closed_pipe_is_not_mistaken_for_fail_on(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    for format in "table", "json":
        command = [sys.executable, "-m", "skyshrike", "scan", "demo.pcap", "--format", format]
        done = subprocess.run(
            command, cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE, text=True
        )
        assert (done.returncode, messages(done)) == (141, [])
    os.close(writer)
