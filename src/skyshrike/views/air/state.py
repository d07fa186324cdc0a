"""What is remembered of the air."""

from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, widen
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.recent import new_recent, peek, replace
from skyshrike.times import NS_PER_S
from skyshrike.views.ledger import Ledger, new_ledger, spell_type
from skyshrike.views.radio.records import RADIO_FRAME, SEQUENCE_NUMBERS
from skyshrike.views.shards import Limits

NS_PER_MS = NS_PER_S // 1000
REMEMBERED_DEEDS = 1 << 16
DEED_NS = 30 * NS_PER_S  # for which one may explain a frame
CHANNELS = 1024
OTHER_RADIO_DB = 10  # one radio's frames fade by less between two beacons

# An address, a name or a channel, with the beacon that stands for it.
BEACONED = spell_type(beacon=RADIO_FRAME)

DISMISSAL = spell_type(
    beacon=RADIO_FRAME,  # the network's latest
    bssid="i8",
    station="i8",
    frames="i8",
    disassociations="i8",
    unexplained="i8",
    from_station="i8",  # of the unexplained, as are the rest
    forged="i8",
    rounds="i8",
    forged_rounds="i8",
    round_at="i8",
    forged_round_at="i8",
    previous_at="i8",
    joined_at="i8",
    allowance="i8",  # frames that the latest attempt to join may still explain
    numbers=("i8", 2),  # one more than the latest sequence number of access point and station
    reason="i8",
)

# One address beaconing one name.
NETWORK = spell_type(
    beacon=RADIO_FRAME,
    clone=RADIO_FRAME,  # the latest beacon that followed another clock or channel
    namesake=RADIO_FRAME,  # the latest of the access point that had the name before
    beacons="i8",
    clone_since="i8",
    alternations="i8",
    marks="i8",  # a bit for each Mark
    marked_at="i8",
    is_crowded="?",  # one of more new networks than a radio serves
    is_late="?",  # heard first well after its name was
)

CROWD = spell_type(
    beacon=RADIO_FRAME,  # the newest network's first
    mark="i8",
    networks="i8",
    returned="i8",
    alike="i8",
    renamed="i8",
)

_SENDER = record_type(
    mac="i8", high="i8", low="i8", first="i8", last="i8", frames="i8", size="i8", ttl="i8",
    is_sure="?",
)  # fmt: skip

CONTROL = spell_type(
    beacon=RADIO_FRAME,
    drone=_SENDER,
    holder=_SENDER,
    rival=_SENDER,
    contested="i8",
    content="i8",
    was_forced="?",
)


class Mark(IntEnum):
    """Why a network may be invented."""

    STOPPED = 0  # its clock does not run or reads 0, as an honest one's does under some drivers
    CHAINED = auto()  # it continues the sequence numbers and clock of the newcomer before it
    SUDDEN = auto()  # it appeared on a channel to which we had been listening
    FROZEN = auto()  # it is stopped, and no driver explains that


class Deed(IntEnum):
    """What a station was last heard to do or suffer."""

    SENT = 1
    RECEIVED = auto()
    JOINED = auto()
    CLEARED = auto()  # an access point's stations were driven off
    SHARED = auto()  # it carried MAVLink, which is made for several ground stations


class Air(NamedTuple):
    deeds: np.ndarray
    points: Ledger  # access points, by address
    names: Ledger
    listening: Ledger  # by channel, while known networks are heard without a break
    newcomers: Ledger  # by channel
    networks: Ledger
    crowds: Ledger
    dismissals: Ledger
    controls: Ledger


def new_air(limits: Limits) -> Air:
    hosts, packets = limits.hosts, limits.batch_packets
    return Air(
        deeds=new_recent(REMEMBERED_DEEDS),
        points=new_ledger(BEACONED, hosts, 300 * NS_PER_S),
        names=new_ledger(BEACONED, hosts, 60 * NS_PER_S),
        listening=new_ledger(BEACONED, CHANNELS, NS_PER_S // 2),
        newcomers=new_ledger(BEACONED, CHANNELS, 3 * NS_PER_S),
        networks=new_ledger(NETWORK, hosts, 300 * NS_PER_S, packets),
        crowds=new_ledger(CROWD, CHANNELS, 3 * NS_PER_S, len(Mark) * packets),
        dismissals=new_ledger(DISMISSAL, hosts, 10 * NS_PER_S, packets),
        controls=new_ledger(CONTROL, hosts, 60 * NS_PER_S, 2 * packets),
    )


@inline
def key_of(one: int, other: int = 0) -> int:
    return mix(mix(one, 1), other)


@inline
def note_deed(air: Air, station: int, deed: Deed, clock: int) -> None:
    _, _, forgotten_at = replace(air.deeds, key_of(station, deed.value), clock)
    air.points.counts.evictions += clock - forgotten_at <= DEED_NS


@inline
def time_of(air: Air, station: int, deed: Deed) -> int:
    """Long ago, if never."""
    return peek(air.deeds, key_of(station, deed.value))


@inline
def numbers_ahead(frame: Record, earlier: Record) -> int:
    """How far the frame's sequence number is past the other's; negative if it is behind."""
    half = SEQUENCE_NUMBERS // 2
    return (half + widen(frame.sequence) - earlier.sequence) % SEQUENCE_NUMBERS - half


@inline
def is_as_loud(frame: Record, earlier: Record) -> bool:
    return abs(widen(frame.signal) - earlier.signal) < OTHER_RADIO_DB
