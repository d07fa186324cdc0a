"""New networks that come in crowds, counted by channel and by the mark that makes them suspect."""

import numpy as np
import polars as pl

from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import copy
from skyshrike.times import NS_PER_S
from skyshrike.views.air.columns import (
    as_they_are,
    beacon_fields,
    between,
    spell_columns,
)
from skyshrike.views.air.state import NS_PER_MS, Air, Mark, key_of, numbers_ahead
from skyshrike.views.ledger import is_open, report, spell_of
from skyshrike.views.schema import Column, fields, select

LEAST_NETWORKS = 6  # for a row
MOST_SIBLINGS = 16  # names that one honest radio serves
CHAIN_NUMBERS = 4  # allows for lost frames
CHAIN_CLOCKS_US = 10_000_000
LISTENED_NS = 2 * NS_PER_S  # long enough to have heard every network in good range
PAUSE_NS = 3 * NS_PER_S, 3 * NS_PER_S, NS_PER_S, 3 * NS_PER_S  # ends a crowd's growth, by mark
ALIKE_DB = 6
STRONG_DBM = -75  # weaker networks come and go by themselves
# Between two beacons: longer than a copy's delay, and shorter than a capture that is looped.
FROZEN_NS = 20 * NS_PER_MS, 2 * NS_PER_S
SIBLING_BITS = 0xFF00  # one radio's addresses differ at either end, but not here
MARKS = len(Mark)


@step
def note_crowds(air: Air, network: Record, frame: Record, is_known_address: bool) -> None:
    """`network` does not count this beacon yet."""
    gained = _marks_of(air, network, frame, is_known_address) & ~network.marks
    network.marks |= gained
    for mark in range(MARKS):
        if network.marks >> mark & 1:
            crowd = spell_of(air.crowds, key_of(widen(frame.frequency), mark), frame)
            if gained >> mark & 1:
                _admit(crowd, frame, mark)
                network.marked_at = frame.clock
            else:
                crowd.returned += network.beacons == 1
            # A crowd lasts while its own members beacon.
            if crowd.networks >= LEAST_NETWORKS and network.marked_at >= crowd.first:
                network.is_crowded |= crowd.networks > MOST_SIBLINGS
                report(air.crowds, crowd)


@inline
def _marks_of(air: Air, network: Record, frame: Record, is_known_address: bool) -> int:
    channel = key_of(widen(frame.frequency) or widen(frame.channel))
    is_frozen = _is_frozen(network, frame)
    marks = (is_frozen or frame.timestamp == 0) << Mark.STOPPED.value
    marks |= is_frozen << Mark.FROZEN.value
    if network.beacons:
        spell_of(air.listening, channel, frame)
    elif frame.transmitter == frame.bssid:  # else one of them is likely damaged
        former = spell_of(air.newcomers, key_of(widen(frame.frequency)), frame).beacon
        marks |= _continues(frame, former) << Mark.CHAINED.value
        marks |= _is_one_script(frame, former) << Mark.FROZEN.value
        copy(former, frame)
        if not is_known_address and is_open(air.listening, channel, frame.clock):
            listened_ns = frame.clock - spell_of(air.listening, channel, frame).first
            marks |= (listened_ns >= LISTENED_NS) << Mark.SUDDEN.value
    return marks


@inline
def _is_frozen(network: Record, frame: Record) -> bool:
    """A zero may be the driver's doing, but then the sequence numbers still run."""
    (shortest_ns, longest_ns), former = FROZEN_NS, network.beacon
    return (
        frame.timestamp == former.timestamp
        and (frame.timestamp != 0 or frame.sequence == former.sequence)
        and shortest_ns <= frame.clock - former.clock <= longest_ns
    )


@inline
def _is_one_script(frame: Record, former: Record) -> bool:
    """No clock, and the sequence numbers of a stranger that came just before."""
    is_stranger = (frame.transmitter ^ former.transmitter) & SIBLING_BITS != 0
    return frame.timestamp == 0 and is_stranger and _continues(frame, former)


@inline
def _continues(frame: Record, former: Record) -> bool:
    return (
        0 < numbers_ahead(frame, former) <= CHAIN_NUMBERS
        and abs(frame.timestamp - former.timestamp) <= CHAIN_CLOCKS_US
    )


@inline
def _admit(crowd: Record, frame: Record, mark: int) -> None:
    newest = crowd.beacon
    # Honest networks keep a spell open for good, so a crowd starts afresh when its growth stops.
    has_paused = frame.clock - newest.clock > PAUSE_NS[mark]
    if has_paused or (mark == Mark.CHAINED and not _continues(frame, newest)):
        crowd.first, crowd.input = frame.clock, frame.input
        crowd.networks = crowd.returned = crowd.alike = crowd.renamed = 0
    crowd.renamed += crowd.networks > 0 and frame.ssid_key != newest.ssid_key
    crowd.alike += (
        frame.signal >= STRONG_DBM and abs(widen(frame.signal) - newest.signal) <= ALIKE_DB
    )
    crowd.networks += 1
    crowd.mark = mark
    copy(newest, frame)


def _marked(mark: Mark) -> pl.Expr:
    return pl.when(pl.col("mark") == mark).then("networks").otherwise(0)


MEASURES = (
    Column("stopped", "", "New networks whose clock reads 0 or stands", _marked(Mark.STOPPED)),
    Column(
        "frozen",
        "",
        "New networks whose clock stands; at 0, only without sequence numbers of their own",
        _marked(Mark.FROZEN),
    ),
    Column(
        "chained",
        "",
        "New networks in a row that share one radio's sequence numbers and clock",
        _marked(Mark.CHAINED),
    ),
    Column("sudden", "", "New networks on a channel that was listened to", _marked(Mark.SUDDEN)),
    Column(
        "per_s",
        "1/s",
        "The rate at which they came, over a second at least",
        pl.col("networks") / between("first", "clock").clip(lower_bound=1),
    ),
    Column(
        "alike_share",
        "",
        "Share of them that are neither weak nor over 6 dB from the one before",
        pl.col("alike") / pl.col("networks"),
    ),
    Column(
        "fleeting_share",
        "",
        "Share of them that beaconed only once",
        (1 - pl.col("returned") / pl.col("networks")).clip(lower_bound=0),
    ),
)
_PARTIES = as_they_are("networks", "renamed", "ssid", "channel", "signal")
_COLUMNS = (*spell_columns(), *MEASURES, *_PARTIES)


def crowds_frame(spells: np.ndarray) -> pl.DataFrame:
    return select(fields(spells) | beacon_fields(spells["beacon"]), _COLUMNS)
