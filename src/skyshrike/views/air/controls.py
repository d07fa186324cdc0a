"""Who holds a link, and who else wants it.

On the air the senders are the stations that join an access point or send it data; in open IP they
are the hosts that send one address a drone protocol's commands. Whether the access point is a drone
is left to fusion.
"""

import numpy as np
import polars as pl

from skyshrike.decode.addresses import MAC_HIGH, MAC_LOCAL_BIT
from skyshrike.decode.catalogue import DRONE_NAMES, TOY
from skyshrike.kernels.jit import Record, inline, step, widen
from skyshrike.kernels.memory import clear, copy
from skyshrike.times import NS_PER_S
from skyshrike.views.air.columns import (
    as_they_are,
    beacon_fields,
    between,
    spell_columns,
)
from skyshrike.views.air.state import NS_PER_MS, Air, Deed, key_of, time_of
from skyshrike.views.ledger import is_open, report, spell_of
from skyshrike.views.schema import Column, fields, select
from skyshrike.views.text import address_text, mac_text

SURE_FRAMES = 3  # fewer may bear a damaged address, or pass a toy's 8-bit checksum by chance
HELD_NS = 30 * NS_PER_S  # after which a silent holder has given the link up
RIVAL_NS = 10 * NS_PER_S
FORCED_NS = 2 * NS_PER_S
FORWARDING_NS = 5 * NS_PER_MS
SHARED_NS = 60 * NS_PER_S


@inline
def note_station(air: Air, packet: Record, point: int, station: int, is_joining: bool) -> None:
    control = spell_of(air.controls, key_of(point), packet)
    control.drone.high, control.drone.low, control.drone.mac = MAC_HIGH, point, point
    if packet.clock - time_of(air, point, Deed.SHARED) > SHARED_NS:
        _note_sender(air, control, packet, (MAC_HIGH, station, station), is_joining)


@inline
def note_command(air: Air, packet: Record) -> None:
    # Drones of one make have one IP address, so the MAC address tells two apart.
    key = key_of(key_of(packet.target_high, packet.target_low), packet.target_mac)
    control = spell_of(air.controls, key, packet)
    drone = control.drone
    drone.high, drone.low, drone.mac = packet.target_high, packet.target_low, packet.target_mac
    control.content = packet.content
    if not _is_relayed(packet, control.holder):
        address = packet.source_high, packet.source_low, packet.source_mac
        _note_sender(air, control, packet, address, packet.content != TOY)


@inline
def _is_relayed(packet: Record, holder: Record) -> bool:
    """Two of three signs: the holder's address, one hop more, and the echo of its last packet."""
    has_address = packet.source_low == holder.low and packet.source_mac != holder.mac
    is_echo = packet.ip_bytes == holder.size and packet.clock - holder.last <= FORWARDING_NS
    return int(has_address) + int(packet.ttl == holder.ttl - 1) + int(is_echo) >= 2


@step
def _note_sender(
    air: Air, control: Record, packet: Record, address: tuple[int, int, int], is_sure: bool
) -> None:
    holder, rival = control.holder, control.rival
    if packet.clock - rival.last > RIVAL_NS:
        clear(rival)
    if not _is(holder, address):
        is_gone = packet.clock - holder.last > HELD_NS or (rival.is_sure and not holder.is_sure)
        has_handed_over = rival.is_sure and not _is(rival, address) and not control.contested
        if is_gone or has_handed_over:
            copy(holder, rival)
            clear(rival)

    if _is(holder, address) or not holder.frames:
        _count(holder, packet, address, is_sure)
        control.contested += 1
    else:
        if not _is(rival, address):
            if rival.is_sure:
                return
            clear(rival)
            cleared_at = time_of(air, control.drone.mac, Deed.CLEARED)
            control.contested, control.was_forced = 0, cleared_at >= holder.last - FORCED_NS
        _count(rival, packet, address, is_sure)
    if holder.is_sure and rival.is_sure:
        if is_open(air.points, key_of(control.drone.mac), packet.clock):
            copy(control.beacon, spell_of(air.points, key_of(control.drone.mac), packet).beacon)
        report(air.controls, control)


@inline
def _is(sender: Record, address: tuple[int, int, int]) -> bool:
    return (sender.high, sender.low, sender.mac) == address


@inline
def _count(sender: Record, packet: Record, address: tuple[int, int, int], is_sure: bool) -> None:
    sender.high, sender.low, sender.mac = address
    sender.first, sender.last = sender.first or packet.clock, packet.clock
    sender.size, sender.ttl = widen(packet.ip_bytes), widen(packet.ttl)
    sender.frames += 1
    sender.is_sure |= is_sure or sender.frames >= SURE_FRAMES


_IS_OTHER_DEVICE = (
    (pl.col("rival_mac") != 0)
    & (pl.col("rival_mac") & MAC_LOCAL_BIT == 0)
    & (pl.col("rival_mac") != pl.col("holder_mac"))
    & (pl.col("rival_low") != pl.col("holder_low"))
)
MEASURES = (
    Column("contested", "", "Frames from the first controller since the second appeared"),
    Column(
        "handover_s",
        "s",
        "How long the first had been silent by then",
        between("holder_last", "rival_first").clip(lower_bound=0),
    ),
    Column(
        "forced",
        "",
        "1 if it had been deauthenticated again and again",
        pl.col("was_forced").cast(int),
    ),
    Column(
        "other_device",
        "",
        "1 if the second has a MAC address from its maker, not a made-up one, and a new IP address",
        _IS_OTHER_DEVICE.cast(int),
    ),
    Column("rival_frames", "", "Frames or commands from the second"),
)
_PARTIES = "drone", "holder", "rival"
_COLUMNS = (
    *spell_columns("rival_first", "rival_last"),
    *MEASURES,
    *as_they_are(*_PARTIES, "ssid", "channel"),
    *(
        Column(f"{name}_mac", "", "", pl.when(pl.col(f"{name}_mac") != 0).then(f"{name}_mac_text"))
        for name in _PARTIES
    ),
    Column(
        "protocol",
        "",
        "That of the commands; null on the air",
        pl.col("content").replace_strict(DRONE_NAMES, default=None, return_dtype=pl.String),
    ),
)


def controls_frame(spells: np.ndarray) -> pl.DataFrame:
    raw = fields(spells) | beacon_fields(spells["beacon"])
    for name in _PARTIES:
        party = spells[name]
        raw |= fields(party, f"{name}_")
        raw[name] = address_text(party["high"], party["low"])
        raw[f"{name}_mac_text"] = mac_text(party["mac"])
    return select(raw, _COLUMNS)
