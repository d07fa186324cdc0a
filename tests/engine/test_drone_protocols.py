"""Drones' protocols are known by framing and checksum, on any port."""

import random

import numpy as np
import pytest
from pymavlink.dialects.v10 import all as mavlink_1
from pymavlink.dialects.v20 import all as mavlink_2

import skyshrike
from skyshrike.capture.mavlink_seeds import SEEDS
from skyshrike.samples import FAMILIES, LOOKALIKES, drone_link, framing, host, write_pcap
from tests.engine.traffic import CLIENT, SERVER, pcap, spaced, tcp, udp

PROTOCOLS = {
    "tello-app": "Tello",
    "tello-sdk": "Tello",
    "ar-drone": "Parrot",
    "bebop": "Parrot",
    "anafi": "Parrot",
    "s20-udp8080": "toy drone",
    "wifi-uav-udp8800": "toy drone",
    "ky-ufo-udp7099": "toy drone",
    "wifi-cam-udp8090": "toy drone",
    "jjrc-tcp8888-udp8080": "toy drone",
    "lewei-udp50000": "toy drone",
    "mavlink-udp": "MAVLink",
    "dji-duml": "DJI DUML",
    "unknown-sticks": None,
}
STICKS = framing.Sticks(0.1, -0.2, 0.3, 0)


@pytest.fixture
def links_of(save):
    return lambda packets: skyshrike.features(save(pcap(spaced(packets, 0.00001))), "links")


@pytest.fixture
def recognised(links_of):
    """The protocol in datagrams between two hosts, and how many of them were its."""
    return lambda payloads: links_of(map(udp, payloads))["protocol", "protocol_packets"].row(0)


def heartbeat(dialect, system=1, vehicle_type=2, signed=False):
    link = dialect.MAVLink(None, system, 1)
    link.signing.secret_key, link.signing.sign_outgoing = bytes(32), signed
    return link.heartbeat_encode(vehicle_type, 3, 0x80, 0, 4).pack(link)


def blank(message):
    lengths = dict(zip(message.ordered_fieldnames, message.array_lengths, strict=True))
    kinds = zip(message.fieldnames, message.fieldtypes, strict=True)
    return message(*(b"a" if kind == "char" else [1] * lengths[name] or 1 for name, kind in kinds))


def test_the_seeds_are_pymavlinks():
    assert {number: one.crc_extra for number, one in mavlink_2.mavlink_map.items()} == SEEDS


@pytest.mark.parametrize("dialect", [mavlink_1, mavlink_2], ids=["v1", "v2"])
def test_every_mavlink_message_is_recognised(recognised, dialect):
    link = dialect.MAVLink(None, 1, 1)
    frames = [blank(message).pack(link) for message in dialect.mavlink_map.values()]
    assert recognised(frames) == ("MAVLink", len(frames))


def test_mavlink_signed_several_to_a_datagram_and_over_tcp(recognised, links_of):
    assert recognised([heartbeat(mavlink_2, signed=True), heartbeat(mavlink_1) * 3])[1] == 2
    assert links_of([tcp("PA", heartbeat(mavlink_2))])["protocol"].item() == "MAVLink"


@pytest.mark.parametrize("dialect", [mavlink_1, mavlink_2], ids=["v1", "v2"])
@pytest.mark.parametrize(
    ("system", "vehicle_type", "drone"), [(1, 2, CLIENT), (255, 2, SERVER), (1, 6, SERVER)]
)
def test_mavlink_tells_the_vehicle_from_its_station(links_of, dialect, system, vehicle_type, drone):
    assert links_of([udp(heartbeat(dialect, system, vehicle_type))])["source"].item() == drone


def test_a_beheaded_frame_is_not_taken_for_a_signed_one(recognised):
    link = mavlink_2.MAVLink(None, 1, 1)
    link.seq = 0xFD
    whole = link.heartbeat_encode(2, 3, 0x80, 0, 4).pack(link)
    assert recognised([whole[2:] + bytes(20), whole[4:] + bytes(20), whole]) == ("MAVLink", 1)


@pytest.mark.parametrize(
    ("payload", "protocol"),
    [
        (heartbeat(mavlink_1), "MAVLink"),
        (heartbeat(mavlink_2), "MAVLink"),
        (bytes.fromhex("cc58007c685400e401c216"), "Tello"),  # take off, as the app sends it
        (framing.duml_sticks(1, STICKS), "DJI DUML"),
        (framing.short_toy_sticks(1, STICKS), "toy drone"),
        (framing.jjrc_sticks(1, STICKS), "toy drone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_frame_that_is_changed_or_cut_is_not_recognised(recognised, payload, protocol):
    size = len(payload)
    changed = [(int.from_bytes(payload) ^ 1 << bit).to_bytes(size) for bit in range(8 * size)]
    assert recognised([payload]) == (protocol, 1)
    assert recognised(changed + [payload[:end] for end in range(size)]) == (None, 0)


def test_duml_behind_the_header_of_djis_apps(recognised):
    inner = bytes(28) + framing.duml_status(1)
    assert recognised([(0x8000 | len(inner) + 2).to_bytes(2, "little") + inner]) == ("DJI DUML", 1)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_is_named_with_its_drone_as_the_source(tmp_path, family):
    write_pcap(tmp_path / "flight", drone_link(family, 2, np.random.default_rng(1)))
    links = skyshrike.features(tmp_path / "flight", "links")
    assert links["protocol", "source"].row(0) == (PROTOCOLS[family], FAMILIES[family].address)


@pytest.mark.parametrize("lookalike", LOOKALIKES)
def test_lookalikes_are_not_recognised(tmp_path, lookalike):
    packets = LOOKALIKES[lookalike](host(CLIENT), 2, np.random.default_rng(1))
    write_pcap(tmp_path / "ordinary", packets)
    assert skyshrike.features(tmp_path / "ordinary", "links")["protocol_packets"].sum() == 0


def test_random_payloads_are_not_recognised_even_with_the_right_start(recognised):
    chance, starts = random.Random(1), [b"", b"\xfe\x09", b"\xfd\x09\0", b"\x55", b"\xcc", b"\x02"]
    payloads = [
        chance.choice(starts) + chance.randbytes(chance.randrange(200)) for _ in range(30_000)
    ]
    assert recognised(payloads) == (None, 0)
