"""From packets to messages: many to a packet, or one over several, with damage in between."""

import numpy as np

from skyshrike.capture.mavlink import (
    INCOMPATIBLE_AT,
    LENGTH_AT,
    LONGEST_FRAME_BYTES,
    Framing,
    check_frame,
    frame_bytes,
    header_of,
    is_signed,
    is_start,
    is_v2,
    payload_at,
)
from skyshrike.decode.drones.mavlink import is_from_ground
from skyshrike.decode.records import MAX_BODY_BYTES, TCP, Content, Kind
from skyshrike.kernels.copying import copy_bytes
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import clear, record_type
from skyshrike.kernels.wire import Bytes, read_u8
from skyshrike.times import NS_PER_S
from skyshrike.views.ends import set_ends
from skyshrike.views.mavlink.keyed import Table, find_row
from skyshrike.views.mavlink.records import address_key

SHORTEST_FRAME_BYTES = 8
JOINED_BYTES = LONGEST_FRAME_BYTES + MAX_BODY_BYTES
MOST_PER_PACKET = JOINED_BYTES // SHORTEST_FRAME_BYTES
LONGEST_SPLIT_NS = 5 * NS_PER_S  # between the parts of one frame
TCP_WINDOW_BYTES = 1 << 20  # a segment further off belongs to a new connection

# One direction between two ports. `gap` is the latest stretch of a TCP stream that was missed.
STREAM = record_type(
    clock="i8",
    next_byte="i8",
    gap_start="i8",
    gap_bytes="i8",
    held_bytes="i8",
    is_lost="?",
    held=("u1", LONGEST_FRAME_BYTES),
)


@kernel
def parse(
    packets: np.ndarray,
    picks: np.ndarray,
    bodies: Bytes,
    streams: Table,
    joined: Bytes,
    out: np.ndarray,
) -> tuple[int, int]:
    """Fill `out` while it has room. Return how many picks were used, and messages written."""
    count = 0
    for done in range(len(picks)):
        if count + MOST_PER_PACKET > len(out):
            return done, count
        packet = packets[picks[done]]
        body = bodies[packet.body_at : packet.body_at + packet.body_bytes]
        if packet.kind == Kind.TELEMETRY:  # the log's reader has checked it
            _fill(out[count], packet, body)
            count += 1
        else:
            count = _read_stream(_stream_of(streams, packet), packet, body, joined, out, count)
    return len(picks), count


@inline
def _stream_of(streams: Table, packet: Record) -> Record:
    key = mix(address_key(packet.source_high, packet.source_low), packet.target_high)
    ports = packet.protocol << 32 | packet.source_port << 16 | packet.target_port
    key = mix(mix(key, packet.target_low), ports)
    row, is_new = find_row(streams.keys, streams.counts, key, packet.clock)
    stream = streams.rows[row]
    if is_new:
        clear(stream)
        stream.next_byte = packet.sequence
    return stream


@inline
def _read_stream(
    stream: Record, packet: Record, body: Bytes, joined: Bytes, out: np.ndarray, count: int
) -> int:
    heard = _follow_tcp(stream, packet) if packet.protocol == TCP else 0
    if heard >= len(body):
        return count
    is_late = packet.protocol != TCP and packet.clock - stream.clock > LONGEST_SPLIT_NS
    starts_whole = packet.content == Content.MAVLINK and not heard  # the decoder has checked it
    if is_late or starts_whole:
        stream.held_bytes, stream.is_lost = 0, False
    if starts_whole:
        heard = frame_bytes(body)
        _fill(out[count], packet, body[:heard])
        count += 1
    stream.clock = packet.clock
    data = joined[: stream.held_bytes + len(body) - heard]
    copy_bytes(data, stream.held[: stream.held_bytes])
    copy_bytes(data[stream.held_bytes :], body[heard:])

    while len(data):
        framing, length = check_frame(data)
        if framing == Framing.PARTIAL and not (stream.is_lost and _holds_frame(data)):
            break
        is_whole = framing == Framing.SOUND or (
            framing == Framing.UNKNOWN_ID  # with no checksum, it must fit between its neighbours
            and not stream.is_lost
            and (length == len(data) or is_start(read_u8(data, length)))
        )
        if is_whole:
            _fill(out[count], packet, data[:length])
            count += 1
        stream.is_lost = not is_whole
        data = data[length if is_whole else 1 :]
    stream.held_bytes = len(data)
    copy_bytes(stream.held[: len(data)], data)
    return count


@inline
def _follow_tcp(stream: Record, packet: Record) -> int:
    """How many of the segment's first bytes have been read before."""
    start, size = widen(packet.sequence), widen(packet.body_bytes)
    ahead = _distance(stream.next_byte, start)
    into_gap = _distance(stream.gap_start, start)
    if 0 <= into_gap <= stream.gap_bytes - size:
        stream.gap_start, stream.gap_bytes = start + size, stream.gap_bytes - into_gap - size
    elif -TCP_WINDOW_BYTES < ahead <= 0:
        stream.next_byte += max(ahead + size, 0)
        return -ahead
    else:
        stream.gap_start = stream.next_byte
        stream.gap_bytes = ahead if 0 < ahead < TCP_WINDOW_BYTES else 0
        stream.next_byte = start + size
    stream.held_bytes, stream.is_lost = 0, True
    return 0


@inline
def _distance(earlier: int, later: int) -> int:
    """Between TCP sequence numbers, which wrap."""
    return (later - earlier + (1 << 31) & 0xFFFFFFFF) - (1 << 31)


@inline
def _holds_frame(data: Bytes) -> bool:
    """If so, the start byte that `data` begins with is a stray, and not worth waiting on."""
    at = 1
    while at < len(data) and check_frame(data[at:])[0] != Framing.SOUND:
        at += 1
    return at < len(data)


@step
def _fill(message: Record, packet: Record, frame: Bytes) -> None:
    clear(message)
    message.time, message.clock, message.tick = packet.time, packet.clock, packet.tick
    message.input, message.protocol = packet.input, packet.protocol
    set_ends(message, packet, False)
    message.source_port, message.target_port = packet.source_port, packet.target_port
    message.source_mac = packet.source_mac

    message.sequence, message.system, message.component, message.id = header_of(frame)
    message.version, message.signed = 1 + is_v2(frame), is_signed(frame)
    message.compatible = read_u8(frame, INCOMPATIBLE_AT + 1) * is_v2(frame)
    message.length, message.from_ground = read_u8(frame, LENGTH_AT), is_from_ground(frame)
    end = payload_at(frame) + read_u8(frame, LENGTH_AT)
    copy_bytes(message.payload[:], frame[payload_at(frame) : end])
    copy_bytes(message.trailer[:], frame[end:])
