"""What is kept for a flow while it lives."""

from typing import NamedTuple

import numpy as np

from skyshrike.kernels.jit import Record
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.slots import Slots

# Times are nanoseconds of the stream's clock. Four cache lines; each packet touches two.
FLOW = record_type(
    seen="i8",
    last="i8",
    gap_squares="f8",
    gap_min="f4",
    gap_max="f4",
    run_first="i8",  # a run is payloads in one direction with no pause between them
    run_last="i8",
    run_bytes="i8",
    run_packets="u4",
    run_half="u1",
    source_half="u1",
    closed="?",
    protocol="u1",
    wake_at="i8",  # the count of packets at which to set a timer for a report
    unreported_since="i8",
    pauses="u4",
    media="u4",
    refusals="u4",
    acceptances="u4",
    contents="u4",  # a bit for each Content that was seen
    trickles="u1",  # payloads from the source after a pause, since the target's last
    reported="u1",  # the traits that are reported once and have been
    password="u2",  # a hash of the latest
    passwords="u2",  # that differed from the one before, since the last report
    source_port="u2",
    target_port="u2",
    first="i8",
    active_since="i8",
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    wall_offset="i8",  # from the stream's clock to the capture's
    sequence="u4",
    input="u4",
    idles="u4",
    reported_syns="u4",
    reported_packets=("i8", 2),
    reported_bytes=("i8", 2),
    idle_total="i8",
    idle_squares="f8",
    active_squares="f8",
    idle_min="f4",
    idle_max="f4",
    active_min="f4",
    active_max="f4",
)

# One direction of a flow: two cache lines.
SIDE = record_type(
    packets="i8",
    bytes="i8",
    payload_bytes="i8",
    size_squares="f8",
    first="i8",
    last="i8",
    gap_squares="f8",
    gap_min="f4",
    gap_max="f4",
    size_min="u4",
    size_max="u4",
    fin="u4",
    syn="u4",
    rst="u4",
    psh="u4",
    ack="u4",
    urg="u4",
    ece="u2",
    cwr="u2",
    payload_packets="u4",
    bulks="u4",
    bulk_packets="u4",
    bulk_bytes="f4",
    bulk_time="f4",
    first_window="u2",
    last_window="u2",
    ttl="u1",
    header_min="u1",
)

ENDED = record_type(flow=FLOW, out=SIDE, back=SIDE, tick="i8")
SETTINGS = record_type(idle_ns="i8", reports="?", ends="?")


class FlowTable(NamedTuple):
    slots: Slots
    heads: np.ndarray
    halves: np.ndarray
    keys: np.ndarray
    settings: Record


class FlowOutput(NamedTuple):
    """Holds ended flows and contacts, each if the table's settings ask for them."""

    flows: np.ndarray
    contacts: np.ndarray
    written: Record
