"""Cutting by the wall clock, and merging interfaces."""

import time

import numpy as np

from skyshrike.capture.feeds import Pipe
from skyshrike.decode.records import PACKET, Fragment, Kind
from skyshrike.stream.bodies import Run
from skyshrike.stream.live import CUT_S, LiveStream
from skyshrike.stream.merge import Mixer
from skyshrike.stream.pacing import PacedBatcher
from skyshrike.times import NS_PER_S


def run_at(times_s, **fields):
    packets = np.zeros(len(times_s), PACKET)
    packets["time"], packets["kind"] = np.multiply(times_s, NS_PER_S), Kind.IP
    for name, value in fields.items():
        packets[name] = value
    return Run(packets, np.zeros(1, np.uint8))


def ticks_in_silence(times_s, silent_s):
    batcher = PacedBatcher(1000)
    assert not list(batcher.add(run_at(times_s), False))
    ticks = [batch.tick for _ in range(1 + 5 * silent_s) for batch in batcher.cut(0.2)]
    return ticks[-1] - ticks[0]


def test_silence_moves_the_clock_but_never_past_the_wall_clock():
    assert [ticks_in_silence([100], silent_s) for silent_s in (1, 3, 60)] == [0, 2, 59]


def test_a_quick_replay_may_stall():
    assert [ticks_in_silence([100, 400], silent_s) for silent_s in (4, 10)] == [0, 5]


def test_a_writer_that_buffers_puts_only_one_gap_into_the_traffic():
    batcher, clocks = PacedBatcher(1000), []
    for start_s in range(100, 120, 4):
        assert not list(batcher.add(run_at(np.arange(start_s, start_s + 4, 0.1)), False))
        clocks += [one.packets["clock"].copy() for _ in range(20) for one in batcher.cut(0.2)]
    assert (np.diff(np.concatenate(clocks)) > NS_PER_S / 5).sum() == 1


def test_a_fragment_waits_one_cut_for_its_first():
    batcher = PacedBatcher(1000)
    list(batcher.add(run_at([1, 1], fragment=[Fragment.WHOLE, Fragment.LATER], datagram=7), False))
    assert [len(batch.packets) for batch in batcher.cut(0.2)] == [1]
    list(batcher.add(run_at([1], fragment=Fragment.FIRST, datagram=7, target_port=9), False))
    assert [batch.packets["target_port"].tolist() for batch in batcher.cut(0.2)] == [[9, 9]]
    list(batcher.add(run_at([1], fragment=Fragment.LATER, datagram=8), False))
    assert [[len(one.packets) for one in batcher.cut(0.2)] for _ in range(2)] == [[], [1]]


def test_interfaces_come_out_in_time_order_however_they_lag():
    rng = np.random.default_rng(0)
    times_s = [np.sort(rng.uniform(1, 20, 500)) for _ in range(3)]
    waiting = [np.array_split(one, 25) for one in times_s]
    mixer, mixed = Mixer(3), []
    for number in rng.permutation(np.repeat(range(3), 25)).tolist():
        run = run_at(waiting[number].pop(0))
        mixed += [one.packets for one in mixer.add(number, [run], run.packets["time"][-1])]
    assert sum(map(len, mixed)) > 1400
    packets = np.concatenate([*mixed, *(one.packets for one in mixer.release())])
    assert (
        packets["time"].tolist()
        == run_at(np.sort(np.concatenate(times_s))).packets["time"].tolist()
    )
    assert len(set(packets["adapter"])) == 3


def test_a_slow_consumer_gets_all_that_waits_in_one_batch(demo_capture):
    class Crumbs(Pipe):
        def pieces(self, unwanted):
            piece = next(super().pieces(unwanted))
            unwanted.wait(2 * CUT_S)
            yield from (piece._replace(frames=piece.frames[at : at + 1]) for at in range(100))

    sizes = []
    for batch in LiveStream([Crumbs(str(demo_capture))], 1000):
        sizes.append(len(batch.packets))
        time.sleep(1.5 * CUT_S)
    assert sum(sizes) == 100
    assert len(list(filter(None, sizes))) < 20
