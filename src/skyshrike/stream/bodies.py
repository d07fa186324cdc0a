"""Keeping the bytes that a view reads again: announcements on the air, and MAVLink.

A packet's `body_at` and `body_bytes` point into its run's data. Settling a packet copies a wanted
body to its batch, and points them there.
"""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.records import Content, Kind
from skyshrike.kernels.copying import copy_bytes
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.recent import new_recent, peek, recall
from skyshrike.kernels.wire import Bytes
from skyshrike.times import NS_PER_S

REMEMBERED_STREAMS = 1 << 12
STREAM_LIFETIME_NS = 120 * NS_PER_S


class Run(NamedTuple):
    """Packets in order, and the bytes that they point into."""

    packets: np.ndarray
    data: Bytes


def new_streams() -> np.ndarray:
    return new_recent(REMEMBERED_STREAMS)


@inline
def keep_body(
    packet: Record, data: Bytes, bodies: Bytes, counts: Record, streams: np.ndarray
) -> None:
    """There must be room for the body at `counts.body_bytes`."""
    start, packet.body_at = widen(packet.body_at), counts.body_bytes
    counts.heard_mavlink |= packet.content == Content.MAVLINK
    if packet.content == Content.ANNOUNCEMENT or (
        counts.heard_mavlink and _is_mavlink(packet, streams)
    ):
        copy_bytes(bodies[counts.body_bytes :], data[start : start + packet.body_bytes])
        counts.body_bytes += packet.body_bytes
    else:
        packet.body_bytes = 0


@step
def _is_mavlink(packet: Record, streams: np.ndarray) -> bool:
    """A stream that has carried MAVLink may go on in the middle of a frame."""
    if packet.kind != Kind.IP or not packet.body_bytes:
        return packet.content == Content.MAVLINK
    key = mix(
        mix(mix(packet.source_high, packet.source_low), packet.target_high), packet.target_low
    )
    key = mix(key, packet.protocol << 32 | packet.source_port << 16 | packet.target_port)
    if packet.content == Content.MAVLINK:
        recall(streams, key, packet.clock)
        return True
    return packet.clock - peek(streams, key) <= STREAM_LIFETIME_NS
