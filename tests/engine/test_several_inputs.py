"""Files and folders form one stream in time order, in which each frame counts once."""

import gzip
import random
from itertools import pairwise

import pytest
from polars.testing import assert_frame_equal
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment
from scapy.layers.ipsec import ESP
from scapy.layers.sctp import SCTP, SCTPChunkData

import skyshrike
from tests.engine.carriers import radiotap, wifi
from tests.engine.traffic import (
    CLIENT,
    CLIENT_V6,
    MILLISECOND,
    RADIOTAP,
    SERVER,
    SERVER_V6,
    Blocks,
    datagram,
    frame,
    packets_in,
    pcap,
    pcapng,
    read,
    spaced,
    udp,
)

FRAMES = [
    frame(count / 500, udp(bytes(count % 97), 1000 + count % 7, count, back=count % 3 == 2))
    for count in range(20_000)
]


@pytest.fixture
def whole(flows_of):
    return flows_of(FRAMES)


def delayed(frames, delay_ns):
    return [one._replace(time=one.time + delay_ns) for one in frames]


def on_interfaces(*heard):
    blocks = Blocks()
    tagged = sorted((one, number) for number, frames in enumerate(heard) for one in frames)
    packets = b"".join(blocks.packet(one, number) for one, number in tagged)
    return blocks.section() + blocks.interface() * len(heard) + packets


def test_pieces_in_any_order_and_format_give_the_flows_of_the_whole(save, whole):
    writers = pcap, pcapng, lambda frames: gzip.compress(pcap(frames)), pcap
    spans = pairwise([0, 1, 9000, 9000, len(FRAMES)])
    paths = [save(write(FRAMES[a:b])) for write, (a, b) in zip(writers, spans, strict=True)]
    assert_frame_equal(skyshrike.features(paths[::-1]), whole)


@pytest.mark.parametrize("at_once", [1, 3], ids=["cut between instants", "cut within one"])
def test_pieces_lose_none_of_a_stream_of_identical_packets(save, at_once):
    frames = [frame(count // at_once / 100, udp(b"sticks", number=0)) for count in range(40)]
    flows, summary = read([save(pcap(frames[at : at + 10])) for at in range(0, 40, 10)])
    assert (packets_in(flows), summary.duplicates) == (40, 0)


@pytest.mark.parametrize("files", [2, 5, 100])
def test_interleaved_captures_merge_in_time_order(save, whole, files):
    flows, summary = read([save(pcap(FRAMES[at::files])) for at in range(files)])
    assert_frame_equal(flows, whole)
    assert summary.duplicates == 0


def test_more_captures_than_can_be_open_all_count(save, caplog):
    flows, _ = read([save(pcap(FRAMES[at:600:200])) for at in range(200)])
    assert "over 128 captures overlap in time" in caplog.text
    assert packets_in(flows) == 600


def test_overlapping_captures_count_the_overlap_once(save, whole):
    flows, summary = read([save(pcap(FRAMES[:12_000])), save(pcapng(FRAMES[9000:]))])
    assert_frame_equal(flows, whole)
    assert (summary.frames, summary.duplicates) == (23_000, 3000)


def test_a_stray_timestamp_does_not_part_overlapping_captures(save):
    stray = frame(86_400, udp(port=1))
    paths = [save(pcap([*FRAMES[:100], stray, *FRAMES[100:2000]])), save(pcap(FRAMES[:2000]))]
    flows, summary = read(paths)
    assert (len(flows), packets_in(flows), summary.duplicates) == (8, 2001, 2000)


def test_adapters_with_losses_and_skew_make_up_the_whole(save):
    chance = random.Random(1)
    heard = [[one for one in FRAMES if chance.random() < 0.7] for _ in range(3)]
    skewed = [delayed(frames, 40 * MILLISECOND * at) for at, frames in enumerate(heard)]
    for paths in ([save(pcap(frames)) for frames in skewed], save(on_interfaces(*skewed))):
        flows, summary = read(paths)
        assert packets_in(flows) == len(set().union(*heard)) == summary.frames - summary.duplicates


@pytest.mark.parametrize("adapters", [2, 3])
def test_retries_count_once_each_although_the_skew_outlasts_them(save, adapters):
    tries = [radiotap(wifi(datagram(b"x"), retry=count > 0)) for count in range(3)]
    heard = [delayed(spaced(tries, 0.001), 20 * MILLISECOND * at) for at in range(adapters)]
    opening = frame(-0.1, radiotap(wifi(datagram(b"x"), sequence=2)))
    flows, summary = read([save(pcap([opening, *one], RADIOTAP)) for one in heard])
    assert (packets_in(flows), summary.retransmissions) == (4, 2)


V4, V6 = IP(src=CLIENT, dst=SERVER, id=0), IPv6(src=CLIENT_V6, dst=SERVER_V6)
ALIKE = {
    "forwarded": lambda count: datagram(b"x", ttl=64 - count),
    "numbered": lambda count: datagram(b"x", id=count),
    "other payload": lambda count: datagram(bytes([count]), id=0),
    "ESP": lambda count: V6 / ESP(spi=1, seq=count, data=bytes(32)),
    "SCTP": lambda count: V4 / SCTP() / SCTPChunkData(tsn=count, data=b"data"),
    "fragments": lambda count: V6 / IPv6ExtHdrFragment(id=count, offset=9, nh=17) / bytes(32),
}


@pytest.mark.parametrize("kind", ALIKE)
def test_packets_that_only_look_alike_all_count(save, kind):
    frames = spaced(map(ALIKE[kind], range(10)))
    flows, summary = read(save(on_interfaces(frames[::2], frames[1::2])))
    assert (packets_in(flows), summary.duplicates) == (10, 0)


def test_a_packet_that_is_sent_again_counts_again(save):
    frames = spaced([udp(b"same")] * 10)
    assert packets_in(read(save(on_interfaces(frames, [])))[0]) == 10
    assert packets_in(read(save(on_interfaces(frames[:1], [frame(1, udp(b"same"))])))[0]) == 2


def test_a_folder_is_searched_to_any_depth_and_strays_are_noted(save, tmp_path):
    first = save(pcap(FRAMES[:10]), "day/one")
    save(pcapng(FRAMES[10:30]), "day/deeper/two")
    save(pcap(FRAMES[30:40]), "day/.partial/three")
    notes, empty = save(b"# Notes\n", "day/README"), save(b"", "day/empty.pcap")
    (tmp_path / "day/link").symlink_to(first)
    (tmp_path / "day/broken").symlink_to("nowhere")
    with pytest.warns(UserWarning, match="README: not a capture|empty.pcap: empty") as warned:
        flows = skyshrike.features([tmp_path / "day", first])
    assert packets_in(flows) == 30
    assert [str(one.message).split(":")[0] for one in warned] == [str(notes), str(empty)]


def test_a_stray_file_is_an_error_if_named_or_alone(save):
    stray = save(b"# Notes\n", "folder/README")
    for paths in ([save(pcap(FRAMES[:10])), stray], stray.parent):
        with pytest.raises(skyshrike.InputError, match="README: not a capture"):
            skyshrike.features(paths)


def test_damage_in_one_capture_spares_the_others(save):
    flows, summary = read([save(pcap(FRAMES[:10])[:-1]), save(pcap(FRAMES[10:30]))])
    assert packets_in(flows) == 29
    assert [(one.frames, bool(one.problem)) for one in summary.inputs] == [(9, True), (20, False)]
