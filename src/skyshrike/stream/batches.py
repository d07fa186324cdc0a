"""Filling batches with settled packets, and dealing each batch out to the shards."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skyshrike.decode.records import MAX_BODY_BYTES, PACKET, Content, Fragment, Kind
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import copy, new_record, new_table, record_type
from skyshrike.kernels.wire import Bytes
from skyshrike.stream import copies
from skyshrike.stream.bodies import Run, keep_body, new_streams
from skyshrike.stream.clock import CLOCK, stamp
from skyshrike.stream.fragments import LOOK_AHEAD, Datagrams, join_fragment, new_datagrams
from skyshrike.times import NS_PER_S

SHARDS = 16
BATCHES_IN_FLIGHT = 4
BODIES_BYTES = (LOOK_AHEAD + 64) * MAX_BODY_BYTES  # a batch ends early when these are full
CLOSING_TICKS = 2  # so that the youngest flows report when they would have

# A hand is the packets that one part of one view gets.
FLOW_HANDS = 0
LINK_HANDS = SHARDS
NEIGHBOUR_HAND = 2 * SHARDS
RADIO_HAND = NEIGHBOUR_HAND + 1
MAVLINK_HAND = RADIO_HAND + 1
HANDS = NO_HAND = MAVLINK_HAND + 1
HANDS_PER_PACKET = 3

EVICTED = "copies", "fragments"  # by the tables of those names
TALLIED = "duplicates", "retransmissions", *EVICTED
_COUNTS = record_type(
    filled="i8", body_bytes="i8", **dict.fromkeys(TALLIED, "i8"), heard_mavlink="?"
)


class Batch(NamedTuple):
    packets: np.ndarray
    bodies: Bytes  # of the packets in the radio and MAVLink hands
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
        self._bodies = [np.empty(BODIES_BYTES, np.uint8) for _ in ring]
        self._choices = np.empty((batch_packets, HANDS_PER_PACKET), np.uint8)
        self._streams = new_streams()

    def add(self, run: Run, several_adapters: bool) -> Iterator[Batch]:
        state = self.counts, self._clock, self._heard, self._streams, several_adapters
        while len(run.packets):
            taken = _settle(run.packets, run.data, self._buffers[0], self._bodies[0], *state)
            run = Run(run.packets[taken:], run.data)
            if len(run.packets):
                yield self._cut(int(self.counts["filled"]) - LOOK_AHEAD)

    def finish(self) -> Iterator[Batch]:
        while self.counts["filled"]:
            yield self._cut(min(int(self.counts["filled"]), self._batch_packets))
        tick = int(self._clock["now"]) // NS_PER_S + CLOSING_TICKS
        hands = [np.empty(0, np.int32)] * HANDS
        yield Batch(self._buffers[0][:0], self._bodies[0], hands, tick, is_last=True)

    def _cut(self, count: int) -> Batch:
        """The packets behind a batch are there for its fragments to search, and start the next."""
        rings: list[list[np.ndarray]] = [self._buffers, self._picks, self._bodies]
        for ring in rings:
            ring.append(ring.pop(0))
        filled, picks = self._buffers[-1][: self.counts["filled"]], self._picks[-1]
        ends = np.zeros(NO_HAND + 1, np.int64)
        _deal(filled, self._choices[:count], picks, ends, self._datagrams, self.counts)
        self._carry_over(filled[count:])
        hands = [picks[first:end] for first, end in pairwise([0, *ends[:HANDS].tolist()])]
        return Batch(filled[:count], self._bodies[-1], hands, int(filled[count - 1]["tick"]))

    def _carry_over(self, behind: np.ndarray) -> None:
        end = int(self.counts["body_bytes"])
        start = int(behind[0]["body_at"]) if len(behind) else end
        carried = self._buffers[0][: len(behind)]
        carried.view(np.uint8)[:] = behind.view(np.uint8)
        carried["body_at"] -= start
        self._bodies[0][: end - start] = self._bodies[-1][start:end]
        self.counts["filled"], self.counts["body_bytes"] = len(behind), end - start


@kernel
def _settle(
    run: np.ndarray,
    data: Bytes,
    batch: np.ndarray,
    bodies: Bytes,
    counts: Record,
    clock: Record,
    heard: copies.Heard,
    streams: np.ndarray,
    several_adapters: bool,
) -> int:
    """Move packets from `run` into `batch` until either ends. Return how many were taken."""
    for taken in range(len(run)):
        packet = run[taken]
        if counts.filled == len(batch) or counts.body_bytes + packet.body_bytes > len(bodies):
            return taken
        stamp(clock, packet, run[min(taken + 1, len(run) - 1)].time)
        if taken % copies.GROUP == 0:
            copies.foresee(heard, run[taken : taken + copies.GROUP], data, several_adapters)
        if copies.may_be_copy(packet, several_adapters):
            verdict = copies.classify(heard, packet, heard.keys[taken % copies.GROUP], counts)
            if verdict == copies.DUPLICATE:
                counts.duplicates += 1
                continue
            packet.repeated = verdict == copies.RETRANSMITTED
            counts.retransmissions += packet.repeated
        copy(batch[counts.filled], packet)
        keep_body(batch[counts.filled], data, bodies, counts, streams)
        counts.filled += 1
    return len(run)


@kernel
def _deal(
    packets: np.ndarray,
    choices: np.ndarray,
    picks: np.ndarray,
    ends: np.ndarray,
    datagrams: Datagrams,
    counts: Record,
) -> None:
    """Sort the first `len(choices)` packets' indices by hand into `picks`; note where each ends."""
    for at in range(len(choices)):
        if packets[at].fragment != Fragment.WHOLE:
            join_fragment(datagrams, packets, at, counts)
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
    is_link = packet.kind != Kind.TELEMETRY and packet.kind != Kind.BLUETOOTH
    link = LINK_HANDS + _shard(pair) if is_link else NO_HAND
    if packet.body_bytes:
        return flow, link, RADIO_HAND if packet.content == Content.ANNOUNCEMENT else MAVLINK_HAND
    is_dhcp = Content.DHCP_REQUEST <= packet.content <= Content.DHCP_RELAYED
    return flow, link, NEIGHBOUR_HAND if is_dhcp else NO_HAND


@inline
def _shard(value: int) -> int:
    return mix(value, 0) >> 24 & SHARDS - 1
