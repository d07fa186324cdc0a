"""The counts behind the report's plots."""

from collections import Counter

import pytest

from skyshrike.pipeline.scan import Scan
from skyshrike.samples import merge, shift
from skyshrike.samples.attacks.radio import deauth_flood
from skyshrike.samples.packets import Route, neighbours
from skyshrike.samples.pcap import EPOCH_S
from skyshrike.samples.wifi import AccessPoint, write_air
from skyshrike.views.shards import Limits
from skyshrike.views.traffic import CELLS, MOST_STATIONS, Traffic
from tests.traffic import ATTACKER, VICTIM, capture, seeded

ROUTE = Route(ATTACKER, VICTIM, 5000, 5001)


def counted(*paths, **limits):
    traffic = Traffic()
    list(Scan(paths, limits=Limits(**limits), watches=[traffic]))
    return traffic


def slices(history, direction):
    pairs = zip(history.starts_ns.tolist(), getattr(history, direction).tolist(), strict=True)
    return {start_ns: count for start_ns, count in pairs if count}


def expected(packets, slice_ns):
    times_ns = (EPOCH_S * 10**9 + round(packet.time_s * 1e6) * 1000 for packet in packets)
    return Counter(time_ns // slice_ns * slice_ns for time_ns in times_ns)


@pytest.mark.parametrize("seconds", [10, 86_400])
@pytest.mark.parametrize("batch_packets", [700, 131_072])
def test_every_packet_is_counted_in_its_slice(tmp_path, seconds, batch_packets):
    out, back = (
        route.datagrams((time_s, b"x") for time_s in seeded(count).uniform(0, seconds, count))
        for route, count in ((ROUTE, 5000), (ROUTE.back, 300))
    )
    traffic = counted(capture(tmp_path, merge(out, back)), batch_packets=batch_packets)
    for address in ATTACKER:
        history = traffic.of_address(address)
        assert slices(history, "sent") == expected(out, history.slice_ns)
        assert slices(history, "received") == expected(back, history.slice_ns)
        assert history.slice_ns / 1e9 == (0.25 if seconds == 10 else 128)
    assert traffic.of_input(0).sent.sum() == 5300


def test_a_clock_that_steps_back_a_year_costs_no_detail(tmp_path):
    now = ROUTE.datagrams((step / 10, b"x") for step in range(100))
    then = shift(now, -365 * 86_400)
    first, second = (capture(tmp_path, packets).read_bytes() for packets in (now, then))
    (tmp_path / "joined.pcap").write_bytes(first + second[24:])
    history = counted(tmp_path / "joined.pcap").of_address(VICTIM.ip)
    assert slices(history, "received") == expected(now + then, 250_000_000)
    assert len(history.sent) < CELLS


def test_forged_senders_displace_only_each_other(tmp_path):
    steady = ROUTE.datagrams((step / 10, b"x") for step in range(100))
    forged = [
        ROUTE._replace(source=sender).datagram(2 + number / 2000, b"x")
        for number, sender in enumerate(neighbours(ATTACKER, 2 * MOST_STATIONS))
    ]
    traffic = counted(capture(tmp_path, merge(steady, forged)))
    assert traffic.forgotten > MOST_STATIONS
    assert traffic.of_address(ATTACKER.ip).sent.sum() == len(steady)
    assert traffic.of_address(VICTIM.ip).received.sum() == len(steady) + len(forged)


def test_management_frames_are_counted_apart(tmp_path):
    frames = deauth_flood(AccessPoint(ATTACKER.mac, b"yard"), VICTIM.mac, seeded(), both_ways=False)
    write_air(tmp_path / "air.pcap", frames)
    data = ROUTE.datagrams((step / 10, b"x") for step in range(100))
    traffic = counted(tmp_path / "air.pcap", capture(tmp_path, data))
    assert traffic.of_address(VICTIM.mac, only_announcements=True).received.sum() == len(frames)
    assert traffic.of_address(VICTIM.mac).received.sum() == len(frames) + len(data)
    assert [traffic.of_input(number).sent.sum() for number in (0, 1)] == [len(frames), len(data)]
