"""The stations that are known to be drones or their controllers."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from skyshrike.fusion.event import Event
from skyshrike.kernels.bounded import Memory
from skyshrike.site import Site
from skyshrike.times import NS_PER_S
from skyshrike.words import is_mac

MOST_STATIONS = 10_000
ADDRESS_LIFE_NS = 600 * NS_PER_S  # another device may soon have a drone's IP address


class Victim(NamedTuple):
    drone: str  # its name in the site file, its serial or its address
    is_controller: bool
    is_ours: bool


class Fleet:
    def __init__(self, site: Site, evictions: Counter[str]) -> None:
        self._site, self._evictions = site, evictions
        self._stations: Memory[str, tuple[Event, bool]] = Memory(MOST_STATIONS)

    def note(self, drone: Event) -> None:
        for address in drone.listed("targets"):
            self._stations.store(address, (drone, True))
        for address in _addresses(drone):
            self._stations.store(address, (drone, False))
        if self._stations.evictions:
            self._evictions["parties"] = self._stations.evictions

    def victim_of(self, attack: Event) -> Victim | None:
        """A drone among its victims, or else a controller."""
        return min(self._victims(attack), key=lambda one: one.is_controller, default=None)

    def _victims(self, attack: Event) -> Iterator[Victim]:
        for address in attack.listed("targets") + attack.listed("victims"):
            drone, is_controller = self._stations.get(address, (None, False))
            if drone and (is_mac(address) or are_near(drone, attack)):
                serials, addresses = drone.listed("serials"), _addresses(drone)
                own = self._site.own_drone(addresses, serials)
                names = own and own.name, *serials, *addresses
                yield Victim(next(filter(None, names)), is_controller, own is not None)
            elif own := self._site.own_drone([address]):
                yield Victim(own.name or address, is_controller=False, is_ours=True)


def _addresses(drone: Event) -> list[str]:
    sources = [finding.account.source for finding in drone.findings]
    return [*filter(None, sources), *drone.listed("macs")]


def are_near(one: Event, other: Event) -> bool:
    return max(one.start_ns - other.end_ns, other.start_ns - one.end_ns) <= ADDRESS_LIFE_NS
