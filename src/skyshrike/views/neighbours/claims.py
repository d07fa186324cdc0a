"""Each station's doubtful ARP claims: to an address that another has, or that nobody asked for."""

from dataclasses import dataclass, field
from typing import Any

from skyshrike.capture.frames import NS_PER_S
from skyshrike.decode import arp
from skyshrike.decode.addresses import IPV4_MARK, MAC_GROUP_BIT
from skyshrike.decode.records import Kind
from skyshrike.kernels.bounded import Memory
from skyshrike.views.neighbours.messages import Message, ipv4_text, mac_text
from skyshrike.views.schema import Column

ANSWER_NS = 5 * NS_PER_S  # an answer later than this was not asked for
ROUND_NS = NS_PER_S // 2  # closer claims are one round: a relayed copy, or a burst
OWNERSHIP_NS = 600 * NS_PER_S  # an owner that is silent this long has left
EPISODE_NS = 120 * NS_PER_S
MOST_PAIRS = 512  # for one station
LISTED = 4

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


@dataclass(slots=True)
class _Owner:
    mac: int
    heard_ns: int
    is_suspect: bool = False  # it pushed the address, so the next claimant may be the true owner
    is_challenged: bool = False
    contests: int = 0


@dataclass(slots=True)
class _Pair:
    """Claims to one address, made to one host."""

    first_ns: int
    last_ns: int = 0
    pushes: int = 0
    urgings: int = 0


@dataclass(slots=True)
class _Episode:
    first: Message
    last_ns: int = 0
    pairs: dict[tuple[int, int], _Pair] = field(default_factory=dict)
    claimed: list[str] = field(default_factory=list)
    rounds: int = 0
    takeovers: int = 0


class Claims:
    """Gives a row for each round of doubtful claims, with the counts of its episode so far."""

    def __init__(self, capacity: int) -> None:
        self._owners: Memory[tuple[int, int], _Owner] = Memory(capacity)
        self._asked: Memory[tuple[int, int], int] = Memory(capacity)
        self._addresses: Memory[tuple[int, int], set[int]] = Memory(capacity)
        self._episodes: Memory[tuple[int, int], _Episode] = Memory(capacity // 16)

    @property
    def evictions(self) -> int:
        return self._owners.evictions + self._episodes.evictions

    def track(self, messages: list[Message]) -> list[dict[str, Any]]:
        rows = (self._hear(message) for message in messages if message.kind == Kind.ARP)
        return [row for row in rows if row]

    def _hear(self, message: Message) -> dict[str, Any] | None:
        vlan, address, now = message.vlan, message.source_low, message.clock
        if message.source_port == arp.REQUEST and address != message.target_low:
            self._asked.store((vlan, message.target_low), now)
        if address == IPV4_MARK:  # a probe claims nothing
            return None
        station = vlan, message.source_mac
        addresses = self._addresses.store(station, self._addresses.get(station, set()))
        if len(addresses) < 2:
            addresses.add(address)

        is_unasked = self._is_unasked(message)
        # Announcements to everyone are ordinary; an unasked answer to one host is not.
        is_pushed = is_unasked and message.source_port == arp.REPLY and _is_aimed(message)
        owner = self._owners.get((vlan, address))
        if owner is None or now - owner.heard_ns > OWNERSHIP_NS:
            owner = self._owners.store((vlan, address), _Owner(message.source_mac, now, is_pushed))
        elif owner.mac == message.source_mac:
            owner.heard_ns = now
            owner.contests += owner.is_challenged
            owner.is_challenged = False
            self._owners.store((vlan, address), owner)
            if owner.contests and not owner.is_suspect:  # it is being restored, or defending itself
                return None
        elif owner.is_suspect:
            self._owners.store((vlan, address), _Owner(message.source_mac, now, contests=1))
            return None
        else:
            owner.is_challenged = True
        is_taken = owner.mac != message.source_mac
        if not (is_pushed or is_taken):
            return None
        return self._round(message, owner, is_pushed, is_urged=is_taken and is_unasked)

    def _is_unasked(self, message: Message) -> bool:
        """An answer with no request, or a request sent to one host, whose cache it also sets."""
        if message.source_port == arp.REQUEST:
            return bool(message.target_mac) and not message.target_mac & MAC_GROUP_BIT
        asked_ns = self._asked.get((message.vlan, message.source_low))
        return asked_ns is None or message.clock - asked_ns > ANSWER_NS

    def _round(
        self, message: Message, owner: _Owner, is_pushed: bool, is_urged: bool
    ) -> dict[str, Any] | None:
        station, now = (message.vlan, message.source_mac), message.clock
        episode = self._episodes.get(station)
        if episode is None or now - episode.last_ns > EPISODE_NS:
            episode = _Episode(message)
        episode.last_ns = now
        self._episodes.store(station, episode)

        address, victim = message.source_low, message.target_low
        pair = episode.pairs.get((address, victim), _Pair(now))
        if len(episode.pairs) < MOST_PAIRS:
            episode.pairs[address, victim] = pair
        if now - pair.last_ns < ROUND_NS and (pair.pushes or not is_pushed):
            return None
        pair.last_ns = now
        pair.pushes += is_pushed
        pair.urgings += is_urged
        episode.rounds += 1
        episode.takeovers += owner.mac != message.source_mac
        if len(episode.claimed) < LISTED and ipv4_text(address) not in episode.claimed:
            episode.claimed.append(ipv4_text(address))

        opposite = episode.pairs.get((victim, address))
        listener = self._owners.get((message.vlan, victim))
        is_listener_heard = listener is not None and listener.mac == message.target_mac
        return {
            "start": episode.first.time,
            "end": message.time,
            "tick": message.tick,
            "input": episode.first.input,
            "station": mac_text(message.source_mac),
            "victim": ipv4_text(episode.first.target_low) if _is_aimed(episode.first) else None,
            "claimed": list(episode.claimed),
            "rounds": episode.rounds,
            "pushes": pair.pushes,
            "urgings": pair.urgings,
            "push_gap_s": (now - pair.first_ns)
            / NS_PER_S
            / (max(pair.pushes, pair.urgings, 2) - 1),
            "takeovers": episode.takeovers,
            "contests": owner.contests if owner.mac != message.source_mac else 0,
            "crossed": int(is_pushed and opposite is not None and opposite.pushes > 0),
            "addresses": len(self._addresses[station]),
            "overheard": int(is_pushed and is_listener_heard and not message.radio),
        }


def _is_aimed(message: Message) -> bool:
    """An answer that is broadcast to a broadcast address, such as x.x.x.255, names no host."""
    is_for_network = message.target_mac & MAC_GROUP_BIT and message.target_low & 0xFF == 0xFF
    return not (is_for_network or message.target_low in (message.source_low, IPV4_MARK))
