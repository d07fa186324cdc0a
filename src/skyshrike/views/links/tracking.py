"""A link's window: it closes after three seconds heard, which on a hopping adapter takes longer."""

import numpy as np

from skyshrike.capture.frames import NS_PER_S
from skyshrike.decode.addresses import is_public, network
from skyshrike.decode.records import TCP, UDP, Content, Fragment, Kind
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import clear, copy
from skyshrike.kernels.slots import MISSING, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.views.ends import set_ends, two_way_key
from skyshrike.views.links.cadence import find_beat, frames_per_s
from skyshrike.views.links.state import (
    AFTER_SILENCE,
    MAX_CONTROL_BYTES,
    MIN_VIDEO_BYTES,
    SILENCE_NS,
    SMALL,
    STICKS,
    LinkOutput,
    LinkTable,
)
from skyshrike.views.links.summary import summarise_window

WINDOW_HEARD_NS = 3 * NS_PER_S
WINDOW_TICKS = 20

# A scan measures only the windows that reach these floors, far below any drone link.
MIN_SMALL = 8
MIN_VIDEO_PACKETS = 16
MIN_PACKETS_PER_STRETCH = 3
MIN_HEARD_NS = NS_PER_S // 4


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
    link.first_half, link.input = half, packet.input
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
def _count(table: LinkTable, slot: int, packet: Record, half: int) -> None:
    link, direction = table.heads[slot], table.halves[2 * slot + half]
    gap = max(packet.clock - link.last, 0)
    link.last += gap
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
    if packet.content >= Content.MAVLINK:
        link.framed += 1
        link.content = packet.content
        link.drone_votes += 1 if packet.from_drone == half else -1

    position = table.ring.written
    table.ring.written += 1
    sample = table.samples[position & len(table.samples) - 1]
    sample.micros = (link.last - link.first) // 1000
    sample.back = min(position - link.newest_sample, len(table.samples))
    sample.sketch = packet.detail
    sample.size = min(size, 0xFFFF)
    sample.port = mix(packet.source_port << 16 | packet.target_port, packet.protocol) >> 8
    sample.marks = half | SMALL * is_small | STICKS * has_sticks | AFTER_SILENCE * after_silence
    link.newest_sample = position
    link.samples += 1


@inline
def _drone_half(link: Record, zero: Record, one: Record) -> int:
    """The drone says so, or gets the sticks, or sends the video, or is sent to."""
    if link.drone_votes:
        return int(link.drone_votes > 0)
    if (
        max(zero.sticks, one.sticks) >= MIN_SMALL
        and zero.video_packets + one.video_packets < MIN_VIDEO_PACKETS
    ):
        return int(zero.sticks > one.sticks)
    if zero.video_bytes != one.video_bytes:
        return int(one.video_bytes > zero.video_bytes)
    if zero.small != one.small:
        return int(zero.small > one.small)
    return int(link.first_half)


@inline
def _may_have_cadence(link: Record, down: Record, up: Record) -> bool:
    return (
        up.small >= MIN_SMALL
        and (down.video_packets >= MIN_VIDEO_PACKETS or up.sticks >= MIN_SMALL)
        and link.samples >= MIN_PACKETS_PER_STRETCH * link.stretches
        and link.heard >= MIN_HEARD_NS
    )


@inline
def _gather(table: LinkTable, link: Record, scratch: np.ndarray) -> int:
    """Copy the link's latest samples to the end of `scratch`. Return where they start."""
    position, oldest = link.newest_sample, table.ring.written - len(table.samples)
    wanted, count = min(widen(link.samples), len(scratch)), 0
    while count < wanted and position >= oldest:
        sample = table.samples[position & len(table.samples) - 1]
        count += 1
        copy(scratch[len(scratch) - count], sample)
        position -= sample.back
    table.ring.overwritten += count < wanted
    return len(scratch) - count


@inline
def _review(_table: LinkTable, _slot: int, _tick: int, _output: LinkOutput) -> int:
    return FINISHED


@step
def _end(table: LinkTable, slot: int, tick: int, output: LinkOutput) -> None:
    link, screens = table.heads[slot], table.ring.screens
    half = _drone_half(link, table.halves[2 * slot], table.halves[2 * slot + 1])
    down, up = table.halves[2 * slot + half], table.halves[2 * slot + 1 - half]
    has_cadence = _may_have_cadence(link, down, up)
    has_maker = (
        table.makers[link.source_mac >> 24 & 0xFFFF] | table.makers[link.target_mac >> 24 & 0xFFFF]
    )
    if screens and not (has_cadence or link.framed or has_maker):
        return

    window = output.windows[output.written.rows]
    output.written.rows += 1
    clear(window)
    copy(window.link, link)
    copy(window.down, down)
    copy(window.up, up)
    if half != link.first_half:
        set_ends(window.link, link, True)
        window.link.source_mac, window.link.target_mac = link.target_mac, link.source_mac
    window.tick = tick
    window.remote = network(link.source_high, link.source_low) != network(
        link.target_high, link.target_low
    ) and (
        is_public(link.source_high, link.source_low) or is_public(link.target_high, link.target_low)
    )

    samples = output.scratch.samples[_gather(table, link, output.scratch.samples) :]
    find_beat(samples, 1 - half, output.scratch, window.control)
    if window.control.score:
        find_beat(samples, half, output.scratch, window.answer)
    window.video_frames_per_s = frames_per_s(samples, half)
    if not screens:
        summarise_window(samples, output.scratch.values, window)


track_links = tracker(_key_of, _begins, _start, _count, _review, _end)
