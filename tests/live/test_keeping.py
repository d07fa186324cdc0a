"""The packets that are kept around incidents."""

import os
import subprocess

import skyshrike
from skyshrike.capture.feeds import Pipe
from skyshrike.pipeline.live import LiveSource
from skyshrike.pipeline.live_keeper import Keeper
from skyshrike.pipeline.scan import Scan
from skyshrike.samples.demo import write_demo_air
from skyshrike.views.shards import Limits


def keep(path, folder, budget_bytes):
    with Keeper(folder, budget_bytes) as keeper:
        told = list(Scan(LiveSource([Pipe(str(path))], 1, Limits(), keeper.overhear)))
        for incident in told:
            keeper.note(incident)
    return {one.kind: one for one in told}


def frames(tshark, path, wanted="frame"):
    command = [tshark, "-r", path, "-Y", wanted, "-Tfields", "-eframe.time_epoch", "-eframe.len"]
    return subprocess.run(command, check=True, capture_output=True).stdout.splitlines()


def test_a_file_has_all_of_its_incidents_packets(watching, demo_capture, tshark, tmp_path):
    sensor = watching("-", "--format", "json", "--keep-packets", "kept")
    sensor.feed(demo_capture.read_bytes())
    sensor.end(None)
    assert len(list((tmp_path / "kept").iterdir())) == 3
    flood = next(one for one in sensor.records if one["kind"] == "flood")
    kept = tmp_path / f"kept/skyshrike-{flood['id']}-1.pcap"
    assert frames(tshark, kept) == frames(tshark, demo_capture, "ip.addr == 192.168.50.10")
    assert kept.stat().st_mode & 0o077 == 0


def test_the_oldest_of_ours_make_way_and_nothing_else_does(tshark, tmp_path):
    write_demo_air(air := tmp_path / "air.pcap")
    (folder := tmp_path / "kept").mkdir()
    theirs = [folder / "mine.pcap", folder / f"skyshrike-{'c' * 12}-1.copy.pcap"]
    older, newer = (folder / f"skyshrike-{digit * 12}-1.pcap" for digit in "ba")
    for age, path in enumerate([*theirs, older, newer]):
        path.write_bytes(bytes(40_000))
        os.utime(path, (age, age))
    (link := folder / f"skyshrike-{'d' * 12}-1.pcap").symlink_to(theirs[0])

    for _ in range(2):  # the second time, each file is there already
        drone = keep(air, folder, 100_000)["drone"]
    assert [path.exists() for path in (*theirs, link, newer, older)] == [*[True] * 4, False]
    ours = [path for path in folder.iterdir() if path not in (*theirs, link)]
    assert sum(path.stat().st_size for path in ours) <= 100_000
    kept = frames(tshark, folder / f"skyshrike-{drone.id}-127.pcap")
    assert len(kept) > 50
    assert kept == frames(tshark, air, f"wlan.addr == {drone.source}")[: len(kept)]


def test_a_full_disk_leaves_whole_records(demo_capture, small_disk, caplog):
    (small_disk / "filling").write_bytes(bytes(1_900_000))
    keep(demo_capture, small_disk / "kept", 100_000_000)
    assert "packets are not being kept" in caplog.text
    for path in (small_disk / "kept").iterdir():
        list(scan := skyshrike.scan(path))
        assert not scan.summary.problems
