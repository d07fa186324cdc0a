"""The site file: a sensor's name, one's own drones, and incidents to leave out."""

import platform
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from pathlib import Path
from typing import Any, NamedTuple

from skyshrike.errors import InputError, check_known, within
from skyshrike.incident import KINDS
from skyshrike.settings import Table, read_table, read_toml
from skyshrike.words import is_mac

Party = str | IPv4Network | IPv6Network  # a MAC address as text, or a network

_MAC = re.compile(r"[0-9a-f]{2}([:-][0-9a-f]{2}){5}|[0-9a-f]{4}(\.[0-9a-f]{4}){2}|[0-9a-f]{12}")


class _DroneTable(Table):
    address: str
    name: str = ""


class _IgnoreTable(Table):
    kind: str | None = None
    source: str | None = None
    target: str | None = None


class _SiteTable(Table):
    sensor: str = ""
    drones: tuple[Any, ...] = ()
    ignore: tuple[Any, ...] = ()


class OwnDrone(NamedTuple):
    address: Party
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
    signing_keys: tuple[bytes, ...] = field(default=(), repr=False)  # MAVLink's, of 32 bytes each

    def own_drone(self, *addresses: str | None) -> OwnDrone | None:
        return next((drone for drone in self.drones if _covers(drone.address, *addresses)), None)

    def ignores(self, kind: str, sources: Sequence[str | None], target: str | None) -> bool:
        return any(
            exemption.kind in (None, kind)
            and _covers(exemption.source, *sources)
            and _covers(exemption.target, target)
            for exemption in self.exemptions
        )


def read_site(path: Path) -> Site:
    document = read_toml(path)
    with within(path):
        site = read_table(document, _SiteTable)
        return Site(
            site.sensor.strip() or platform.node(),
            tuple(_read_drone(*entry) for entry in enumerate(site.drones, start=1)),
            tuple(_read_exemption(*entry) for entry in enumerate(site.ignore, start=1)),
        )


def _read_drone(number: int, table: object) -> OwnDrone:
    with within(f"drone {number}"):
        drone = read_table(table, _DroneTable)
        return OwnDrone(_read_party(drone.address), drone.name.strip())


def _read_exemption(number: int, table: object) -> Exemption:
    with within(f"ignore {number}"):
        entry = read_table(table, _IgnoreTable)
        if entry == _IgnoreTable():
            raise InputError("it would hide every incident; give a kind, a source or a target")
        kind = entry.kind and re.sub("[ _]", "-", entry.kind.strip().lower())
        if kind is not None:
            check_known("kind", kind, KINDS)
        source, target = (
            None if party is None else _read_party(party) for party in (entry.source, entry.target)
        )
        return Exemption(kind, source, target)


def _read_party(text: str) -> Party:
    """
    >>> _read_party("60-60-1F-00-00-01"), str(_read_party("10.0.0.7"))
    ('60:60:1f:00:00:01', '10.0.0.7/32')
    """
    plain = text.strip().lower()
    if _MAC.fullmatch(plain):
        return bytes.fromhex(re.sub("[:.-]", "", plain)).hex(":")
    try:
        return ip_network(plain, strict=False)
    except ValueError:
        raise InputError(
            f"{text!r} is no IP address, network or MAC address; "
            "write it like 10.0.0.7, 10.0.0.0/24 or 60:60:1f:00:00:01"
        ) from None


def _covers(party: Party | None, *addresses: str | None) -> bool:
    if party is None or isinstance(party, str):
        return party is None or party in addresses
    return any(ip_address(one) in party for one in addresses if one and not is_mac(one))
