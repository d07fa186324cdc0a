"""Every way of storing the same frames gives the same flows."""

import bz2
import gzip
import io
import lzma
import os
import signal
import struct
import subprocess
import sys
import threading
import time

import pytest
import zstandard
from polars.testing import assert_frame_equal
from scapy.utils import PcapNgWriter, wrpcap

import skyshrike
from skyshrike.capture.compression import MAGIC_BYTES, unpacked
from tests.engine.traffic import (
    CONNECTION,
    EPOCH,
    ETHERNET,
    RAW_IP,
    SECOND,
    Blocks,
    Frame,
    brief,
    connection,
    ether,
    frame,
    packets_in,
    pcap,
    pcapng,
    read,
    spaced,
    udp,
)

FRAMES = spaced(connection())
SKIPPABLE_FRAME = struct.pack("<II", 0x184D2A5E, 3) + b"abc"


def in_two_parts(compress):
    return lambda content: compress(content[:101]) + compress(content[101:])


def gzip_with_a_name(content):
    packed = io.BytesIO()
    with gzip.GzipFile("flight.pcap", "wb", fileobj=packed) as file:
        file.write(content)
    return packed.getvalue()


COMPRESSIONS = {
    "plain": bytes,
    "gzip": gzip.compress,
    "gzip in two members": in_two_parts(gzip.compress),
    "gzip with a name, padded": lambda content: gzip_with_a_name(content) + bytes(512),
    "bzip2 in two streams": in_two_parts(bz2.compress),
    "xz in two streams": in_two_parts(lzma.compress),
    "zstd": zstandard.compress,
    "zstd in two frames": in_two_parts(zstandard.compress),
    "zstd after a skippable frame": lambda content: SKIPPABLE_FRAME + zstandard.compress(content),
}


class Trickle(io.BytesIO):
    def readinto(self, buffer):
        return super().readinto(buffer[:1])


def starts(flows):
    return flows["start"].dt.epoch("ns").to_list()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("unit_ns", [1000, 1])
def test_pcap_in_each_byte_order_and_resolution(save, order, unit_ns):
    frames = [one._replace(time=one.time + 123_456_789) for one in FRAMES]
    flows = skyshrike.features(save(pcap(frames, order=order, unit_ns=unit_ns)))
    assert brief(flows) == [CONNECTION]
    assert starts(flows) == [EPOCH + 123_456_789 // unit_ns * unit_ns]
    assert flows["duration_s"].to_list() == [0.08]


def test_files_that_scapy_wrote(tmp_path):
    packets = [ether() / packet for packet in connection()]
    wrpcap(str(tmp_path / "old"), packets)
    with PcapNgWriter(str(tmp_path / "new")) as writer:
        writer.write(packets)
    for name in ("old", "new"):
        assert brief(skyshrike.features(tmp_path / name)) == [CONNECTION]


def test_pcap_link_type_may_describe_a_checksum(flows_of):
    frames = spaced(bytes(ether() / packet) + b"FCS!" for packet in connection())
    assert brief(flows_of(frames, 0x24000000 | ETHERNET)) == [CONNECTION]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("resolution", "units_per_s"), [(0, 1), (3, 10**3), (9, 10**9), (12, 10**12), (0x8A, 1024)]
)
def test_pcapng_resolution_and_offset(save, order, resolution, units_per_s):
    blocks, units = Blocks(order), 7 * units_per_s + units_per_s // 4
    interface = blocks.interface(resolution=resolution, offset_s=EPOCH // SECOND)
    content = blocks.section() + interface + blocks.packet(FRAMES[0], units=units)
    assert starts(skyshrike.features(save(content))) == [EPOCH + units * SECOND // units_per_s]


def test_pcapng_sections_have_their_own_byte_order_and_interfaces(save, flows_of):
    later = spaced(ether() / packet for packet in connection())[4:]
    content = pcapng(FRAMES[:4], order=">") + pcapng(later, ETHERNET, "<")
    assert_frame_equal(skyshrike.features(save(content)), flows_of(FRAMES))


def test_pcapng_interfaces_may_differ_and_come_late(save, flows_of):
    blocks = Blocks()
    content = pcapng(FRAMES[:4]) + blocks.interface(ETHERNET, resolution=9)
    for one in spaced(ether() / packet for packet in connection())[4:]:
        content += blocks.block(5, "3I", 0, 0, 0) + blocks.packet(one, 1, units=one.time)
    assert_frame_equal(skyshrike.features(save(content)), flows_of(FRAMES))


@pytest.mark.parametrize("order", "<>")
def test_pcapng_simple_blocks_take_the_last_time_and_the_snap_length(save, order):
    blocks = Blocks(order)
    content = blocks.section() + blocks.interface(snap_bytes=41) + blocks.packet(FRAMES[0])
    for one in FRAMES[1:]:
        content += blocks.block(3, "I", one.wire_bytes, data=one.data[:41])
    flows, summary = read(save(content))
    assert brief(flows) == [CONNECTION]
    assert (starts(flows), flows["duration_s"].item()) == ([EPOCH], 0)
    assert summary.bytes == sum(one.wire_bytes for one in FRAMES)
    assert "8 frames have no time" in summary.problems[0]


@pytest.mark.parametrize("order", "<>")
def test_pcapng_obsolete_packet_blocks(save, flows_of, order):
    blocks, drops = Blocks(order), 7
    content = blocks.section() + blocks.interface(ETHERNET) + blocks.interface(RAW_IP)
    for time_ns, data, size in FRAMES:
        fields = 1, drops, *divmod(time_ns // 1000, 1 << 32), size, size
        content += blocks.block(2, "HH4I", *fields, data=data)
    with pytest.warns(UserWarning, match=f"dropped {drops * len(FRAMES)} frames"):
        assert_frame_equal(skyshrike.features(save(content)), flows_of(FRAMES))


def test_a_block_larger_than_the_buffer_is_passed_over(save):
    secrets = Blocks().block(10, "", data=bytes(3 << 20))
    content = pcapng(FRAMES[:4]) + secrets + b"".join(map(Blocks().packet, FRAMES[4:]))
    assert brief(skyshrike.features(save(content))) == [CONNECTION]


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_a_capture_without_frames_gives_empty_views(save, write):
    for view in ("flows", "hosts", "links"):
        table, summary = read(save(write([])), view)
        assert table.schema == skyshrike.features(save(write(FRAMES)), view).schema
        assert (len(table), summary.frames, summary.start, summary.problems) == (0, 0, None, [])


@pytest.mark.parametrize("compression", COMPRESSIONS)
@pytest.mark.parametrize("write", [pcap, pcapng])
def test_content_decides_the_format_whatever_the_name(save, flows_of, write, compression):
    path = save(COMPRESSIONS[compression](write(FRAMES)), "misnamed.csv.gz")
    flows, summary = read(path)
    assert_frame_equal(flows, flows_of(FRAMES))
    assert summary.problems == []


@pytest.mark.parametrize("compression", ["plain", "gzip", "zstd"])
@pytest.mark.parametrize("write", [pcap, pcapng])
def test_records_that_straddle_buffers(save, write, compression):
    frames = [frame(count / 1000, udp(bytes(count % 311))) for count in range(20_000)]
    flows, summary = read(save(COMPRESSIONS[compression](write(frames))))
    assert (summary.frames, packets_in(flows), summary.problems) == (20_000, 20_000, [])
    assert flows["bytes_out"].item() == summary.bytes == sum(one.wire_bytes for one in frames)


def test_the_summary_gives_wire_bytes_and_the_span(save):
    frames = [Frame(EPOCH, udp(), 1000), Frame(EPOCH + 3 * SECOND, udp(), 28)]
    _, summary = read(save(pcap(frames)))
    assert (summary.frames, summary.bytes, summary.read) == (2, 1028, {"IP": 2})
    assert (summary.start.timestamp(), summary.end.timestamp()) == (1_700_000_000, 1_700_000_003)


@pytest.mark.parametrize("compression", list(COMPRESSIONS)[1:])
def test_compression_that_arrives_a_byte_at_a_time(compression):
    pipe = io.BufferedReader(Trickle(COMPRESSIONS[compression](pcap(FRAMES))))
    stream = unpacked(pipe.read(MAGIC_BYTES), pipe)
    content, buffer = b"", memoryview(bytearray(100))
    while count := stream.readinto1(buffer):
        content += buffer[:count]
    assert content == pcap(FRAMES)


def test_standard_input():
    program = "import skyshrike; print(skyshrike.features('-')['packets_out', 'bytes_back'].rows())"
    content = gzip.compress(pcapng(FRAMES))
    run = subprocess.run([sys.executable, "-c", program], input=content, capture_output=True)
    assert run.stdout.decode().strip() == "[(5, 860)]", run.stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_ends_the_wait_on_a_silent_pipe(threads):
    program = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"import skyshrike; skyshrike.features('-', threads={threads})"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE) as reader:
        reader.stdin.write(pcap([frame(0, udp(bytes(1000)))] * 500))  # more than the pipe holds
        reader.stdin.flush()
        time.sleep(0.1)  # for it to drain the pipe and wait
        reader.send_signal(signal.SIGINT)
        assert reader.wait(timeout=30) == -signal.SIGINT


def test_a_named_pipe_beside_a_file(tmp_path, save):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[pcap(FRAMES[3:])], daemon=True).start()
    assert brief(skyshrike.features([pipe, save(pcap(FRAMES[:6]))])) == [CONNECTION]
