"""Filling batches with settled packets, and dealing each batch out to the shards."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skyshrike.capture.frames import NS_PER_S
from skyshrike.decode.records import PACKET, Content, Fragment, Kind
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import copy, new_record, new_table, record_type
from skyshrike.stream import copies
from skyshrike.stream.clock import CLOCK, stamp
from skyshrike.stream.fragments import LOOK_AHEAD, Datagrams, join_fragment, new_datagrams

SHARDS = 16
BATCHES_IN_FLIGHT = 4
CLOSING_TICKS = 2  # so that the youngest flows report when they would have

# A hand is the packets that one part of one view gets.
FLOW_HANDS = 0
LINK_HANDS = SHARDS
NEIGHBOUR_HAND = 2 * SHARDS
HANDS = NO_HAND = NEIGHBOUR_HAND + 1
HANDS_PER_PACKET = 3

_COUNTS = record_type(filled="i8", duplicates="i8", retransmissions="i8")


class Batch(NamedTuple):
    packets: np.ndarray
    hands: list[np.ndarray]  # indices into `packets`, rising
    tick: int  # of its last packet
    is_last: bool = False  # an empty batch that ends the stream


class Batcher:
    """A batch stays valid until BATCHES_IN_FLIGHT - 1 more have been made."""

    def __init__(self, batch_packets: int) -> None:
        self.counts = new_record(_COUNTS)
        self._clock = new_record(CLOCK)
        self._heard = copies.new_heard()
        self._datagrams = new_datagrams()
        self._batch_packets = batch_packets
        ring = range(BATCHES_IN_FLIGHT)
        self._buffers = [new_table(batch_packets + LOOK_AHEAD, PACKET) for _ in ring]
        self._picks = [np.empty(HANDS_PER_PACKET * batch_packets, np.int32) for _ in ring]
        self._choices = np.empty((batch_packets, HANDS_PER_PACKET), np.uint8)

    def add(self, run: np.ndarray, several_adapters: bool) -> Iterator[Batch]:
        while len(run):
            buffer = self._buffers[0]
            taken = _settle(run, buffer, self.counts, self._clock, self._heard, several_adapters)
            run = run[taken:]
            if self.counts["filled"] == len(buffer):
                yield self._cut()

    def finish(self) -> Iterator[Batch]:
        while self.counts["filled"]:
            yield self._cut()
        tick = int(self._clock["now"]) // NS_PER_S + CLOSING_TICKS
        yield Batch(self._buffers[0][:0], [np.empty(0, np.int32)] * HANDS, tick, is_last=True)

    def _cut(self) -> Batch:
        """The packets behind a batch are there for its fragments to search, and start the next."""
        for ring in (self._buffers, self._picks):
            ring.append(ring.pop(0))
        filled, picks = self._buffers[-1][: self.counts["filled"]], self._picks[-1]
        packets, behind = filled[: self._batch_packets], filled[self._batch_packets :]
        ends = np.zeros(NO_HAND + 1, np.int64)
        _deal(filled, self._choices[: len(packets)], picks, ends, self._datagrams)
        self._buffers[0][: len(behind)].view(np.uint8)[:] = behind.view(np.uint8)
        self.counts["filled"] = len(behind)
        hands = [picks[first:end] for first, end in pairwise([0, *ends[:HANDS].tolist()])]
        return Batch(packets, hands, int(packets[-1]["tick"]))


@kernel
def _settle(
    run: np.ndarray,
    batch: np.ndarray,
    counts: Record,
    clock: Record,
    heard: copies.Heard,
    several_adapters: bool,
) -> int:
    """Move packets from `run` into `batch` until either ends. Return how many were taken."""
    for taken in range(len(run)):
        if counts.filled == len(batch):
            return taken
        packet = run[taken]
        stamp(clock, packet, run[min(taken + 1, len(run) - 1)].time)
        if several_adapters or packet.radio:
            verdict = copies.classify(heard, packet)
            if verdict == copies.DUPLICATE:
                counts.duplicates += 1
                continue
            packet.repeated = verdict == copies.RETRANSMITTED
            counts.retransmissions += packet.repeated
        copy(batch[counts.filled], packet)
        counts.filled += 1
    return len(run)


@kernel
def _deal(
    packets: np.ndarray,
    choices: np.ndarray,
    picks: np.ndarray,
    ends: np.ndarray,
    datagrams: Datagrams,
) -> None:
    """Sort the first `len(choices)` packets' indices by hand into `picks`; note where each ends."""
    for at in range(len(choices)):
        if packets[at].fragment != Fragment.WHOLE:
            join_fragment(datagrams, packets, at)
        choices[at, 0], choices[at, 1], choices[at, 2] = _hands_of(packets[at])
        for choice in range(HANDS_PER_PACKET):
            ends[choices[at, choice]] += 1
    first = 0
    for hand in range(HANDS):
        ends[hand], first = first, first + ends[hand]
    for at in range(len(choices)):
        for choice in range(HANDS_PER_PACKET):
            hand = choices[at, choice]
            if hand != NO_HAND:
                picks[ends[hand]] = at
                ends[hand] += 1


@inline
def _hands_of(packet: Record) -> tuple[int, int, int]:
    # Sums, so that both directions meet. Flows add their ports to spread one busy pair.
    pair = packet.source_high + packet.source_low + packet.target_high + packet.target_low
    ports = widen(packet.source_port + packet.target_port)
    flow = FLOW_HANDS + _shard(pair + (ports << 48)) if packet.kind == Kind.IP else NO_HAND
    if packet.repeated:
        return flow, NO_HAND, NO_HAND
    if packet.kind == Kind.ARP:
        return flow, NO_HAND, NEIGHBOUR_HAND
    is_dhcp = Content.DHCP_REQUEST <= packet.content <= Content.DHCP_RELAYED
    return flow, LINK_HANDS + _shard(pair), NEIGHBOUR_HAND if is_dhcp else NO_HAND


@inline
def _shard(value: int) -> int:
    return mix(value, 0) >> 24 & SHARDS - 1
