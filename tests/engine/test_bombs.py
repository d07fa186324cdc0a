"""Small inputs that ask for endless work end with one line, and keep the frames before it."""

import bz2
import gzip
import random
import sqlite3
import zipfile
from contextlib import closing

import pytest
import zstandard
from polars.testing import assert_frame_equal

import skyshrike
from skyshrike.capture import compression
from tests.engine.carriers import outer
from tests.engine.traffic import Blocks, frame, packets_in, pcap, pcapng, read, spaced, udp

FRAMES = spaced([udp()] * 10)
BLOCKS = Blocks()
MIB = 1 << 20


def repeated(start, unit, mib):
    """zstd of `start`, and then that many MiB of `unit` over and over."""
    return zstandard.compress(start) + zstandard.compress(unit * (16 * MIB // len(unit))) * (
        mib // 16
    )


@pytest.mark.parametrize(
    ("start", "unit", "cause"),
    [
        (pcap(FRAMES), b"\0", "impossible length"),
        (pcap(FRAMES), pcap([]), "no frame in the 64 MiB"),
        (pcapng(FRAMES), BLOCKS.block(99, ""), "no frame in the 64 MiB"),
        (pcapng(FRAMES), pcapng([]), "no frame in the 64 MiB"),
    ],
    ids=["zeros", "file headers", "empty blocks", "sections"],
)
def test_gigabytes_without_a_frame(save, start, unit, cause):
    flows, summary = read(save(repeated(start, unit, 8192)))
    assert packets_in(flows) == 10
    assert cause in summary.problems[0]


@pytest.mark.parametrize("compress", [zstandard.compress, bz2.compress])
def test_growth_beyond_belief(save, compress):
    packed = compress(pcapng([frame(1, bytes(4 * MIB))])) * 300
    _, summary = read(save(packed))
    assert "unpacks to over 8,000 times its size" in summary.problems[0]
    assert 250 * MIB < summary.bytes <= 256 * MIB + 8000 * len(packed)


def test_a_flood_of_the_largest_packets_is_believed(save, monkeypatch):
    monkeypatch.setattr(compression, "UNCHECKED_BYTES", MIB)
    packet = bytes(udp(bytes(65_000)))
    flood = pcap([frame(count / 50_000, packet) for count in range(500)])
    packed = zstandard.compress(flood)
    _, summary = read(save(packed))
    assert len(flood) > 5500 * len(packed)
    assert (summary.frames, summary.problems) == (500, [])


def test_a_plain_capture_may_hold_much_besides_frames(save):
    secrets = BLOCKS.block(10, f"{10 * MIB}x") * 8
    assert read(save(pcapng([]) + secrets + pcapng(FRAMES)))[1].frames == 10


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_methods_that_unpack_without_bound(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "day.zip", "w", method) as archive:
        archive.writestr("day.pcap", pcap(FRAMES))
    with pytest.raises(skyshrike.InputError, match="other than deflate; unzip it"):
        read(f"zip://day.pcap::{tmp_path}/day.zip")


def test_zstd_that_asks_for_a_huge_window(save):
    two_gib = zstandard.ZstdCompressionParameters(window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=two_gib).compressobj()
    with pytest.raises(skyshrike.InputError, match="window of over 128 MiB; unpack it first"):
        read(save(packer.compress(pcap(FRAMES)) + packer.flush()))


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
def test_empty_members_are_passed_and_nested_ones_refused(save, compress):
    assert packets_in(read(save(compress(b"") * 2000 + compress(pcap(FRAMES))))[0]) == 10
    with pytest.raises(skyshrike.InputError, match="as it is packed; unpack it"):
        read(save(compress(compress(pcap(FRAMES)))))


@pytest.mark.parametrize("ending", [None, -5000])
def test_unpacking_in_another_thread_changes_nothing(save, ending):
    noise = random.Random(1)
    packed = gzip.compress(pcap(spaced(udp(noise.randbytes(900)) for _ in range(3000))), 1)
    path = save(packed[:ending])
    (alone, account), (helped, same_account) = read(path, threads=1), read(path, threads=2)
    assert_frame_equal(alone, helped)
    assert (account, bool(account.problems)) == (same_account, ending is not None)


def test_endless_tunnels_count_as_the_last_that_was_read(save):
    flows, summary = read(save(pcap([frame(0, bytes(outer(4)) * 3000)])))
    assert (packets_in(flows), summary.partly_read) == (1, {"too many layers": 1})


def test_a_kismet_log_whose_packets_are_an_endless_view(tmp_path):
    with closing(sqlite3.connect(tmp_path / "log")) as log:
        log.execute(
            "CREATE VIEW packets AS WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) "
            "SELECT x rowid, x ts_sec, x ts_usec, x datasource, x dlt, x packet, x error FROM n"
        )
    with pytest.raises(skyshrike.InputError, match="no table of packets"):
        read(tmp_path / "log")
