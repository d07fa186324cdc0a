"""Who has each address, by ARP, and which claims are doubtful: taken, or pushed unasked."""

import numpy as np

from skyshrike.decode import arp
from skyshrike.decode.addresses import IPV4_MARK, MAC_GROUP_BIT
from skyshrike.decode.records import Kind
from skyshrike.kernels.jit import Record, inline, kernel
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.slots import MISSING
from skyshrike.times import NS_PER_S
from skyshrike.views.neighbours.books import Book, find, new_book, row_of

ANSWER_NS = 5 * NS_PER_S  # an answer later than this was not asked for
OWNERSHIP_NS = 600 * NS_PER_S  # an owner that is silent this long has left
MOST_STRANGERS = 8  # that claim one address in a row; a team of adapters has no more
STRANGERS_NS = 60 * NS_PER_S  # a longer pause ends the row

_REQUEST = record_type(seen="i8", asked_ns="i8")
_STATION = record_type(seen="i8", first_address="i8", has_others="?")
_OWNER = record_type(
    seen="i8",
    mac="i8",
    heard_ns="i8",
    contests="i8",
    strangers="i8",
    stranger_ns="i8",
    is_suspect="?",  # it pushed the address, so the next claimant may be the true owner
    is_challenged="?",
)
DOUBT = record_type(
    packet="i8",  # its place in the batch
    contests="i8",  # times that the first owner has spoken up again
    addresses="i8",  # that the station has claimed, up to two
    is_aimed="?",
    is_pushed="?",
    is_taken="?",
    is_unasked="?",
    is_listener_heard="?",
    is_masked="?",  # it comes from one of ever new stations, so from one that forges them
)


class Owners:
    def __init__(self, capacity: int) -> None:
        self._books = (
            new_book(capacity, _REQUEST),
            new_book(capacity, _STATION),
            new_book(capacity, _OWNER),
        )

    @property
    def evictions(self) -> int:
        return sum(book.evictions for book in self._books)

    def doubts(self, packets: np.ndarray, picks: np.ndarray) -> np.ndarray:
        doubts = np.empty(len(picks), DOUBT)
        return doubts[: _hear_all(*self._books, packets, picks, doubts) if len(picks) else 0]


@kernel
def _hear_all(
    requests: Book,
    stations: Book,
    owners: Book,
    packets: np.ndarray,
    picks: np.ndarray,
    doubts: np.ndarray,
) -> int:
    count = 0
    for pick in picks:
        packet, doubt = packets[pick], doubts[count]
        if packet.kind != Kind.ARP:
            continue
        if packet.source_port == arp.REQUEST and packet.source_low != packet.target_low:
            row_of(requests, packet.vlan, packet.target_low).asked_ns = packet.clock
        if packet.source_low == IPV4_MARK:  # a probe claims nothing
            continue
        station = row_of(stations, packet.vlan, packet.source_mac)
        station.first_address = station.first_address or packet.source_low
        station.has_others |= station.first_address != packet.source_low

        doubt.is_aimed, doubt.is_unasked = _is_aimed(packet), _is_unasked(requests, packet)
        # Announcements to everyone are ordinary; an unasked answer to one host is not.
        doubt.is_pushed = doubt.is_unasked and packet.source_port == arp.REPLY and doubt.is_aimed
        owner = row_of(owners, packet.vlan, packet.source_low)
        if _is_doubtful(owner, packet, doubt):
            doubt.is_masked = station.seen == 1 and _is_one_of_many(owner, packet, doubt)
            listener = find(owners, packet.vlan, packet.target_low)
            doubt.is_listener_heard = (
                listener != MISSING and owners.rows[listener].mac == packet.target_mac
            )
            doubt.packet, doubt.addresses = pick, 1 + station.has_others
            count += 1
    return count


@inline
def _is_doubtful(owner: Record, packet: Record, doubt: Record) -> bool:
    """Bring the address's owner up to date, and say in `doubt` how the claim stands to it."""
    if owner.seen == 1 or packet.clock - owner.heard_ns > OWNERSHIP_NS:
        _hand_over(owner, packet, doubt.is_pushed, 0)
    elif owner.mac == packet.source_mac:
        owner.heard_ns = packet.clock
        owner.contests += owner.is_challenged
        owner.is_challenged = False
        if owner.contests and not owner.is_suspect:  # it is being restored, or defending itself
            return False
    elif owner.is_suspect:
        _hand_over(owner, packet, False, 1)
        return False
    else:
        owner.is_challenged = True
    doubt.is_taken = owner.mac != packet.source_mac
    doubt.contests = owner.contests if doubt.is_taken else 0
    return doubt.is_pushed or doubt.is_taken


@inline
def _is_one_of_many(owner: Record, packet: Record, doubt: Record) -> bool:
    """Count a new station's claim. Containers that use an address in turn only announce it."""
    if not doubt.is_pushed and doubt.contests <= 1:
        return False
    is_in_row = packet.clock - owner.stranger_ns <= STRANGERS_NS
    owner.strangers, owner.stranger_ns = owner.strangers * is_in_row + 1, packet.clock
    return owner.strangers > MOST_STRANGERS


@inline
def _hand_over(owner: Record, packet: Record, is_suspect: bool, contests: int) -> None:
    owner.mac, owner.heard_ns = packet.source_mac, packet.clock
    owner.is_suspect, owner.is_challenged, owner.contests = is_suspect, False, contests


@inline
def _is_unasked(requests: Book, packet: Record) -> bool:
    """An answer with no request, or a request sent to one host, whose cache it also sets."""
    if packet.source_port == arp.REQUEST:
        return packet.target_mac != 0 and not packet.target_mac & MAC_GROUP_BIT
    slot = find(requests, packet.vlan, packet.source_low)
    return slot == MISSING or packet.clock - requests.rows[slot].asked_ns > ANSWER_NS


@inline
def _is_aimed(packet: Record) -> bool:
    """An answer that is broadcast to a broadcast address, such as x.x.x.255, names no host."""
    target = packet.target_low
    is_for_network = packet.target_mac & MAC_GROUP_BIT != 0 and target & 0xFF == 0xFF
    return not (is_for_network or target == packet.source_low or target == IPV4_MARK)
