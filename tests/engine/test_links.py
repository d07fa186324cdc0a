"""The links view, against streams whose cadence is known and statistics computed here."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import skyshrike
from skyshrike.pipeline.features import Features
from skyshrike.samples import (
    FAMILIES,
    LOOKALIKES,
    drone_link,
    host,
    merge,
    write_monitor_pcap,
    write_pcap,
)
from skyshrike.samples.impairments import hop_channels, lose
from skyshrike.samples.packets import EVERYONE, Route, remote
from skyshrike.samples.video import Video
from skyshrike.views.shards import Limits

DRONE, PHONE = host("192.168.4.1"), host("192.168.4.2")
UP = Route(PHONE, DRONE, 50_000, 7000)
DOWN = Route(DRONE, PHONE, 7001, 50_001)
HEADER_BYTES = 28


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def links(tmp_path, rng):
    def view(*streams, protected=False):
        path = tmp_path / "link.pcap"
        if protected:
            write_monitor_pcap(path, merge(*streams), DRONE, rng)
        else:
            write_pcap(path, merge(*streams))
        return skyshrike.features(path, view="links")

    return view


def control(times_s, size=10):
    return UP.datagrams((time_s, bytes(size)) for time_s in times_s)


def video(times_s):
    """Five packets of 1,000 IP bytes a frame."""
    payload = bytes(1000 - HEADER_BYTES)
    return DOWN.datagrams((start + 0.0002 * i, payload) for start in times_s for i in range(5))


def clock(per_s, seconds=2.9):
    return np.arange(0.0071, seconds, 1 / per_s)


@pytest.mark.parametrize("protected", [False, True])
@pytest.mark.parametrize("per_s", [10, 33, 100])
def test_a_clock_and_its_video_are_measured(links, per_s, protected):
    beats_s, frames_s = clock(per_s), np.arange(0, 2.9, 1 / 23)
    (row,) = links(control(beats_s), video(frames_s), protected=protected).to_dicts()
    heard_s = max(beats_s[-1], frames_s[-1] + 0.0008)
    ends = (DRONE.mac, None, None) if protected else (DRONE.ip, 7000, 50_000)
    assert (row["source"], row["source_port"], row["target_port"]) == ends
    expected = {
        "heard_s": heard_s,
        "control_beats": len(beats_s),
        "control_per_s": per_s,
        "control_bytes": 10 + HEADER_BYTES,
        "control_on_beat": 1,
        "control_burst": 1,
        "video_frames_per_s": 23,
        "video_kbit_per_s": 40 * len(frames_s) / heard_s,
        "video_ratio": 5000 * len(frames_s) / (38 * len(beats_s)),
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    assert row["control_jitter"] < 0.001
    assert row["control_locked"] < 0.2


def test_jitter_is_the_median_distance_from_the_beat(links, rng):
    times_s = clock(25) + rng.uniform(0, 0.006, len(clock(25)))
    gaps_s = np.diff(times_s)
    (row,) = links(control(times_s), video(clock(19))).to_dicts()
    jitter = np.median(np.abs(gaps_s / gaps_s.mean() - 1))
    spread = np.median(np.abs(gaps_s / np.median(gaps_s) - 1))
    assert (row["control_jitter"], row["control_spread"]) == pytest.approx(
        (jitter, spread), rel=0.1
    )


def test_the_clock_survives_loss(links, rng):
    heard = lose(control(clock(50)), rng)
    (row,) = links(heard, video(clock(23))).to_dicts()
    assert row["control_per_s"] == pytest.approx(50, rel=0.01)
    assert row["control_coverage"] == pytest.approx(len(heard) / len(clock(50)), abs=0.03)


def test_rates_are_those_within_the_stretches_heard(links, rng):
    heard = hop_channels(merge(control(clock(50, 18)), video(clock(23, 18))), rng)
    (row,) = links(heard).to_dicts()
    assert row["stretches"] in (7, 8)
    assert row["control_per_s"] == pytest.approx(50, rel=0.01)
    assert row["video_kbit_per_s"] == pytest.approx(23 * 40, rel=0.15)


def test_the_clock_is_found_among_commoner_chatter(links, rng):
    chatter = control(rng.uniform(0, 2.9, 200), size=30)
    (row,) = links(control(clock(20)), chatter, video(clock(23))).to_dicts()
    assert (row["control_per_s"], row["control_bytes"]) == pytest.approx((20, 38), rel=0.01)


def test_packets_at_random_have_no_clock(links, rng):
    (row,) = links(control(rng.uniform(0, 2.9, 120)), video(clock(23))).to_dicts()
    assert row["control_on_beat"] < 0.6
    assert row["control_spread"] > 0.45


@pytest.mark.parametrize(
    ("lag_s", "measure"),
    [(0.002, "control_locked"), (-0.002, "control_locked"), (0.017, "control_coupled")],
)
def test_feedback_and_polls_are_tied_to_the_frames(links, rng, lag_s, measure):
    frames_s = clock(25) + rng.uniform(0, 0.005, len(clock(25)))
    assert links(control(frames_s + lag_s), video(frames_s))[measure].item() > 0.9


def test_two_clocks_of_one_rate_are_not_coupled(links, rng):
    frames_s, beats_s = clock(25) + rng.uniform(0, 0.005, (2, len(clock(25))))
    assert links(control(beats_s + 0.017), video(frames_s))["control_coupled"].item() < 0.3


def test_a_like_stream_coming_back_is_a_mirror(links):
    sound = DOWN.datagrams((time_s + 0.009, bytes(160)) for time_s in clock(50))
    row = links(control(clock(50), size=160), sound, video(clock(23)))
    assert row["control_mirrored"].item() == pytest.approx(1)


def test_a_window_closes_after_three_seconds_heard(links):
    table = links(control(clock(50, 10)))
    assert table["heard_s"].to_list() == pytest.approx([3, 3, 3, 0.92], abs=0.05)
    assert table["packets_up"].sum() == 500


def test_the_ends_are_classed(links, rng):
    far = Route(remote(rng), PHONE, 443, 50_000).datagram(0, bytes(1000))
    shout = Route(PHONE, EVERYONE, 68, 9).datagram(1, bytes(10))
    table = links([far, shout])
    assert table.select("source", "remote", "source_routed", "to_group").rows() == [
        (far.source.ip, True, True, False),
        (PHONE.ip, False, False, True),
    ]


def nine_statistics(values):
    offsets, std, median = values - values.mean(), values.std(ddof=1), np.median(values)
    return [
        values.mean(),
        std,
        median,
        1.4826 * np.median(np.abs(values - median)),
        np.mean(offsets**3) / std**3,
        np.mean(offsets**4) / std**4 - 3,
        values.max(),
        values.min(),
        np.sqrt(np.mean(values**2)),
    ]


@pytest.mark.parametrize("count", [40, 300])
def test_the_papers_statistics_are_of_the_first_hundred_values(links, rng, count):
    gaps_s, sizes = rng.integers(1, 9000, count) / 1e6, rng.integers(40, 1500, count)
    packets = [
        (UP, DOWN)[size % 2].datagram(time_s, bytes(size - HEADER_BYTES))
        for time_s, size in zip(gaps_s.cumsum(), sizes.tolist(), strict=True)
    ]
    measured = links(packets).select(pl.col("^(iat|size)_.*$")).row(0)
    expected = nine_statistics(gaps_s[1:101]) + nine_statistics(sizes[:100].astype(float))
    assert measured == pytest.approx(expected, rel=1e-9)


def test_a_lone_packet_has_finite_measures(links):
    table = links(control([0.0]))
    assert np.isfinite(table.select(pl.col(pl.Float64)).to_numpy()).all()


def test_batches_and_threads_change_nothing(tmp_path, rng):
    path = tmp_path / "site.pcap"
    flights = (drone_link(name, 7, rng, video=Video(400_000, 25)) for name in list(FAMILIES)[::3])
    calls = LOOKALIKES["video-call"](host("192.168.50.20"), 7, rng)
    write_pcap(path, merge(*flights, calls))

    def view(threads, batch_packets):
        parts = Features(path, "links", threads, Limits(batch_packets=batch_packets))
        return pl.concat(parts).sort("start", "source")

    assert_frame_equal(view(1, 65_536), view(3, 97), check_exact=True)
