"""Reading the site file. A mistake's message says where it is and what is wrong."""

import platform
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from skyshrike.errors import InputError, check_known, within
from skyshrike.incident import KINDS
from skyshrike.settings import Table, read_table, read_toml
from skyshrike.site import Exemption, Network, OwnDrone, Site
from skyshrike.site.geofence import Geofence
from skyshrike.site.parties import read_mac, read_party

KEY_BYTES = 32
MOST_KEYS = 64
MOST_KEY_FILE_BYTES = 8192
MOST_ENTRIES = 10_000  # of each list; every finding is held against them all

T = TypeVar("T")


class _DroneTable(Table):
    address: str | None = None
    serial: str = ""
    name: str = ""


class _NetworkTable(Table):
    ssid: str
    bssids: tuple[str, ...] = ()


class _IgnoreTable(Table):
    kind: str | None = None
    source: str | None = None
    target: str | None = None


class _SiteTable(Table):
    sensor: str = ""
    mavlink_key_file: str | None = None
    geofence: dict[str, Any] | None = None
    drones: tuple[Any, ...] = ()
    networks: tuple[Any, ...] = ()
    ignore: tuple[Any, ...] = ()


def read_site(path: Path) -> Site:
    document = read_toml(path)
    with within(path):
        site = read_table(document, _SiteTable)
        key_file = site.mavlink_key_file
        return Site(
            sensor=site.sensor.strip() or platform.node(),
            drones=_read_each("drone", site.drones, _read_drone),
            exemptions=_read_each("ignore", site.ignore, _read_exemption),
            networks=_read_each("network", site.networks, _read_network),
            geofence=None if site.geofence is None else _read_geofence(site.geofence),
            signing_keys=() if key_file is None else _read_keys(path.parent / key_file),
        )


def _read_each(what: str, tables: tuple[Any, ...], read: Callable[[object], T]) -> tuple[T, ...]:
    if len(tables) > MOST_ENTRIES:
        raise InputError(f"{what} {MOST_ENTRIES + 1:,} is one too many; list fewer")
    entries = []
    for number, table in enumerate(tables, start=1):
        with within(f"{what} {number}"):
            entries.append(read(table))
    return tuple(entries)


def _read_drone(table: object) -> OwnDrone:
    drone = read_table(table, _DroneTable)
    address = None if drone.address is None else read_party(drone.address)
    serial = drone.serial.strip().upper() or None
    if not (address or serial):
        raise InputError("give its address or its serial")
    return OwnDrone(address, serial, drone.name.strip())


def _read_network(table: object) -> Network:
    network = read_table(table, _NetworkTable)
    if not 0 < len(network.ssid.encode()) <= 32:
        raise InputError("an ssid has 1 to 32 bytes; copy it from the access point")
    return Network(network.ssid, frozenset(map(read_mac, network.bssids)))


def _read_exemption(table: object) -> Exemption:
    entry = read_table(table, _IgnoreTable)
    if entry == _IgnoreTable():
        raise InputError("it would hide every incident; give a kind, a source or a target")
    kind = entry.kind and re.sub("[ _]", "-", entry.kind.strip().lower())
    if kind is not None:
        check_known("kind", kind, KINDS)
    source, target = (
        None if one is None else read_party(one) for one in (entry.source, entry.target)
    )
    return Exemption(kind, source, target)


def _read_geofence(table: object) -> Geofence:
    with within("geofence"):
        geofence = read_table(table, Geofence)
        geofence.check()
    return geofence


def _read_keys(path: Path) -> tuple[bytes, ...]:
    """No message quotes the file, nor its name, where someone may have pasted the key itself."""
    with within("mavlink_key_file"):
        try:
            with path.open("rb") as file:
                content = file.read(MOST_KEY_FILE_BYTES + 1)
        except (OSError, ValueError):
            raise InputError("cannot be read; name a file, from the site file's folder") from None
        if len(content) == KEY_BYTES:
            return (content,)
        words = content.decode("utf-8-sig", "replace").split()
        is_hex = all(re.fullmatch(r"(?i)(0x)?[0-9a-f]{64}", word) for word in words)
        if not (is_hex and 0 < len(words) <= MOST_KEYS and len(content) <= MOST_KEY_FILE_BYTES):
            raise InputError(
                f"it must hold one key of 32 bytes, or up to {MOST_KEYS} lines of 64 hex digits"
            )
        return tuple(bytes.fromhex(word[-2 * KEY_BYTES :]) for word in words)
