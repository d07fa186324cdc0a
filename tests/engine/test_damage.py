"""Bad input gets one line that names the cause, and packets before the damage still count."""

import gzip
import random
import struct

import pytest
import zstandard

import skyshrike
from tests.engine.traffic import Blocks, frame, packets_in, pcap, pcapng, read, spaced, udp

FRAMES = spaced(udp(port=port) for port in range(1000, 1010))
BLOCKS = Blocks()
FOUR_GIB = 0xFFFFFFFC


def refusal(paths):
    with pytest.raises(skyshrike.InputError) as caught:
        skyshrike.features(paths)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (gzip.compress(b""), "empty"),
        (b"time,source\n1,10.0.0.1\n", "not a capture"),
        (b"(", "not a capture"),
        (b"\x1f", "not a capture"),
        (zstandard.compress(b"time,source\n"), "not a capture"),
        (b"\x1f\x8b" + bytes(30), "compression is damaged"),
        (zstandard.compress(pcap(FRAMES))[:-9], "compression is cut off"),
        (pcap(FRAMES)[:10], "cut off"),
        (pcap(FRAMES, 147), "link type 147 is not supported"),
        (pcapng(FRAMES, 189), "link type 189 is not supported"),
        (pcap([]) + struct.pack("<4I", 1, 0, FOUR_GIB, FOUR_GIB), "byte 24: a record with an impo"),
        (BLOCKS.section() + BLOCKS.interface(resolution=99), "malformed interface"),
        (BLOCKS.block(0x0A0D0D0A, "IHHq", 0x1A2B3C4D, 2, 0, -1), "not of pcapng version 1"),
        (b"snoop\0\0\0" + bytes(8), "convert it with `editcap"),
        (BLOCKS.section() + BLOCKS.block(1, ""), "malformed interface"),
        (BLOCKS.section() + BLOCKS.interface() * 5000, "more than 4096 interfaces"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_by_name_and_cause(save, content, cause):
    path = save(content)
    name, _, explanation = refusal(path).partition(": ")
    assert name == str(path)
    assert cause in explanation


def test_paths_that_lead_nowhere(tmp_path, save, monkeypatch):
    assert "no input" in refusal([])
    assert "holds no files" in refusal(tmp_path)
    assert "no such file" in refusal(tmp_path / "absent")
    assert "too long" in refusal(tmp_path / ("x" * 5000))
    monkeypatch.chdir(save(pcap(FRAMES)).parent)
    assert "no such file" in refusal("")  # an unset shell variable, not the current folder


def with_word(block, at, value):
    return block[:at] + struct.pack("<I", value) + block[at + 4 :]


PACKET_BLOCK = BLOCKS.packet(FRAMES[0])


@pytest.mark.parametrize(
    ("write", "tail", "cause"),
    [
        (pcap, pcap(FRAMES[:1])[24:30], "cut off"),
        (pcap, pcap(FRAMES[:1])[24:-1], "cut off"),
        (pcap, bytes(4096), "impossible length"),
        (pcap, struct.pack("<4I", 1, 0, FOUR_GIB, FOUR_GIB) + bytes(99), "impossible length"),
        (pcapng, PACKET_BLOCK[:5], "cut off"),
        (pcapng, PACKET_BLOCK[:-1], "cut off"),
        (pcapng, with_word(PACKET_BLOCK, 4, 0), "impossible length"),
        (pcapng, with_word(PACKET_BLOCK, 4, FOUR_GIB), "impossible length"),
        (pcapng, with_word(PACKET_BLOCK, 20, FOUR_GIB), "impossible length"),
        (pcapng, with_word(PACKET_BLOCK, len(PACKET_BLOCK) - 4, 16), "impossible length"),
        (pcapng, BLOCKS.block(6, "I", 0), "impossible length"),
        (pcapng, BLOCKS.packet(FRAMES[0], interface=1), "never described"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
def test_damage_is_named_by_offset_and_earlier_flows_are_kept(save, write, tail, cause, compress):
    sound = write(FRAMES)
    with pytest.warns(UserWarning, match=rf"byte {len(sound)}\b") as warned:
        flows = skyshrike.features(save(compress(sound + tail)))
    assert cause in str(warned[0].message)
    assert flows["source_port"].to_list() == list(range(1000, 1010))


@pytest.fixture(scope="module")
def long_capture():
    noise = random.Random(1)
    return pcap(frame(count / 1000, udp(noise.randbytes(956))) for count in range(3000))


def test_the_offset_counts_from_the_start_of_the_file(save, long_capture):
    _, summary = read(save(long_capture[:-1]))
    assert f"byte {len(long_capture) - 1000};" in summary.problems[0]


@pytest.mark.parametrize(("compress", "lost"), [(gzip.compress, 10), (zstandard.compress, 132)])
@pytest.mark.parametrize("whole_records", [200, 1500])
def test_cut_compression_keeps_what_can_be_unpacked(
    save, long_capture, compress, lost, whole_records
):
    """zstd unpacks only whole blocks of 128 KiB."""
    flows, summary = read(save(compress(long_capture)[: 1000 * whole_records]))
    assert whole_records - lost <= packets_in(flows) < 3000
    assert "compression is cut off" in summary.problems[0]


@pytest.mark.parametrize("compress", [gzip.compress, zstandard.compress])
@pytest.mark.parametrize("problem", ["cut off", "damaged"])
def test_compression_that_fails_between_records_is_reported(save, compress, problem):
    rest = compress(pcap(FRAMES)[24:])[:15] if problem == "cut off" else b"something else entirely"
    flows, summary = read(save(compress(pcap(FRAMES)) + rest))
    assert len(flows) == 10
    assert f"compression is {problem}" in summary.problems[0]


def test_a_wrong_gzip_checksum_is_reported(save, long_capture):
    _, summary = read(save(gzip.compress(long_capture)[:-8] + bytes(8)))
    assert "compression is damaged" in summary.problems[0]


def test_an_unknown_link_type_beside_a_known_one_is_a_warning(save):
    content = pcapng(FRAMES) + BLOCKS.interface(147) + BLOCKS.packet(FRAMES[0], 1)
    flows, summary = read(save(content))
    assert (len(flows), summary.skipped) == (10, {"unsupported link type": 1})
    assert "link type 147 is not supported (1 of 11 frames)" in summary.problems[0]
