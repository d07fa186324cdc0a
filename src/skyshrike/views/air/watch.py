"""The `dismissals`, `crowds`, `twins` and `controls` views, from one pass over a batch."""

from collections.abc import Callable, Iterator, Sized
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from skyshrike.decode.addresses import MAC_GROUP_BIT, is_group
from skyshrike.decode.records import SNAPPED, Content, Kind
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import copy, prefetch
from skyshrike.site import Site
from skyshrike.stream.batches import RADIO_HAND, Batch
from skyshrike.views.air.controls import controls_frame, note_command, note_station
from skyshrike.views.air.crowds import crowds_frame, note_crowds
from skyshrike.views.air.dismissals import dismissals_frame, note_dismissal
from skyshrike.views.air.state import Air, Deed, key_of, new_air, note_deed
from skyshrike.views.air.twins import allowed_addresses, note_twins, twins_frame
from skyshrike.views.ledger import Ledger, foresee_new, is_open, spell_of, take_rows
from skyshrike.views.radio.frames import radio_frames
from skyshrike.views.radio.records import Carrier, Subtype
from skyshrike.views.shards import Limits, join

AHEAD = 4  # frames


class AirWatch:
    """Sleeps until the first management frame or drone's command."""

    views = "dismissals", "crowds", "twins", "controls"

    def __init__(self, limits: Limits, site: Site) -> None:
        self._limits, self._reports_all = limits, bool(allowed_addresses(site))
        self._air: Air | None = None
        self._tables: dict[str, Callable[[np.ndarray], pl.DataFrame]] = {
            "dismissals": dismissals_frame,
            "crowds": crowds_frame,
            "twins": partial(twins_frame, site=site),
            "controls": controls_frame,
        }

    @property
    def evictions(self) -> int:
        ledgers = (part for part in self._air or () if isinstance(part, Ledger))
        return sum(ledger.evictions for ledger in ledgers)

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        packets, hand = batch.packets, batch.hands[RADIO_HAND]
        if self._air is None:
            if not len(hand) and packets["content"].max(initial=0) <= Content.MAVLINK:
                return
            self._air = new_air(self._limits)
        air = self._air
        _listen(air, packets, hand, radio_frames(batch), self._reports_all)
        ledgers = air.dismissals, air.crowds, air.networks, air.controls
        for view, ledger in zip(self.views, ledgers, strict=True):
            yield view, take_rows(ledger, batch.tick)

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        return self._tables[view](join(runs))


@kernel
def _listen(
    air: Air, packets: np.ndarray, hand: np.ndarray, frames: np.ndarray, reports_all: bool
) -> None:
    row = 0
    for at in range(len(packets)):
        packet = packets[at]
        if row < len(hand) and hand[row] == at:
            _foresee(air, frames[min(row + AHEAD, len(frames) - 1)])
            if frames[row].carrier == Carrier.WIFI:
                _note_management(air, packet, frames[row], reports_all)
            row += 1
        elif not packet.repeated:
            # Before the first announcement the watch may be asleep, so data counts only after it.
            if packet.radio and air.points.counts.spells:
                _note_data(air, packet)
            if _is_command(packet):
                note_command(air, packet)


@inline
def _foresee(air: Air, frame: Record) -> None:
    """In a flood each beacon takes three spells that have long left the cache."""
    if frame.subtype != Subtype.BEACON:
        return
    prefetch(foresee_new(air.points, key_of(frame.transmitter)).beacon)
    if not frame.identifies:
        prefetch(foresee_new(air.names, frame.ssid_key).beacon)
        network = foresee_new(air.networks, key_of(frame.transmitter, frame.ssid_key))
        prefetch(network.beacon)
        prefetch(network.clone)
        prefetch(network.namesake)


@inline
def _is_command(packet: Record) -> bool:
    """Not MAVLink's, as a second ground station is ordinary."""
    return (
        packet.content > Content.MAVLINK
        and packet.kind == Kind.IP
        and not packet.from_drone
        and not is_group(packet.target_high, packet.target_low)
    )


@inline
def _note_data(air: Air, packet: Record) -> None:
    source, target = packet.source_mac, packet.target_mac
    note_deed(air, source, Deed.SENT, packet.clock)
    note_deed(air, target, Deed.RECEIVED, packet.clock)
    if packet.content == Content.MAVLINK:
        note_deed(air, source if packet.from_drone else target, Deed.SHARED, packet.clock)
    elif is_open(air.points, key_of(target), packet.clock) and not source & MAC_GROUP_BIT:
        note_station(air, packet, target, source, False)


@inline
def _note_management(air: Air, packet: Record, frame: Record, reports_all: bool) -> None:
    subtype = frame.subtype
    if frame.protected or not _is_legible(packet, frame):  # a protected frame cannot be forged
        return
    if subtype == Subtype.BEACON:
        _note_beacon(air, frame, reports_all)
    elif subtype == Subtype.DEAUTHENTICATION or subtype == Subtype.DISASSOCIATION:
        note_dismissal(air, frame)
    elif subtype <= Subtype.REASSOCIATION_RESPONSE or subtype == Subtype.AUTHENTICATION:
        from_point = frame.transmitter == frame.bssid
        station = frame.receiver if from_point else frame.transmitter
        note_deed(air, station, Deed.JOINED, frame.clock)
        is_sound = from_point or frame.receiver == frame.bssid
        if is_sound and subtype != Subtype.AUTHENTICATION and not frame.status:
            spell_of(air.points, key_of(frame.bssid), frame)
            note_station(air, packet, frame.bssid, station, True)


@inline
def _is_legible(packet: Record, frame: Record) -> bool:
    """A snap length spares a beacon's name, and so do the slips in one that was made by hand."""
    is_excused = packet.flags == SNAPPED or frame.timestamp == 0
    return not frame.damaged or (is_excused and frame.ssid_key != 0)


@inline
def _note_beacon(air: Air, frame: Record, reports_all: bool) -> None:
    point = spell_of(air.points, key_of(frame.transmitter), frame)
    is_known_address = point.beacon.clock != 0
    copy(point.beacon, frame)
    # Remote ID modules write their beacons by hand, with no clock, beside those of their radio.
    if frame.identifies and frame.timestamp == 0:
        return
    network = spell_of(air.networks, key_of(frame.transmitter, frame.ssid_key), frame)
    if not frame.identifies:  # a crowd of those is a swarm, or a matter of Remote ID spoofing
        note_crowds(air, network, frame, is_known_address)
    note_twins(air, network, frame, reports_all)
