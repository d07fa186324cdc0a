"""What a user has said of their site: its drones, networks and bounds, and what to leave out."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skyshrike.site.geofence import Geofence
from skyshrike.site.parties import Party, covers


class OwnDrone(NamedTuple):
    """It is known by either."""

    address: Party | None
    serial: str | None
    name: str


class Network(NamedTuple):
    ssid: str
    bssids: frozenset[str]  # its access points; empty where any is allowed


class Exemption(NamedTuple):
    """What it leaves out matches anything."""

    kind: str | None
    source: Party | None
    target: Party | None


@dataclass(frozen=True)
class Site:
    sensor: str = field(default_factory=platform.node)
    drones: tuple[OwnDrone, ...] = ()
    exemptions: tuple[Exemption, ...] = ()
    networks: tuple[Network, ...] = ()
    geofence: Geofence | None = None
    signing_keys: tuple[bytes, ...] = field(default=(), repr=False)  # MAVLink's, of 32 bytes each

    def own_drone(
        self, addresses: Sequence[str | None], serials: Sequence[str] = ()
    ) -> OwnDrone | None:
        announced = {one.upper() for one in serials}
        for drone in self.drones:
            by_address = drone.address is not None and covers(drone.address, *addresses)
            if by_address or drone.serial in announced:
                return drone
        return None

    def is_foreign(self, ssid: str | None, bssid: str | None) -> bool:
        """Whether networks are listed and this is not among them. An unnamed one may be."""
        if any(one.ssid == ssid or bssid in one.bssids for one in self.networks):
            return False
        is_ruled_out = ssid or (bssid and all(one.bssids for one in self.networks))
        return bool(self.networks and is_ruled_out)

    def ignores(self, kind: str, sources: Sequence[str | None], target: str | None) -> bool:
        return any(
            exemption.kind in (None, kind)
            and (exemption.source is None or covers(exemption.source, *sources))
            and (exemption.target is None or covers(exemption.target, target))
            for exemption in self.exemptions
        )
