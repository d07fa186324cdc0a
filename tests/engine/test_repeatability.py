"""No view depends on the batch size, the thread count or the run's hash secret."""

import random
import subprocess
import sys

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import skyshrike
from skyshrike.pipeline import features, view_parts
from skyshrike.samples import drone_link, write_pcap
from tests.engine.traffic import frame, pcap, read, udp

SMALL_TABLES = {"flows": 160, "links": 160, "hosts": 40}


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    """A drone among five minutes of chatter, some of it late."""
    folder, chance = tmp_path_factory.mktemp("mixed"), random.Random(1)
    write_pcap(folder / "drone", drone_link("tello-app", 8, np.random.default_rng(1)))
    chatter = []
    for count in range(8000):
        source, target = (f"10.0.{net}.{int(chance.paretovariate(0.4)) % 250}" for net in (1, 2))
        packet = udp(bytes(count % 500), chance.randrange(4), count, count % 3 == 0, source, target)
        chatter.append(frame(count / 25 - chance.choice([0, 0, 0, 0.5]), packet))
    (folder / "chatter").write_bytes(pcap(chatter))
    return folder


@pytest.mark.parametrize("caps", [{}, SMALL_TABLES], ids=["roomy", "evicting"])
@pytest.mark.parametrize("view", ["flows", "hosts", "links"])
def test_batch_size_and_threads_change_nothing(captures, view, caps):
    table, summary = read(captures, view, **caps)
    assert len(table) > 500
    assert bool(summary.evictions) == bool(caps)
    for threads, batch_packets in [(2, 65_536), (1, 61), (3, 130), (8, 1000)]:
        other, other_summary = read(captures, view, threads, batch_packets=batch_packets, **caps)
        assert_frame_equal(other, table, check_row_order=False, check_exact=True)
        assert other_summary == summary


def test_hosts_that_start_together_keep_their_order_wherever_parts_end(captures, monkeypatch):
    table = skyshrike.features(captures, "hosts")
    monkeypatch.setattr(features, "BATCH_PACKETS", 130)
    monkeypatch.setattr(view_parts, "PART_ROWS", 10)
    assert_frame_equal(skyshrike.features(captures, "hosts"), table)


def test_a_process_that_scans_again_and_again_does_not_swell(demo_capture):
    script = """
import resource, sys, skyshrike
for _ in range(12):
    list(skyshrike.scan(sys.argv[1]))
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    peaks = subprocess.check_output([sys.executable, "-c", script, demo_capture]).split()
    assert int(peaks[-1]) < 1.5 * int(peaks[0])
