"""Counting contacts into windows. A window is two buckets, and slides by one."""

from typing import NamedTuple

import numpy as np

from skyshrike.decode.addresses import network
from skyshrike.kernels.hashing import mix
from skyshrike.kernels.jit import Record, inline, widen
from skyshrike.kernels.memory import clear, copy, prefetch, record_type
from skyshrike.kernels.recent import UNSEEN, first_way, recall
from skyshrike.kernels.slots import MISSING, Slots, is_full, schedule
from skyshrike.kernels.tracker import FINISHED, tracker
from skyshrike.views.ends import set_ends
from skyshrike.views.flows.contacts import ANSWERED, OPENED, PROBE

SCOPE = record_type(
    by_source="?",
    by_target="?",
    by_port="?",
    focus="u1",
    bucket_ticks="i8",
    least_packets="i8",
    salt="i8",
)

# A count of distinct values. The first value is kept here: most rows never see a second.
DISTINCT = record_type(first="i8", first_stamp="u4", bucket="u4", window="u4", total="u4")

# The addresses and ports are the key's. Where the key leaves one out, they are the leader's:
# the party behind most of the events, by Boyer and Moore's majority vote.
HOST = record_type(
    seen="i8",
    source_high="i8",
    source_low="i8",
    target_high="i8",
    target_low="i8",
    identity="i8",
    votes="i8",
    votes_cast="i8",
    bucket_tick="u4",
    input="u4",
    port="u2",
    source_port="u2",
    protocol="u1",
    total_events="i8",
    total_refusals="i8",
    total_passwords="u4",
    password="u2",
    last_peer="i8",
    peers=DISTINCT,
    ports=DISTINCT,
    networks=DISTINCT,
)

# Events are the contacts that have a trait of the scope's focus.
BUCKET = record_type(
    packets_out="i8",
    packets_back="i8",
    bytes_out="i8",
    bytes_back="i8",
    flows="u4",
    answered="u4",
    probes="u4",
    refusals="u4",
    acceptances="u4",
    passwords="u4",  # that differed from the one before
    events="u4",
    steps="u4",  # events whose peer has the address after the last one's, or nearly
    attempts="i8",
    event_packets="i8",
    event_bytes="i8",
    event_seconds="f8",
    start="i8",
    end="i8",
)

LONGEST_STEP = 4

WINDOW = record_type(host=HOST, newer=BUCKET, older=BUCKET, tick="i8")
CALLER = record_type(mark="u2")


class HostTable(NamedTuple):
    slots: Slots
    heads: np.ndarray
    halves: np.ndarray  # the newer bucket and the older
    keys: np.ndarray
    values: np.ndarray  # the bucket in which each row last saw each of its distinct values
    callers: np.ndarray  # a mark of each key that a full table turned away
    scope: Record


class HostOutput(NamedTuple):
    windows: np.ndarray
    written: Record


@inline
def _hash(start: int, scope: Record, contact: Record) -> int:
    if scope.by_source:
        start = mix(mix(start, contact.source_high), contact.source_low)
    if scope.by_target:
        start = mix(mix(start, contact.target_high), contact.target_low)
    if scope.by_port:
        start = mix(start, contact.port << 8 | contact.protocol)
    return start


@inline
def _key_of(table: HostTable, contact: Record) -> int:
    return _hash(table.slots.state.secret, table.scope, contact) & ~1


@inline
def _mark_of(table: HostTable, contact: Record) -> tuple[int, int]:
    """The caller's place, and the mark that it leaves there."""
    key = _hash(table.scope.salt, table.scope, contact)
    return key >> 16 & len(table.callers) - 1, key & 0xFFFF | 1


@inline
def _has_called_before(table: HostTable, contact: Record) -> bool:
    # The same on every run, but a sender cannot know it, and so cannot aim at another's mark.
    table.scope.salt = table.scope.salt or mix(contact.start, contact.source_low)
    place, mark = _mark_of(table, contact)
    caller = table.callers[place]
    is_known, caller.mark = caller.mark == mark, mark
    return is_known


@inline
def _begins(table: HostTable, slot: int, contact: Record) -> bool:
    """Forged addresses call once. If each got a row, they would push out a slow scan's."""
    if slot != MISSING or not contact.traits & table.scope.focus:
        return False
    is_slight = max(contact.packets_out, 1) < table.scope.least_packets
    if is_full(table.slots) and is_slight and not _has_called_before(table, contact):
        table.slots.state.evictions += 1
        return False
    return True


@inline
def _start(table: HostTable, slot: int, contact: Record, _: int) -> None:
    host = table.heads[slot]
    host.identity = _hash(contact.tick, table.scope, contact)
    host.bucket_tick, host.input = contact.tick, contact.input
    schedule(table.slots, slot, contact.tick + table.scope.bucket_ticks)


@inline
def _peer(scope: Record, contact: Record) -> tuple[int, int]:
    if scope.by_target:
        return contact.source_high, contact.source_low
    return contact.target_high, contact.target_low


@inline
def _distinct_values(scope: Record, contact: Record) -> tuple[int, int, int]:
    """The contact's peer, port and network."""
    high, low = _peer(scope, contact)
    port = widen(contact.port << 8 | contact.protocol)
    if scope.by_source and scope.by_target and scope.by_port:  # then count the connections
        port = widen(contact.source_port)
    return mix(high, low), port, network(high, low)


@inline
def _foresee(table: HostTable, slot: int, contact: Record) -> None:
    """In a scan or a flood, each event brings a value that is new, and so not in the cache."""
    if not contact.traits & table.scope.focus:
        return
    if slot != MISSING:
        for value in _distinct_values(table.scope, contact):
            prefetch(table.values[first_way(table.values, mix(table.heads[slot].identity, value))])
    elif is_full(table.slots):
        prefetch(table.callers[_mark_of(table, contact)[0]])


@inline
def _see(values: np.ndarray, host: Record, distinct: Record, value: int, bucket_ticks: int) -> None:
    stamp = widen(host.bucket_tick)
    if distinct.total == 0 or value == distinct.first:
        previous = widen(distinct.first_stamp) if distinct.total else UNSEEN
        distinct.first, distinct.first_stamp = value, stamp
    else:
        previous = recall(values, mix(host.identity, value), stamp)[1]
    distinct.bucket += previous < stamp
    distinct.window += previous < stamp - bucket_ticks
    distinct.total += previous == UNSEEN


@inline
def _vote(host: Record, contact: Record, weight: int) -> None:
    host.votes_cast += weight
    agrees = (host.source_low, host.target_low) == (contact.source_low, contact.target_low)
    host.votes += weight if agrees else -weight
    if host.votes < 0 or host.votes_cast == weight:
        host.votes = abs(host.votes)
        set_ends(host, contact, False)
        host.port, host.source_port = contact.port, contact.source_port
        host.protocol = contact.protocol


@inline
def _count(table: HostTable, slot: int, contact: Record, _: int) -> None:
    host, bucket, scope = table.heads[slot], table.halves[2 * slot], table.scope
    bucket.packets_out += contact.packets_out
    bucket.packets_back += contact.packets_back
    bucket.bytes_out += contact.bytes_out
    bucket.bytes_back += contact.bytes_back
    bucket.flows += contact.traits & OPENED != 0
    bucket.answered += contact.traits & ANSWERED != 0
    bucket.probes += contact.traits & PROBE != 0
    bucket.refusals += contact.refusals
    bucket.acceptances += contact.acceptances
    if not contact.traits & scope.focus:
        return

    bucket.start = min(bucket.start, contact.start) if bucket.events else contact.start
    bucket.end = max(bucket.end, contact.end)
    bucket.events += 1
    bucket.attempts += contact.attempts
    bucket.event_packets += contact.packets_out
    bucket.event_bytes += contact.bytes_out
    bucket.event_seconds += contact.duration_s
    host.total_events += 1
    host.total_refusals += contact.refusals
    if contact.passwords:
        passwords = widen(contact.passwords) - (contact.password == host.password)
        bucket.passwords += passwords
        host.total_passwords += passwords
        host.password = contact.password
    _vote(host, contact, max(widen(contact.packets_out), 1))

    low = _peer(scope, contact)[1]
    bucket.steps += 0 < low - host.last_peer <= LONGEST_STEP
    host.last_peer = low
    peer, port, peer_network = _distinct_values(scope, contact)
    _see(table.values, host, host.peers, peer, scope.bucket_ticks)
    _see(table.values, host, host.ports, port, scope.bucket_ticks)
    if not scope.by_target:
        _see(table.values, host, host.networks, peer_network, scope.bucket_ticks)


@inline
def _end(table: HostTable, slot: int, tick: int, output: HostOutput) -> None:
    newer, older = table.halves[2 * slot], table.halves[2 * slot + 1]
    weight = max(newer.event_packets + older.event_packets, newer.events + older.events)
    if newer.events and weight >= table.scope.least_packets:
        window = output.windows[output.written.rows]
        output.written.rows += 1
        copy(window.host, table.heads[slot])
        copy(window.newer, newer)
        copy(window.older, older)
        window.tick = tick


@inline
def _review(table: HostTable, slot: int, tick: int, output: HostOutput) -> int:
    host, newer, older = table.heads[slot], table.halves[2 * slot], table.halves[2 * slot + 1]
    if not newer.events:
        return FINISHED
    _end(table, slot, tick, output)
    copy(older, newer)
    clear(newer)
    for distinct in (host.peers, host.ports, host.networks):
        distinct.window, distinct.bucket = distinct.bucket, 0
    host.bucket_tick = tick
    host.votes = host.votes_cast = 0
    return tick + table.scope.bucket_ticks


track_hosts = tracker(_key_of, _begins, _start, _count, _review, _end, _foresee)
