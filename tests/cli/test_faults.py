"""Closed pipes, full disks and signals: the right status, no traceback and no file half written."""

import gzip
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

from tests.methods.tables import flows

MODEL = Path(__file__).parents[1] / "methods/fixtures/format-1/dbn-rules.safetensors"
COMPILED = ".skyshrike."  # begins the scratch name of a kernel
# The signal comes at an event that Python audits, so the test needs no clock.
SIGNALLED = """
import os, sys, time
from skyshrike.cli import main

def hook(event, details):
    if event == {event!r} and {subject!r} in str(details[0]):
        os.kill(os.getpid(), {number})
        time.sleep(120)

sys.addaudithook(hook)
main()
"""
INTERRUPTED_SCRIPT = """
import os, signal, sys, time

def hook(event, details):
    if event == "open" and str(details[0]).endswith(".part/log"):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(120)

sys.addaudithook(hook)
signal.signal(signal.SIGINT, signal.default_int_handler)
import skyshrike
list(skyshrike.scan("-"))
"""


@pytest.fixture(autouse=True)
def _inputs(tmp_path, demo_capture):
    frame, labels = flows(200)
    frame.with_columns(label=labels).write_csv(tmp_path / "flows.csv")
    shutil.copy(MODEL, tmp_path / "model")
    (tmp_path / "demo.pcap").symlink_to(demo_capture)
    (tmp_path / "old").write_text("earlier")


@pytest.fixture
def disk(small_disk, tmp_path):
    """Holds two earlier files, and has room for one page more."""
    for name in "old", "old.parquet", "spare":
        (small_disk / name).write_text("earlier")
    fill(small_disk)
    (small_disk / "spare").unlink()
    (tmp_path / "disk").symlink_to(small_disk)
    return small_disk


def fill(disk):
    with suppress(OSError), (disk / "filling").open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def process(tmp_path):
    def run(arguments, start=("-m", "skyshrike"), **options):
        options = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE} | options
        command = [sys.executable, *start, *arguments.split()]
        done = subprocess.run(command, cwd=tmp_path, text=True, timeout=600, **options)
        said = (done.stderr or "").splitlines()
        return done.returncode, [line for line in said if "compiling" not in line]

    return run


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("arguments", ["--help", "features demo.pcap", "explain model"])
def test_a_closed_pipe_ends_it_in_silence(process, closed_pipe, arguments):
    assert process(arguments, stdout=closed_pipe) == (141, [])


@pytest.mark.parametrize("arguments", ["--version", "rules", "station token gate --role sensor"])
def test_a_full_standard_output_is_an_error(process, arguments):
    with Path("/dev/full").open("w") as full:
        status, [line] = process(arguments, stdout=full)
    assert (status, "output: No space left on device" in line) == (2, True)


def test_a_closed_standard_input_is_not_waited_for(process):
    status, [line] = process("scan -", preexec_fn=lambda: os.close(0))
    assert (status, "empty" in line) == (2, True)


def test_a_closed_standard_error_costs_no_result(process, closed_pipe, tmp_path):
    assert process("scan demo.pcap --out old --format json", stderr=closed_pipe) == (0, [])
    assert len((tmp_path / "old").read_text().splitlines()) == 3


@pytest.mark.parametrize(
    "arguments",
    [
        "demo --out disk",
        "scan demo.pcap --out disk/old",
        "scan demo.pcap --report disk/old",
        "scan demo.pcap --summary disk/old",
        "features demo.pcap --out disk/old.parquet",
        "learn demo.pcap --out disk/old",
        "train flows.csv --method boosted --out disk/old",
        "evaluate model flows.csv --report disk/old",
        "predict model flows.csv --out disk/old",
        "compare flows.csv --method boosted --seeds 1 --out disk",
        "distil model flows.csv --out disk/old",
        "export model --to c --out disk",
    ],
)
def test_a_full_disk_keeps_the_earlier_files(command, disk, arguments):
    fill(disk)
    before = contents(disk)
    last_line = command(*arguments.split(), status=2).err.splitlines()[-1]
    assert last_line.startswith("skyshrike: disk/")
    assert last_line.endswith(": No space left on device; make room there")
    assert contents(disk) == before


def test_a_full_temporary_folder_is_named(command, disk, tmp_path, monkeypatch):
    flows(2000)[0].write_parquet(table := tmp_path / "flows.parquet")
    table.write_bytes(gzip.compress(table.read_bytes()))
    monkeypatch.setattr(tempfile, "tempdir", str(disk))
    before = set(disk.iterdir())
    assert "TMPDIR" in command("predict", "model", table, "--out", "old", status=2).err
    assert set(disk.iterdir()) == before


def test_a_watch_leaves_no_half_record_on_a_full_disk(process, disk, demo_capture):
    with demo_capture.open("rb") as traffic:
        status, said = process("watch - --out disk/new.json", stdin=traffic)
    assert (status, "disk/new.json: No space left" in said[-1]) == (2, True)
    assert (disk / "new.json").read_text().endswith("}\n")


@pytest.mark.parametrize(
    ("number", "arguments", "event", "subject"),
    [
        (signal.SIGINT, "scan demo.pcap --out old", "import", "typer"),
        (signal.SIGINT, "train flows.csv --out old", "import", "numpy."),
        (signal.SIGTERM, "export model --to c --out .", "os.rename", ".part"),
        (signal.SIGHUP, "features demo.pcap --out old", "os.rename", ".old."),
        (signal.SIGINT, "predict model flows.csv --out old", "os.rename", COMPILED),
    ],
)
def test_a_signal_leaves_nothing_behind(process, tmp_path, number, arguments, event, subject):
    before = contents(tmp_path)
    script = SIGNALLED.format(event=event, subject=subject, number=int(number))
    cache = {"SKYSHRIKE_CACHE": str(tmp_path)} if subject == COMPILED else {}
    assert process(arguments, ("-c", script), env=os.environ | cache) == (128 + number, [])
    assert contents(tmp_path) == before


def test_ctrl_c_in_a_script_raises_and_leaves_nothing_behind(process, tmp_path):
    (folder := tmp_path / "temporary").mkdir()
    settings = {"env": os.environ | {"TMPDIR": str(folder)}, "input": "ULog\x01\x125" + "\0" * 9999}
    status, said = process("", ("-c", INTERRUPTED_SCRIPT), **settings)
    assert (status, said[-1]) == (-signal.SIGINT, "KeyboardInterrupt")
    assert not list(folder.iterdir())


def test_a_replaced_file_stays_private(command, tmp_path):
    (tmp_path / "old").chmod(0o600)
    command("scan", "demo.pcap", "--out", "old")
    assert stat.S_IMODE((tmp_path / "old").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["twin.zip", "zip://*.pcap::file://day.zip"])
def test_an_input_by_another_name_is_not_written_over(command, tmp_path, demo_capture, name):
    with zipfile.ZipFile(tmp_path / "day.zip", "w") as archive:
        archive.write(demo_capture, "demo.pcap")
    (tmp_path / "twin.zip").hardlink_to(tmp_path / "day.zip")
    assert "also uses that file" in command("scan", name, "--out", "day.zip", status=2).err
