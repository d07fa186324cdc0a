"""What a capture says about its frames: checksums, losses, times and the radio's own header."""

import random
import struct
import subprocess
from collections import Counter

import pytest

import skyshrike
from tests.engine import carriers
from tests.engine.carriers import BARE_WIFI, CARRIERS, radiotap, wifi, wifi_header, with_fcs
from tests.engine.traffic import (
    CONNECTION,
    EPOCH,
    RADIOTAP,
    SECOND,
    Blocks,
    brief,
    connection,
    datagram,
    frame,
    pcap,
    pcapng,
    read,
    spaced,
)

FRAMES = spaced(connection())
HIDDEN_BYTES = 500
PROTECTED = with_fcs(wifi_header(carriers.TO_DS | carriers.PROTECTED) + bytes(24 + HIDDEN_BYTES))
# Of radiotap's fields 0 to 18, from radiotap.org: each one's alignment and size.
RADIOTAP_FIELDS = [(8, 8), (1, 1), (1, 1), (2, 4), (2, 2), (1, 1), (1, 1), *[(2, 2)] * 3]
RADIOTAP_FIELDS += [*[(1, 1)] * 4, (2, 2), (2, 2), (1, 1), (1, 1), (4, 8)]


def number(blocks, code, layout, value):
    return blocks.option(code, struct.pack(blocks.order + layout, value))


def dissected(tshark, path, *fields):
    command = [tshark, "-nr", path, "-Tfields", "-Eoccurrence=l", *(f"-e{one}" for one in fields)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.split("\t") for line in lines]


def test_the_modified_pcap_that_editcap_writes(tshark, save, tmp_path):
    subprocess.run(["editcap", "-F", "modpcap", save(pcap(FRAMES)), tmp_path / "old"], check=True)
    assert brief(skyshrike.features(tmp_path / "old")) == [CONNECTION]


def with_options(of_interface=b"", of_packet=b"", link_type=BARE_WIFI, data=PROTECTED):
    blocks = Blocks()
    start = blocks.section() + blocks.interface(link_type, more=of_interface)
    return start + blocks.packet(frame(0, data), options=of_packet)


FCS_DECLARED = {
    "link type": pcap([frame(0, PROTECTED)], 0x24000000 | BARE_WIFI),
    "interface, in bits": with_options(number(Blocks(), 13, "B", 32)),
    "interface, in bytes": with_options(number(Blocks(), 13, "B", 4)),
    "packet": with_options(number(Blocks(), 13, "B", 16), number(Blocks(), 2, "I", 4 << 5)),
    "radiotap too": with_options(
        number(Blocks(), 13, "B", 32), b"", RADIOTAP, radiotap(PROTECTED, carriers.ENDS_IN_FCS)
    ),
}


@pytest.mark.parametrize("place", FCS_DECLARED)
def test_a_checksum_is_no_part_of_the_hidden_packet(save, place):
    assert read(save(FCS_DECLARED[place]), "links")[0]["bytes_down"].item() == HIDDEN_BYTES


def test_a_frame_whose_checksum_failed_is_skipped(save):
    content = with_options(of_packet=Blocks().option(1, b"odd") + number(Blocks(), 2, "I", 1 << 24))
    assert read(save(content))[1].skipped == {"bad radio checksum": 1}


def test_options_end_at_their_end(save):
    late = Blocks().option(0, b"") + number(Blocks(), 13, "B", 32)
    assert read(save(with_options(late)), "links")[0]["bytes_down"].item() == HIDDEN_BYTES + 4


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("between", "statistics", "dropped"),
    [(3, [], 3), (0, [(1, 2), (4, 3)], 7), (3, [(5, 0)], 5), (0, [(0, 2**64 - 1)], 0)],
)
def test_frames_that_the_recorder_dropped_are_told(save, order, between, statistics, dropped):
    blocks = Blocks(order)
    content = pcapng(FRAMES[:-1], order=order)
    content += blocks.packet(FRAMES[-1], options=number(blocks, 4, "Q", between))
    for by_adapter, by_system in statistics:
        counts = number(blocks, 5, "Q", by_adapter) + number(blocks, 7, "Q", by_system)
        content += blocks.block(5, "3I", 0, 0, 0, data=counts)
    flows, summary = read(path := save(content))
    assert brief(flows) == [CONNECTION]
    told = f"{path}: the program that captured it dropped {dropped} frames"
    assert summary.problems == [told] * (dropped > 0)


@pytest.mark.parametrize(("units", "offset_s"), [(2**63, 0), (2**64 - 1, 2**63 - 1), (1, -5)])
def test_a_time_out_of_range_is_told(save, units, offset_s):
    blocks = Blocks()
    interface = blocks.interface(resolution=9, offset_s=offset_s)
    _, summary = read(save(blocks.section() + interface + blocks.packet(FRAMES[0], units=units)))
    assert "the time of 1 frame is not within 1970 to 2106" in summary.problems[0]


def test_a_timestamp_has_no_sign(save):
    blocks, seconds = Blocks(), 10**7
    interface = blocks.interface(resolution=12, offset_s=EPOCH // SECOND)
    content = blocks.section() + interface + blocks.packet(FRAMES[0], units=seconds * 10**12)
    assert read(save(content))[1].start.timestamp() == EPOCH // SECOND + seconds


@pytest.mark.parametrize("write", [pcap, pcapng])
def test_times_that_were_wiped_are_told_but_not_those_that_start_at_zero(save, write):
    _, wiped = read(save(write([one._replace(time=0) for one in FRAMES])))
    _, simulated = read(save(write([one._replace(time=one.time - EPOCH) for one in FRAMES])))
    assert "9 frames have no time" in wiped.problems[0]
    assert simulated.problems == []


def random_radiotap(chance, mhz):
    """Any fields, with one of the two for the channel, and perhaps a vendor's after them."""
    fields = set(chance.sample(range(19), chance.randrange(12))) - {3, 18} | {
        chance.choice([3, 18])
    }
    present = sum(1 << field for field in fields)
    words = chance.choice([[present], [present | 1 << 30 | 1 << 31, 1]])
    header = struct.pack(f"<4x{len(words)}I", *words)
    for field in sorted(fields):
        alignment, size = RADIOTAP_FIELDS[field]
        value = {3: struct.pack("<H2x", mhz), 18: struct.pack("<4xH2x", mhz)}.get(field)
        header += bytes(-len(header) % alignment) + (value or bytes(size))
    if len(words) > 1:
        header += bytes(len(header) % 2) + b"\0\x11\x22\0\3\0abc"
    return struct.pack("<2xH", len(header)) + header[4:]


def test_any_radiotap_gives_the_frequency_that_tshark_finds(tshark, save):
    chance, data = random.Random(1), wifi(datagram(b"x"))
    path = save(
        pcap(spaced(random_radiotap(chance, 5000 + n) + data for n in range(300)), RADIOTAP)
    )
    theirs = Counter(int(mhz) for (mhz,) in dissected(tshark, path, "wlan_radio.frequency"))
    _, summary = read(path)
    assert (summary.channels, summary.read, len(theirs)) == (theirs, {"IP": 300}, 300)


def test_tshark_finds_the_packet_in_every_carrier(tshark, save):
    """Or the other tests would only show that we read what we write."""
    blocks, opening = Blocks(), connection()[0]
    content = blocks.section()
    for at, (link_type, carry) in enumerate(CARRIERS.values()):
        content += blocks.interface(link_type) + blocks.packet(frame(at, carry(opening)), at)
    ports = dissected(tshark, save(content), "tcp.dstport")
    missed = {name for name, port in zip(CARRIERS, ports, strict=True) if port != ["80"]}
    assert missed <= {"802.11 decrypted", "MPLS pseudowire", "radiotap under SLL"}


@pytest.mark.parametrize("channel", [6, 2437, 2_437_000])
def test_avs_gives_a_channel_or_a_frequency(save, channel):
    _, summary = read(save(pcap([frame(0, carriers.avs(PROTECTED, channel))], carriers.AVS)))
    assert summary.channels == {2437: 1}


@pytest.mark.parametrize(
    ("link_type", "data", "cause"),
    [
        (RADIOTAP, struct.pack("<2xHIB", 9, 1 << 26, 0), "other protocol"),  # a sounding
        (carriers.PPI, carriers.ppi(PROTECTED, flags=0x8), "bad radio checksum"),
    ],
)
def test_a_radio_header_may_say_that_no_frame_was_heard(save, link_type, data, cause):
    assert read(save(pcap([frame(0, data)], link_type)))[1].skipped == {cause: 1}


def test_an_unknown_link_type_under_ppi_is_named(save):
    with pytest.raises(skyshrike.InputError, match="link type 147 is not supported"):
        read(save(pcap([frame(0, carriers.ppi(b"data", link_type=147))], carriers.PPI)))
