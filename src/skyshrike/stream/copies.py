"""Frames that were heard before: by another adapter, or as an earlier try on the air."""

from typing import NamedTuple

import numpy as np

from skyshrike.decode import wifi
from skyshrike.decode.records import SNAPPED, Content, Kind, Radio
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import new_table, prefetch, record_type
from skyshrike.kernels.recent import WAYS, first_way, new_recent, replace
from skyshrike.kernels.wire import Bytes, read_i64_le, read_u8
from skyshrike.times import NS_PER_S

SAME_FRAME_NS = NS_PER_S // 4  # covers the skew between two machines' clocks
# Most copies come this soon. Chance alone forgets a few older frames while the table has room.
PROMPT_COPY_NS = NS_PER_S // 32
REMEMBERED_FRAMES = 1 << 17
SENDINGS = 4  # of one frame that an adapter may hear before a slower one hears the first
GROUP = 32  # packets, whose waits for memory overlap
STAMPED = 0x50, 0x80  # the first byte of a probe response, and of a beacon
STAMP_BYTES = 8  # behind their header: a time, which a retry stamps anew

NEW, RETRANSMITTED, DUPLICATE = range(3)

_SENDINGS = record_type(adapters=("i8", SENDINGS))  # a bit for each adapter that heard it


class Heard(NamedTuple):
    frames: np.ndarray
    sendings: np.ndarray  # each frame's latest
    keys: np.ndarray  # of the group in hand


def new_heard() -> Heard:
    sendings = new_table(REMEMBERED_FRAMES, _SENDINGS)
    return Heard(new_recent(REMEMBERED_FRAMES), sendings, np.zeros(GROUP, np.int64))


@inline
def may_be_copy(packet: Record, several_adapters: bool) -> bool:
    return (several_adapters or packet.radio != 0) and packet.kind != Kind.TELEMETRY


@inline
def _digest_of(packet: Record, data: Bytes) -> int:
    """Of what a management frame says, as a forger can give its own the header of a true one."""
    start, end = widen(packet.body_at), widen(packet.body_at) + packet.body_bytes
    digest = read_u8(data, start)
    start += wifi.HEADER_BYTES + STAMP_BYTES * (digest in STAMPED)
    for at in range(start, end - 7, 8):
        digest += mix(read_i64_le(data, at), end - at)
    for at in range(max(start, end - 7), end):
        digest += read_u8(data, at) << 8 * (end - at)
    return digest


@inline
def _key_of(packet: Record, data: Bytes) -> int:
    key = mix(mix(packet.source_high, packet.source_low), packet.target_high)
    key = mix(mix(key, packet.target_low), packet.identity)
    key = mix(key, packet.sequence << 32 | packet.source_port << 16 | packet.target_port)
    key = mix(key, packet.ip_bytes << 32 | packet.protocol << 16 | packet.flags << 8 | packet.ttl)
    is_management = packet.content == Content.ANNOUNCEMENT and packet.kind == Kind.STATION
    if is_management and not packet.flags & SNAPPED:
        key = mix(key, _digest_of(packet, data))
    return mix(mix(key, packet.detail), packet.datagram)


@step
def foresee(heard: Heard, group: np.ndarray, data: Bytes, several_adapters: bool) -> None:
    """Work out the group's keys, and start fetching what `classify` will need."""
    for at in range(len(group)):
        if may_be_copy(group[at], several_adapters):
            heard.keys[at] = _key_of(group[at], data)
            first = first_way(heard.frames, heard.keys[at])
            prefetch(heard.frames[first])
            prefetch(heard.sendings[first])
            prefetch(heard.sendings[first + WAYS - 1])


@inline
def classify(heard: Heard, packet: Record, key: int, counts: Record) -> int:
    place, previous, forgotten = replace(heard.frames, key, packet.clock)
    if counts.duplicates or counts.retransmissions:  # where none come, forgetting costs nothing
        counts.copies += packet.clock - forgotten <= PROMPT_COPY_NS
    is_recent = abs(packet.clock - previous) <= SAME_FRAME_NS
    sendings, adapter = heard.sendings[place].adapters, 1 << (packet.adapter & 63)
    for at in range(SENDINGS):
        if not is_recent:
            sendings[at] = 0
        elif sendings[at] and not sendings[at] & adapter:
            sendings[at] |= adapter
            return DUPLICATE

    for at in range(SENDINGS - 1):
        sendings[at] = sendings[at + 1]
    sendings[SENDINGS - 1] = adapter
    return RETRANSMITTED if is_recent and packet.radio == Radio.RETRY else NEW
