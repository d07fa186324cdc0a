"""The `mavlink` view against pymavlink, and on damaged, split and repeated input."""

import csv
import gzip
import re
import subprocess
from itertools import pairwise

import numpy as np
import pytest
from pymavlink.dialects.v20 import all as dialect

import skyshrike
from skyshrike.samples.mavlink import Sender, decode, read_tlog, write_datagrams, write_tlog
from skyshrike.samples.packets import ACK, Route, host
from skyshrike.samples.pcap import EPOCH_S, write_pcap
from skyshrike.views.mavlink.layouts import names
from skyshrike.views.mavlink.view import with_fields

pytestmark = pytest.mark.filterwarnings("ignore:.*unreadable byte")

DOWN = Route(host("10.0.0.2"), host("10.0.0.1"), 5760, 50000)


def view(path):
    return skyshrike.features(path, view="mavlink")


def attitudes(count, **options):
    sender = Sender(1, 1, route=DOWN, **options)
    return [
        sender.send(EPOCH_S + at / 50, "ATTITUDE", time_boot_ms=20 * at + 1, roll=at, yaw=1)
        for at in range(count)
    ]


def rolls(path):
    return with_fields(view(path), "ATTITUDE")["roll"].to_list()


def captured_messages(path, tshark):
    command = [tshark, "-r", path, "-T", "fields", "-e", "udp.payload", "-e", "tcp.payload"]
    payloads = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    link = dialect.MAVLink(None)
    return [one for payload in payloads for one in link.parse_buffer(bytes.fromhex(payload)) or ()]


def test_every_shared_recording_reads_as_pymavlink_reads_it(shared_data, tshark):
    with (shared_data / "captures/SOURCES.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["label"] == "mavlink"]
    assert len(rows) == 8
    for row in rows:
        path = shared_data / "captures" / row["file"]
        table, is_log = view(path), path.suffix == ".tlog"
        known, unknown = re.search(r"(\d+) messages.* (\d+) of unknown", row["truth"]).groups()
        assert len(table) == int(known) + int(unknown)

        theirs = [one for _, one in read_tlog(path)] if is_log else captured_messages(path, tshark)
        assert table["message"].to_list() == [one.get_type() for one in theirs]
        if is_log:
            micros = [round(one._timestamp * 1e6) for one in theirs]
            assert table["time"].dt.epoch("us").to_list() == micros
        by_name = {}
        for one in theirs:
            by_name.setdefault(one.get_type(), []).append(one)
        for name in by_name.keys() & set(names().values()):
            assert_same_fields(with_fields(table, name), by_name[name])


def assert_same_fields(ours, theirs):
    headers = [(one.get_srcSystem(), one.get_srcComponent(), one.get_seq()) for one in theirs]
    assert ours.select("system", "component", "sequence").rows() == headers
    for field in theirs[0].fieldnames:
        column = ours[f"field_{field}" if f"field_{field}" in ours else field].to_numpy()
        expected = np.array([getattr(one, field) for one in theirs], column.dtype)
        np.testing.assert_array_equal(column, expected, f"{theirs[0].get_type()}.{field}")


def test_the_layouts_are_pymavlink_s():
    assert names() == {number: kind.msgname for number, kind in dialect.mavlink_map.items()}


@pytest.mark.parametrize("options", [{"version": 1}, {}, {"key": bytes(32)}], ids=str)
def test_a_log_is_known_by_its_content_even_compressed(tmp_path, options):
    write_tlog(tmp_path / "flight", attitudes(300, **options))
    (tmp_path / "packed").write_bytes(gzip.compress((tmp_path / "flight").read_bytes()))
    table = view(tmp_path / "packed")
    assert table.equals(view(tmp_path / "flight"))
    assert table["sequence"].to_list() == [at % 256 for at in range(300)]
    assert table.select("version", "signed", "source").unique().rows() == [
        (options.get("version", 2), "key" in options, None)
    ]


def test_a_damaged_log_loses_only_the_damaged_records_and_says_so(tmp_path):
    sent, path = attitudes(200), tmp_path / "flight.tlog"
    noise = np.random.default_rng(1).bytes(500)
    sent[0] = sent[0]._replace(frame=sent[0].frame[:9])
    sent[50] = sent[50]._replace(frame=sent[50].frame[:-1] + b"?")
    sent[100] = sent[100]._replace(frame=sent[100].frame + noise)
    write_tlog(path, sent)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.warns(UserWarning, match="unreadable bytes in 3 places, then cut off"):
        assert rolls(path) == [at for at in range(1, 199) if at != 50]


@pytest.mark.parametrize("write", [write_tlog, write_datagrams])
def test_a_beheaded_frame_is_not_taken_for_a_signed_one(tmp_path, write):
    sent = attitudes(40, sequence=0xFD - 5)
    assert decode(sent[5].frame).get_seq() == 0xFD
    sent[5] = sent[5]._replace(frame=sent[5].frame[2:])
    write(tmp_path / "input", sent)
    assert view(tmp_path / "input").select("system", "signed").unique().rows() == [(1, False)]
    assert rolls(tmp_path / "input") == [at for at in range(40) if at != 5]


def pieces(count, seed):
    """A stream of frames, cut anywhere after the first, with each piece's offset."""
    frames = [one.frame for one in attitudes(count)]
    stream, rng = b"".join(frames), np.random.default_rng(seed)
    cuts = np.cumsum([0, len(frames[0]), *rng.integers(1, 120, count)]).tolist()
    return [(a, stream[a:b]) for a, b in pairwise(cuts) if a < len(stream)]


def test_frames_may_share_and_straddle_datagrams(tmp_path):
    packets = [DOWN.datagram(at / 1e4, piece) for at, piece in pieces(300, seed=2)]
    write_pcap(tmp_path / "bridge.pcap", packets)
    assert rolls(tmp_path / "bridge.pcap") == list(range(300))


def segments(parts):
    first = 2**32 - 1000  # so that the numbers wrap
    return [
        DOWN.segment(order / 100, ACK, (first + at) % 2**32, 1)._replace(payload=piece)
        for order, (at, piece) in enumerate(parts)
    ]


def test_retransmitted_segments_count_once(tmp_path):
    parts = pieces(300, seed=3)
    parts[31:31] = [parts[28], (parts[30][0], parts[30][1] + parts[31][1])]
    write_pcap(tmp_path / "tcp.pcap", segments(parts))
    assert rolls(tmp_path / "tcp.pcap") == list(range(300))


def test_a_lost_segment_is_read_when_it_comes_late(tmp_path):
    frames = [one.frame for one in attitudes(30)]
    parts = [(at * len(frame), frame) for at, frame in enumerate(frames)]
    parts.insert(14, parts.pop(10))
    write_pcap(tmp_path / "tcp.pcap", segments([*parts, parts[14]]))
    assert sorted(rolls(tmp_path / "tcp.pcap")) == list(range(30))


def test_mutated_input_gives_only_messages_that_were_sent(tmp_path):
    rng, sent = np.random.default_rng(5), attitudes(400, key=bytes(32))
    for at in rng.choice(range(1, 400), 150, replace=False):
        frame = bytearray(sent[at].frame)
        frame[rng.integers(len(frame))] = rng.choice([0, 0xFD, 0xFE, 0xFF])
        sent[at] = sent[at]._replace(frame=bytes(frame[: rng.integers(1, 2 * len(frame))]))
    for write in write_tlog, write_datagrams:
        write(tmp_path / "input", sent)
        found = rolls(tmp_path / "input")
        assert len(found) >= 240
        assert found == sorted(set(found) & set(range(400)))
        assert {one.kind for one in skyshrike.scan(tmp_path / "input")} == {"drone"}
