"""Giving a datagram's later fragments the flow of its first. Nothing is reassembled."""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.records import PACKET, Fragment
from skyshrike.kernels.jit import Record, step
from skyshrike.kernels.memory import copy, new_table
from skyshrike.kernels.recent import new_recent, replace
from skyshrike.times import NS_PER_S

REMEMBERED_DATAGRAMS = 1 << 14
LIFETIME_NS = 30 * NS_PER_S
LOOK_AHEAD = 128  # packets searched for a first fragment that comes late


class Datagrams(NamedTuple):
    keys: np.ndarray
    firsts: np.ndarray


def new_datagrams() -> Datagrams:
    return Datagrams(new_recent(REMEMBERED_DATAGRAMS), new_table(REMEMBERED_DATAGRAMS, PACKET))


@step
def join_fragment(datagrams: Datagrams, packets: np.ndarray, at: int, counts: Record) -> None:
    """Join the fragment `packets[at]` to its flow."""
    packet = packets[at]
    place, _, forgotten = replace(datagrams.keys, packet.datagram, packet.clock)
    first = datagrams.firsts[place]
    if packet.fragment == Fragment.FIRST:
        copy(first, packet)
        return

    if first.datagram != packet.datagram or packet.clock - first.clock > LIFETIME_NS:
        for ahead in range(at + 1, min(at + 1 + LOOK_AHEAD, len(packets))):
            first = packets[ahead]
            if first.datagram == packet.datagram and first.fragment == Fragment.FIRST:
                break
        else:  # the first was lost, so this one counts in a flow without ports
            counts.fragments += packet.clock - forgotten <= LIFETIME_NS  # or it found no room
            return

    packet.source_high, packet.source_low = first.source_high, first.source_low
    packet.target_high, packet.target_low = first.target_high, first.target_low
    packet.source_port, packet.target_port = first.source_port, first.target_port
    packet.protocol, packet.window = first.protocol, first.window
    if first.split_tunnel:  # its own header is the tunnel's
        packet.ip_bytes = packet.payload_bytes
