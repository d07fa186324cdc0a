"""The new DHCP clients of each VLAN, about a minute at a time."""

from typing import NamedTuple

import numpy as np
import polars as pl

from skyshrike.decode.records import Content, Kind
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, step, widen
from skyshrike.kernels.memory import copy, new_record, new_table, record_type
from skyshrike.kernels.recent import UNSEEN, new_recent, peek, recall
from skyshrike.kernels.slots import NEVER
from skyshrike.stream.batches import NEIGHBOUR_HAND, Batch
from skyshrike.views.schema import TIME, Column, fields, seconds
from skyshrike.views.shards import copied
from skyshrike.views.text import address_text, mac_text

WINDOW_TICKS = 60
SETTLE_TICKS = 10  # for the latest client to start using its address
LONGEST_TICKS = 120
LEAST_CLIENTS = 4
MOST_CLIENTS = 4096  # in a window; then it closes early
LEADER_SHARE = 0.8
VLANS = 4096
REMEMBERED = 1 << 17  # clients and their forgers; one that is forgotten counts again
CLIENT, FORGER = range(2)

MEASURES = (
    Column("clients", "", "Distinct hardware addresses that asked for a lease"),
    Column("clients_per_s", "1/s", "Their rate"),
    Column("forged", "", "The most that one station asked for in names other than its own"),
    Column("silent", "", "Clients on this network that then sent no ARP"),
    Column("silent_share", "", "Their share of the clients"),
)

_WINDOW = record_type(
    clients="i8",  # 0 while it is closed
    number="i8",
    start="i8",
    end="i8",
    first_ns="i8",  # by the stream's clock
    last_ns="i8",
    first_tick="i8",
    tick="i8",  # at which it closes
    input="i8",
    vlan="i8",
    server="i8",
    silent="i8",
    forger="i8",
    forged="i8",
)
_COUNTS = record_type(windows="i8", next_due="i8", rows="i8")


class _State(NamedTuple):
    counts: Record
    windows: np.ndarray  # by VLAN
    stations: np.ndarray
    tallies: np.ndarray  # beside them: 1 for a silent client; the names that a forger used


class Leases:
    """Gives a row for each window that saw more than a few new clients."""

    def __init__(self) -> None:
        self._state = _State(
            new_record(_COUNTS),
            new_table(VLANS, _WINDOW),
            new_recent(REMEMBERED),
            new_table(REMEMBERED, np.dtype(np.int32)),
        )
        self._state.counts["next_due"] = NEVER

    def track(self, batch: Batch) -> np.ndarray:
        picks, counts = batch.hands[NEIGHBOUR_HAND], self._state.counts
        if counts["next_due"] == NEVER and (batch.packets["kind"][picks] == Kind.ARP.value).all():
            return np.empty(0, _WINDOW)
        rows, counts["rows"] = np.empty(len(picks) // LEAST_CLIENTS + VLANS, _WINDOW), 0
        _hear_all(self._state, batch.packets, picks, batch.tick, batch.is_last, rows)
        return copied(rows[: counts["rows"]])


def leases_frame(rows: np.ndarray) -> pl.DataFrame:
    clients, silent = pl.col("clients"), pl.col("silent")
    servers = address_text(np.zeros(len(rows), np.int64), rows["server"])
    has_leader = (silent > 0) & (pl.col("forged") >= LEADER_SHARE * silent)
    return pl.DataFrame(fields(rows)).with_columns(
        pl.col("start", "end").cast(TIME),
        sender=pl.when(has_leader).then(mac_text(rows["forger"])),
        server=pl.when(pl.col("server") != 0).then(servers),
        clients_per_s=clients / seconds(pl.col("last_ns") - pl.col("first_ns")).clip(lower_bound=1),
        silent_share=silent / clients,
    )


@kernel
def _hear_all(
    state: _State, packets: np.ndarray, picks: np.ndarray, now: int, is_last: bool, rows: np.ndarray
) -> None:
    for pick in picks:
        packet = packets[pick]
        if state.counts.next_due <= packet.tick:
            _advance(state, widen(packet.tick), False, rows)
        window = state.windows[packet.vlan % VLANS]
        if packet.content == Content.DHCP_REPLY:
            window.server = packet.source_low
        elif packet.kind != Kind.ARP:
            _ask(state, window, packet)
            if window.clients == MOST_CLIENTS:
                _close(state.counts, window, widen(packet.tick), rows)
        elif window.silent and peek(state.stations, _key(window, CLIENT, packet.detail)) != UNSEEN:
            place, _ = recall(state.stations, _key(window, CLIENT, packet.detail), packet.clock)
            window.silent -= state.tallies[place]
            state.tallies[place] = 0
    if is_last or state.counts.next_due <= now:
        _advance(state, now, is_last, rows)


@inline
def _key(window: Record, role: int, mac: int) -> int:
    return mix(mix(window.number, 0), role << 48 | mac)


@inline
def _ask(state: _State, window: Record, packet: Record) -> None:
    counts, client, tick = state.counts, packet.detail, widen(packet.tick)
    if not window.clients:
        counts.windows += 1
        window.number, window.vlan, window.input = counts.windows, packet.vlan, packet.input
        window.start, window.first_ns, window.first_tick = packet.time, packet.clock, tick
    place, previous = recall(state.stations, _key(window, CLIENT, client), packet.clock)
    if previous != UNSEEN:
        return
    window.clients, window.end, window.last_ns = window.clients + 1, packet.time, packet.clock
    settled = max(window.first_tick + WINDOW_TICKS, tick + SETTLE_TICKS)
    window.tick = min(settled, window.first_tick + LONGEST_TICKS)
    counts.next_due = min(counts.next_due, window.tick)

    is_local = state.tallies[place] = packet.content != Content.DHCP_RELAYED
    window.silent += is_local
    if is_local and packet.source_mac not in (0, client):
        key = _key(window, FORGER, packet.source_mac)
        place, previous = recall(state.stations, key, packet.clock)
        forged = state.tallies[place] = 1 if previous == UNSEEN else state.tallies[place] + 1
        if forged > window.forged:
            window.forger, window.forged = packet.source_mac, forged


@step
def _advance(state: _State, tick: int, is_last: bool, rows: np.ndarray) -> None:
    state.counts.next_due = NEVER
    for vlan in range(VLANS):
        window = state.windows[vlan]
        if window.clients and (is_last or window.tick <= tick):
            _close(state.counts, window, min(window.tick, tick), rows)
        elif window.clients:
            state.counts.next_due = min(state.counts.next_due, window.tick)


@inline
def _close(counts: Record, window: Record, tick: int, rows: np.ndarray) -> None:
    if window.clients >= LEAST_CLIENTS:
        window.tick = tick
        copy(rows[counts.rows], window)
        counts.rows += 1
    window.clients = window.silent = window.forger = window.forged = 0
