"""A link's window: it closes after three seconds heard, which on a hopping adapter takes longer."""

import numpy as np

from skyshrike.decode.records import TCP, UDP, Content, Fragment, Kind
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, outline, step, widen
from skyshrike.kernels.memory import clear, copy
from skyshrike.kernels.slots import MISSING, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.times import NS_PER_S
from skyshrike.views.ends import set_ends, two_way_key
from skyshrike.views.links.cadence import find_beat
from skyshrike.views.links.frames import find_frames, frames_per_s
from skyshrike.views.links.parties import describe_parties, drone_half
from skyshrike.views.links.state import (
    ACK_SIZED,
    AFTER_SILENCE,
    MAX_CONTROL_BYTES,
    MIN_SMALL,
    MIN_VIDEO_BYTES,
    MIN_VIDEO_PACKETS,
    OVER_TCP,
    SILENCE_NS,
    SMALL,
    STICKS,
    LinkOutput,
    LinkTable,
)
from skyshrike.views.links.sticks import measure_sticks
from skyshrike.views.links.summary import summarise_window

WINDOW_HEARD_NS = 3 * NS_PER_S
WINDOW_TICKS = 20

# A scan measures only the windows that reach these floors, below which no bundled rule fires.
MIN_PACKETS_PER_STRETCH = 3
MIN_HEARD_NS = NS_PER_S // 4
MIN_VIDEO_BYTES_PER_S = 90_000 // 8

# A flood may forge a maker's prefix. Of windows this small, a shard passes on one a second.
GLIMPSE_PACKETS = 2
GLIMPSES_AT_ONCE = 128

# Bare TCP acknowledgements: plain, with timestamps, with a SACK block too, over IPv6, and two or
# three of the first two kinds in one aggregate.
_ACK_SIZES = np.isin(np.arange(MAX_CONTROL_BYTES + 1), [40, 52, 64, 72, 118, 142, 182, 218])


@inline
def _key_of(table: LinkTable, packet: Record) -> int:
    return two_way_key(table.slots.state.secret, packet, 0, 0)


@inline
def _begins(table: LinkTable, slot: int, _: Record) -> bool:
    return slot == MISSING or table.heads[slot].heard >= WINDOW_HEARD_NS


@inline
def _start(table: LinkTable, slot: int, packet: Record, half: int) -> None:
    link = table.heads[slot]
    set_ends(link, packet, False)
    link.source_mac, link.target_mac = packet.source_mac, packet.target_mac
    link.first_half, link.input, link.source_ttl = half, packet.input, packet.ttl
    link.first = link.last = packet.clock
    link.wall_offset = packet.time - packet.clock
    schedule(table.slots, slot, packet.tick + WINDOW_TICKS)


@inline
def _may_be_control(packet: Record) -> bool:
    if packet.kind == Kind.PROTECTED:
        return packet.ip_bytes <= MAX_CONTROL_BYTES
    return (
        (packet.ip_bytes <= MAX_CONTROL_BYTES)
        & (packet.payload_bytes > 0)
        & ((packet.protocol == UDP) | (packet.protocol == TCP))
        & (packet.content != Content.MEDIA)
        & (packet.fragment == Fragment.WHOLE)
    )


@inline
def _is_ack_sized(packet: Record) -> bool:
    return packet.kind == Kind.PROTECTED and _ACK_SIZES[min(packet.ip_bytes, MAX_CONTROL_BYTES)]


@inline
def _note_content(link: Record, packet: Record, half: int) -> None:
    if packet.content != Content.STICKS:
        link.reports += packet.from_drone
        link.commands += not packet.from_drone
        link.drone_votes += 1 if packet.from_drone == half else -1
    elif link.reports or link.commands:
        return
    ports = packet.source_port, packet.target_port
    link.source_port, link.target_port = ports if half == link.first_half else ports[::-1]
    link.content, link.transport = packet.content, packet.protocol


@step
def _make_room(samples: np.ndarray, ring: Record, tick: int) -> None:
    """Double the ring if an open window may still need the half that is about to be reused."""
    if tick < ring.turned_at + WINDOW_TICKS and ring.length < len(samples):
        for at in range(ring.length):
            copy(samples[ring.length + at], samples[at])
        ring.length *= 2
    ring.turned_at = tick


@inline
def _count(table: LinkTable, slot: int, packet: Record, half: int) -> None:
    link, direction = table.heads[slot], table.halves[2 * slot + half]
    gap = max(packet.clock - link.last, 0)
    link.last += gap
    if direction.packets == 0 and half != link.first_half:  # cooked frames name only their sender
        link.target_mac, link.target_ttl = packet.source_mac, packet.ttl
    if packet.kind == Kind.STATION:
        direction.packets += 1
        return
    after_silence = (gap > SILENCE_NS) | (link.samples == 0)
    link.heard += 0 if after_silence else gap
    link.stretches += after_silence

    size, is_small = packet.ip_bytes, _may_be_control(packet)
    is_video, has_sticks = size >= MIN_VIDEO_BYTES, packet.content == Content.STICKS
    direction.packets += 1
    direction.bytes += size
    direction.video_packets += is_video
    direction.video_bytes += size * is_video
    direction.small += is_small
    direction.sticks += has_sticks
    if packet.content >= Content.STICKS:
        _note_content(link, packet, half)

    position = table.ring.written
    if position & (table.ring.length >> 1) - 1 == 0 and position:
        _make_room(table.samples, table.ring, widen(packet.tick))
    table.ring.written += 1
    sample = table.samples[position & table.ring.length - 1]
    sample.micros = (link.last - link.first) // 1000
    sample.back = min(position - link.newest_sample, len(table.samples))
    ports = packet.source_port << 16 | packet.target_port
    sample.detail = packet.detail if has_sticks else ports
    sample.size = min(size, 0xFFFF)
    sample.port = mix(ports, packet.protocol) >> 8
    sample.marks = (
        half
        | SMALL * is_small
        | STICKS * has_sticks
        | AFTER_SILENCE * after_silence
        | OVER_TCP * (packet.protocol == TCP)
        | ACK_SIZED * _is_ack_sized(packet)
    )
    link.newest_sample = position
    link.samples += 1


@inline
def _may_have_cadence(link: Record, down: Record, up: Record) -> bool:
    has_video = (
        down.video_packets >= MIN_VIDEO_PACKETS
        and down.video_bytes >= MIN_VIDEO_BYTES_PER_S * link.heard // NS_PER_S
    )
    return (
        up.small >= MIN_SMALL
        and (has_video or up.sticks >= MIN_SMALL)
        and link.samples >= MIN_PACKETS_PER_STRETCH * link.stretches
        and link.heard >= MIN_HEARD_NS
    )


@inline
def _gather(table: LinkTable, link: Record, scratch: np.ndarray) -> int:
    """Copy the link's latest samples to the end of `scratch`. Return where they start."""
    position, oldest = link.newest_sample, table.ring.written - table.ring.length
    wanted, count = min(widen(link.samples), len(scratch)), 0
    while count < wanted and position >= oldest:
        sample = table.samples[position & table.ring.length - 1]
        count += 1
        copy(scratch[len(scratch) - count], sample)
        position -= sample.back
    table.slots.state.evictions += count < wanted  # others' packets took their room in the ring
    return len(scratch) - count


@inline
def _review(_table: LinkTable, _slot: int, _tick: int, _output: LinkOutput) -> int:
    return FINISHED


@inline
def _takes_glimpse(table: LinkTable, tick: int) -> bool:
    has_room = table.ring.glimpsed_until < tick + GLIMPSES_AT_ONCE
    table.ring.glimpsed_until = max(table.ring.glimpsed_until, tick) + has_room
    table.slots.state.evictions += not has_room
    return has_room


@inline
def _end(table: LinkTable, slot: int, tick: int, output: LinkOutput) -> None:
    link = table.heads[slot]
    half = drone_half(link, table.halves[2 * slot], table.halves[2 * slot + 1])
    down, up = table.halves[2 * slot + half], table.halves[2 * slot + 1 - half]
    has_cadence = _may_have_cadence(link, down, up)
    has_maker = (
        table.makers[link.source_mac >> 24 & 0xFFFF] | table.makers[link.target_mac >> 24 & 0xFFFF]
    )
    is_suspect = has_cadence or link.reports > 0 or link.commands > 0
    if has_maker and not is_suspect:
        is_suspect = link.seen > GLIMPSE_PACKETS or _takes_glimpse(table, tick)
    if is_suspect or not table.ring.screens:
        _write_window(table, slot, half, tick, output)
        output.windows[output.written.rows - 1].is_suspect = is_suspect


@outline
def _write_window(table: LinkTable, slot: int, half: int, tick: int, output: LinkOutput) -> None:
    link, down, up = (
        table.heads[slot],
        table.halves[2 * slot + half],
        table.halves[2 * slot + 1 - half],
    )
    window = output.windows[output.written.rows]
    output.written.rows += 1
    clear(window)
    copy(window.link, link)
    copy(window.down, down)
    copy(window.up, up)
    window.tick = tick
    describe_parties(link, half != link.first_half, window)

    scratch = output.scratch
    samples = scratch.samples[_gather(table, link, scratch.samples) :]
    frames = scratch.frames[: find_frames(samples, half, scratch.frames)]
    window.video_frames_per_s = frames_per_s(frames, scratch.gaps)
    find_beat(samples, 1 - half, frames, scratch, window.control)
    if window.control.score:
        find_beat(samples, half, frames[:0], scratch, window.answer)
    if up.sticks:
        measure_sticks(samples, 1 - half, scratch, window.stick)
    if not table.ring.screens:
        summarise_window(samples, scratch.values, window)


track_links = tracker(_key_of, _begins, _start, _count, _review, _end)
