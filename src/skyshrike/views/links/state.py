"""What is kept for a link's window, and what is measured when it closes."""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.slots import Slots
from skyshrike.times import NS_PER_S

MICROS_PER_S = 1e6
LONG_AGO = -(1 << 40)

MAX_CONTROL_BYTES = 300
MIN_VIDEO_BYTES = 400
MIN_SMALL = 8  # packets in a window, below which there is no stream of control
MIN_VIDEO_PACKETS = 16
SILENCE_NS = NS_PER_S // 4  # ends a stretch: the link paused, or the adapter hopped away

# Two cache lines.
LINK = record_type(
    seen="i8",
    first="i8",
    last="i8",
    heard="i8",  # nanoseconds within stretches
    newest_sample="i8",
    samples="u4",
    reports="u4",  # packets in a drone's protocol, from a drone
    commands="u4",  # and from a controller
    drone_votes="i4",  # what they say: above zero, half 1 is the drone's
    input="u4",
    stretches="u2",
    source_port="u2",  # of the latest such packet, or else of the latest with sticks
    target_port="u2",
    transport="u1",
    content="u1",
    first_half="u1",
    source_ttl="u1",
    target_ttl="u1",
    wall_offset="i8",
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    source_mac="i8",
    target_mac="i8",
)

DIRECTION = record_type(
    bytes="i8", video_bytes="i8", packets="u4", video_packets="u4", small="u4", sticks="u4"
)

# Packets of all a shard's links go round one ring. Each points back to its link's previous one.
# `detail` is a sketch of the payload where that has sticks, and otherwise the two ports.
SAMPLE = record_type(micros="i4", back="u4", detail="u4", size="u2", port="u1", marks="u1")
HALF = 1  # marks
SMALL = 2
STICKS = 4
AFTER_SILENCE = 8
OVER_TCP = 16
ACK_SIZED = 32

BEAT = record_type(
    score="f8",
    beats="i8",
    period_s="f8",
    jitter="f8",
    spread="f8",
    on_beat="f8",
    bytes="f8",
    fixed="f8",
    coverage="f8",
    locked="f8",
    coupled="f8",
    unprompted="f8",
    ack_sized="f8",
    burst="f8",
    ports="i8",
    transport="i8",
)

STICK_STREAM = record_type(per_s="f8", spread="f8", changes="f8")

SUMMARY = record_type(
    mean="f8",
    std="f8",
    median="f8",
    mad="f8",
    skewness="f8",
    kurtosis="f8",
    max="f8",
    min="f8",
    rms="f8",
)

# Its source is the side that would be the drone.
WINDOW = record_type(
    link=LINK,
    down=DIRECTION,
    up=DIRECTION,
    control=BEAT,
    answer=BEAT,
    stick=STICK_STREAM,
    iat=SUMMARY,
    size=SUMMARY,
    video_frames_per_s="f8",
    tick="i8",
    is_suspect="?",  # it may show a drone
    remote="?",
    to_group="?",
    source_routed="?",
    target_routed="?",
)

# The ring uses `length` samples of its room. `turned_at` is the tick of its latest half turn.
# Each glimpse of a maker's prefix that is passed on takes a second, up to `glimpsed_until`.
RING = record_type(written="i8", length="i8", turned_at="i8", glimpsed_until="i8", screens="?")


class LinkTable(NamedTuple):
    slots: Slots
    heads: np.ndarray
    halves: np.ndarray
    keys: np.ndarray
    samples: np.ndarray
    ring: Record
    makers: np.ndarray  # by a MAC prefix's last 16 bits: whether it may be a drone maker's


class Scratch(NamedTuple):
    samples: np.ndarray
    gaps: np.ndarray
    values: np.ndarray
    beats: np.ndarray
    frames: np.ndarray
    counts: np.ndarray
    trial: Record


class LinkOutput(NamedTuple):
    windows: np.ndarray
    written: Record
    scratch: Scratch
