import numpy as np
import pytest

from skyshrike.samples import host, impairments, merge
from skyshrike.samples.packets import Route

UP = Route(host("10.0.0.1"), host("10.0.0.2"), 1, 2)
STEADY = UP.datagrams((count / 100, count.to_bytes(2)) for count in range(2600))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def gaps_s(packets):
    return np.diff([packet.time_s for packet in packets])


def test_loss_takes_its_share(rng):
    assert len(impairments.lose(STEADY, rng, share=0.2)) == pytest.approx(2080, rel=0.05)


def test_hopping_hears_ten_short_stretches_in_26_seconds(rng):
    heard = impairments.hop_channels(STEADY, rng)
    assert len(heard) == 200
    assert (gaps_s(heard) > 2).sum() == 9


def test_one_direction_drops_the_answers():
    both = merge(STEADY, [UP.back.datagram(1.0, b"")])
    assert impairments.one_direction(both, UP.source) == STEADY


@pytest.mark.parametrize("delay", [impairments.jitter, impairments.clump])
def test_delays_upset_the_cadence_but_not_the_order(delay, rng):
    delayed = delay(STEADY, rng)
    assert [packet.payload for packet in delayed] == [packet.payload for packet in STEADY]
    assert all(late.time_s >= due.time_s for late, due in zip(delayed, STEADY, strict=True))
    assert gaps_s(delayed).std() > 0.002


def test_clumps_leave_back_to_back(rng):
    assert 0.1 < (gaps_s(impairments.clump(STEADY, rng)) < 0.0002).mean() < 0.3
