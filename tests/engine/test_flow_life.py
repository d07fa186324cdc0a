"""Where a flow starts and ends and which way it points, under any clock and any cap."""

import numpy as np
import polars as pl
import polars.selectors as cs
import pytest

from skyshrike.pipeline.scan import Scan
from tests.engine.traffic import (
    CLIENT,
    CONNECTION,
    SERVER,
    brief,
    connection,
    frame,
    packets_in,
    pcap,
    read,
    spaced,
    tcp,
    udp,
)

DAY_S = 86_400
HIGH_PORTS = 40000, 50000


def sizes(flows):
    return flows.select("packets_out", "packets_back").rows()


def test_a_close_leaves_no_leftover_and_a_lone_syn_is_finite(flows_of):
    flows = flows_of(spaced([*connection(), tcp("S", ports=(40001, 80))]))
    assert brief(flows) == [CONNECTION, (6, CLIENT, 40001, SERVER, 80, 1, 0, 40, 0)]
    assert flows.select("closed", "syn_out", "syn_back").rows() == [(True, 1, 1), (False, 1, 0)]
    assert flows.select(pl.all_horizontal(cs.float().is_finite()).all()).item()
    assert flows.null_count().sum_horizontal().item() == 0


@pytest.mark.parametrize(("idle_s", "late_s", "flows"), [(5, 15, 1), (5, 25, 2), (1, 8, 2)])
def test_a_closed_connection_waits_20_s_if_an_open_one_would(save, idle_s, late_s, flows):
    frames = [*spaced(connection()), frame(late_s, tcp("A"))]
    assert len(read(save(pcap(frames)), idle_s=idle_s)[0]) == flows


def test_one_fin_does_not_end_a_flow(flows_of):
    frames = [*spaced(connection()[:6]), frame(100, tcp("PA", b"more", back=True))]
    assert flows_of(frames).select("packets_back", "closed").rows() == [(3, False)]


@pytest.mark.parametrize(
    ("packets", "expected"),
    [
        ([*connection(), *connection()], [(5, 4), (5, 4)]),
        ([tcp("S"), tcp("RA", back=True), tcp("S"), tcp("RA", back=True)], [(1, 1), (1, 1)]),
        ([*connection()[:5], tcp("S", seq=9000)], [(3, 2), (1, 0)]),
        ([tcp("S"), tcp("S"), tcp("SA", back=True), tcp("S")], [(3, 1)]),
        ([*connection()[:5], connection()[0]], [(4, 2)]),
    ],
    ids=["after FINs", "after a RST", "after an unheard close", "repeated", "repeated late"],
)
def test_a_syn_starts_afresh_unless_it_is_a_repeat(flows_of, packets, expected):
    assert sizes(flows_of(spaced(packets))) == expected


@pytest.mark.parametrize(
    "packets",
    [
        [tcp("SA", back=True, ports=HIGH_PORTS), tcp("A", ports=HIGH_PORTS)],
        [tcp("SA", back=True, ports=HIGH_PORTS), tcp("S", ports=HIGH_PORTS)],
        [tcp("PA", b"met midway", back=True), tcp("A")],
    ],
    ids=["SYN unheard", "SYN late", "by its port"],
)
def test_the_client_is_the_source_although_the_server_is_heard_first(flows_of, packets):
    flows = flows_of(spaced(packets))
    assert (flows["source"].to_list(), sizes(flows)) == ([CLIENT], [(1, 1)])


def test_a_stray_packet_does_not_turn_the_next_connection_around(flows_of):
    stray = tcp("A", back=True, ports=HIGH_PORTS)
    flows = flows_of(
        spaced([stray, tcp("S", ports=HIGH_PORTS), tcp("SA", back=True, ports=HIGH_PORTS)])
    )
    assert flows.select("source", "syn_out", "ack_out").row(-1) == (CLIENT, 1, 0)


@pytest.mark.parametrize(
    ("before", "after", "timeout_s"),
    [([udp()], udp(), 120), (connection()[:3], tcp("A"), 600), (connection(), tcp("A"), 20)],
    ids=["UDP", "open TCP", "closed TCP"],
)
def test_silence_ends_a_flow(flows_of, before, after, timeout_s):
    frames = spaced(before, gap_s=0)
    assert len(flows_of([*frames, frame(timeout_s, after)])) == 1
    assert len(flows_of([*frames, frame(timeout_s + 0.001, after)])) == 2


def test_a_host_that_talks_to_itself(flows_of):
    to_itself = udp(port=9000, target=CLIENT)
    assert sizes(flows_of(spaced([to_itself] * 2))) == [(2, 0)]


def test_a_late_packet_makes_no_negative_gap(flows_of):
    flows = flows_of([frame(time_s, udp()) for time_s in (0, 1, 0.5, 1.5)])
    assert flows.select("duration_s", "gap_min_s", "gap_max_s").rows() == [(1.5, 0, 1)]


@pytest.mark.parametrize("step_s", [-10, -DAY_S, -1_600_000_000])
def test_a_clock_that_steps_back_keeps_the_flow_and_its_pace(flows_of, step_s):
    flows = flows_of([frame(count / 2 + step_s * (count >= 5), udp()) for count in range(10)])
    assert flows.select("packets_out", "duration_s", "gap_max_s").rows() == [(10, 4, 0.5)]


def test_a_clock_that_leaps_ahead_ends_flows_and_keeps_true_times(flows_of):
    flows = flows_of([frame(count / 2 + 365 * DAY_S * (count >= 5), udp()) for count in range(10)])
    assert flows.select("packets_out", "duration_s").rows() == [(5, 2), (5, 2)]
    assert flows["start"].diff().dt.total_days().last() == 365


@pytest.mark.parametrize("error_s", [-1_700_000_000, -60, 60, 600, 365 * DAY_S])
def test_one_stray_timestamp_changes_nothing_after_it(flows_of, error_s):
    flows = flows_of([frame(count / 2 + error_s * (count == 5), udp()) for count in range(10)])
    assert flows.select("packets_out", "duration_s").rows() == [(10, 4.5)]


@pytest.mark.parametrize("batch_packets", [7, 4096])
def test_a_full_table_counts_its_evictions_and_loses_no_packet(save, batch_packets):
    flood = [udp(port=port) for port in range(1, 6001)]
    flows, summary = read(save(pcap(spaced(flood, 0.0001))), flows=160, batch_packets=batch_packets)
    assert sorted(flows["source_port"]) == list(range(1, 6001))
    assert (packets_in(flows), summary.evictions) == (6000, {"flows": 6000 - 160})


def test_a_flood_does_not_displace_a_busy_flow(save):
    packets = [udp(port=port if port % 10 > 2 else 60000) for port in range(10_000)]
    flows, _ = read(save(pcap(spaced(packets, 0.0001))), flows=320)
    assert flows.filter(source_port=60000)["packets_out"].to_list() == [3000]


def test_flows_that_expire_leave_room_for_others(save):
    packets = [udp(port=port) for port in range(1, 3001)]
    flows, summary = read(save(pcap(spaced(packets, 0.1))), flows=320, idle_s=1)
    assert (len(flows), summary.evictions) == (3000, {})


def test_a_million_leaps_do_not_wrap_the_clock(save):
    leaps, sample = 1_250_000, pcap([frame(0, udp())])
    records = np.tile(np.frombuffer(sample[24:], "<u4"), (leaps, 1))
    turn = np.arange(leaps) % 100_000  # so that the capture's own seconds fit their field
    records[:, 0] = 10**8 + 7200 * turn
    source = Scan(save(sample[:24] + records.tobytes())).source
    ticks = [sighting.now for sighting in source.sightings([], [])]
    assert ticks == sorted(ticks)
    assert ticks[-1] < 2**32
