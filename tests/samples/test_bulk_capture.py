"""The speed benchmark's input holds what it claims to."""

import subprocess

import pytest

from benchmarks.bulk_capture import Size, write_capture


@pytest.mark.parametrize(
    ("shape", "flows"), [("staggered", 200), ("concurrent", 200), ("flood", 6000)]
)
def test_two_rounds_hold_twice_the_packets_and_flows(shape, flows, tshark, tmp_path):
    path = tmp_path / "bulk.pcap"
    with path.open("wb") as out:
        write_capture(out, shape, Size(3000, 100, 128, whole_frames=False), rounds=2)
    sound = "ip.checksum.status == 1 && frame.time_delta >= 0 && !tcp.analysis.flags"
    command = [tshark, "-nr", path, "-oip.check_checksum:TRUE", "-Y", sound, "-Tfields"]
    done = subprocess.run(
        [*command, "-etcp.stream", "-eudp.stream"], capture_output=True, text=True, check=True
    )
    streams = done.stdout.splitlines()
    assert (len(streams), len(set(streams))) == (6000, flows)
