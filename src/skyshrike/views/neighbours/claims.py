"""Each station's doubtful ARP claims, counted in rounds.

Ever new stations that claim one address count as one, whose `station` is null.
"""

import numpy as np
import polars as pl

from skyshrike.decode.addresses import MAC_GROUP_BIT
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.kernels.memory import clear, record_type
from skyshrike.kernels.slots import MISSING
from skyshrike.stream.batches import NEIGHBOUR_HAND, Batch
from skyshrike.times import NS_PER_S
from skyshrike.views.neighbours.books import Book, find, new_book, row_of
from skyshrike.views.neighbours.owners import Owners
from skyshrike.views.schema import TIME, Column, fields
from skyshrike.views.shards import copied
from skyshrike.views.text import address_text, mac_text

ROUND_NS = NS_PER_S // 2  # closer claims are one round: a relayed copy, or a burst
EPISODE_NS = 120 * NS_PER_S
LISTED = 4
ALWAYS_TOLD = 4  # of a station's rounds in one second; further ones only if unlike those before
MANY = 16  # counts from here on are alike
MASKED = (1 << 48) - 1  # the broadcast address, which is no station's
IPV4_BITS = 0xFFFFFFFF

MEASURES = (
    Column("pushes", "", "Rounds of unasked answers to one host, for one address"),
    Column("urgings", "", "Rounds of unasked claims of any form to one address that another had"),
    Column("push_gap_s", "s", "Mean time between the pushes, or the urgings"),
    Column("takeovers", "", "Rounds of claims to an address that another station had first"),
    Column("contests", "", "Times that the first owner spoke up again between them"),
    Column("crossed", "", "1 if it told two hosts, unasked, that it is the other"),
    Column("addresses", "", "Addresses that it has claimed, up to two"),
    Column("overheard", "", "1 if it answered a host that we hear on a wire and that did not ask"),
)

_EPISODE = record_type(
    seen="i8",
    first_ns="i8",
    last_ns="i8",
    start="i8",
    input="i8",
    victim="i8",
    rounds="i8",
    takeovers="i8",
    claimed=("i8", LISTED),
    tick="i8",
    rounds_in_tick="i8",
    sorts_in_tick="i8",  # a bit for each
)
# Claims to one address, made to one host.
_PAIR = record_type(seen="i8", first_ns="i8", last_ns="i8", pushes="i8", urgings="i8")
_ROUND = record_type(
    **dict.fromkeys(("start", "end", "tick", "input", "station", "victim", "rounds"), "i8"),
    **{measure.name: "f8" if measure.unit else "i8" for measure in MEASURES},
    claimed=("u4", LISTED),  # IPv4 addresses, and then zeros
)


class Claims:
    """Gives a row for a round of doubtful claims, with the counts of its episode so far."""

    def __init__(self, capacity: int) -> None:
        self._owners = Owners(capacity)
        self._episodes, self._pairs = new_book(capacity, _EPISODE), new_book(capacity, _PAIR)

    @property
    def evictions(self) -> int:
        return self._owners.evictions + self._episodes.evictions + self._pairs.evictions

    def track(self, batch: Batch) -> np.ndarray:
        doubts = self._owners.doubts(batch.packets, batch.hands[NEIGHBOUR_HAND])
        rows, books = np.empty(len(doubts), _ROUND), (self._episodes, self._pairs)
        return copied(rows[: _count_all(*books, batch.packets, doubts, rows) if len(doubts) else 0])


def claims_frame(rows: np.ndarray) -> pl.DataFrame:
    victims = address_text(np.zeros(len(rows), np.int64), rows["victim"])
    return pl.DataFrame(fields(rows)).with_columns(
        pl.col("start", "end").cast(TIME),
        station=pl.when(pl.col("station") != MASKED).then(mac_text(rows["station"])),
        victim=pl.when(pl.col("victim") != 0).then(victims),
    )


@kernel
def _count_all(
    episodes: Book, pairs: Book, packets: np.ndarray, doubts: np.ndarray, rows: np.ndarray
) -> int:
    count = 0
    for at in range(len(doubts)):
        doubt, packet, row = doubts[at], packets[doubts[at].packet], rows[count]
        mac = (
            MAC_GROUP_BIT | packet.source_low & IPV4_BITS if doubt.is_masked else packet.source_mac
        )
        station, now = widen(packet.vlan) << 48 | mac, packet.clock
        episode = _episode_of(episodes, station, packet, doubt)
        pair = row_of(pairs, station, _both(packet.source_low, packet.target_low))
        if pair.seen == 1 or pair.first_ns < episode.first_ns:
            pair.first_ns, pair.last_ns, pair.pushes, pair.urgings = now, 0, 0, 0
        if now - pair.last_ns < ROUND_NS and (pair.pushes or not doubt.is_pushed):
            continue
        _count(episode, pair, packet, doubt)
        _describe(episode, pair, packet, doubt, row)
        slot = find(pairs, station, _both(packet.target_low, packet.source_low))
        if doubt.is_pushed and slot != MISSING:
            opposite = pairs.rows[slot]
            row.crossed = opposite.pushes > 0 and opposite.first_ns >= episode.first_ns
        count += _is_news(episode, row)
    return count


@inline
def _both(address: int, other: int) -> int:
    return address << 32 | other & IPV4_BITS


@inline
def _episode_of(episodes: Book, station: int, packet: Record, doubt: Record) -> Record:
    episode = row_of(episodes, station, 0)
    if episode.seen == 1 or packet.clock - episode.last_ns > EPISODE_NS:
        clear(episode)
        episode.seen, episode.first_ns = 1, packet.clock
        episode.start, episode.input = packet.time, packet.input
        episode.victim = packet.target_low if doubt.is_aimed else 0
    episode.last_ns = packet.clock
    return episode


@inline
def _count(episode: Record, pair: Record, packet: Record, doubt: Record) -> None:
    pair.last_ns = packet.clock
    pair.pushes += doubt.is_pushed
    pair.urgings += doubt.is_taken and doubt.is_unasked
    episode.rounds += 1
    episode.takeovers += doubt.is_taken
    for at in range(LISTED):
        if episode.claimed[at] in (0, packet.source_low):
            episode.claimed[at] = packet.source_low
            break


@inline
def _describe(episode: Record, pair: Record, packet: Record, doubt: Record, row: Record) -> None:
    row.start, row.end, row.tick, row.input = episode.start, packet.time, packet.tick, episode.input
    row.station, row.victim = MASKED if doubt.is_masked else packet.source_mac, episode.victim
    row.rounds, row.takeovers = episode.rounds, episode.takeovers
    row.pushes, row.urgings, row.crossed = pair.pushes, pair.urgings, 0
    gaps = max(pair.pushes, pair.urgings, 2) - 1
    row.push_gap_s = (packet.clock - pair.first_ns) / NS_PER_S / gaps
    row.contests, row.addresses = doubt.contests, doubt.addresses
    row.overheard = doubt.is_pushed and doubt.is_listener_heard and not packet.radio
    for at in range(LISTED):
        row.claimed[at] = episode.claimed[at] & IPV4_BITS


@inline
def _is_news(episode: Record, row: Record) -> bool:
    """A storm gives a few rows a second, yet harmless claims cannot hide a harmful one."""
    if episode.tick != row.tick:
        episode.tick, episode.rounds_in_tick, episode.sorts_in_tick = row.tick, 0, 0
    sort = row.crossed + 2 * row.overheard + 4 * row.addresses + 16 * (row.takeovers > 0)
    for measure in (row.pushes, row.urgings, row.contests, int(row.push_gap_s)):
        sort = MANY * sort + min(measure, MANY) // 2
    # By the second too, so that two sorts do not share a bit for long.
    bit = 1 << (mix(mix(sort, 1), row.tick) & 63)
    is_new = episode.sorts_in_tick & bit == 0
    episode.sorts_in_tick |= bit
    episode.rounds_in_tick += 1
    return is_new or episode.rounds_in_tick <= ALWAYS_TOLD
