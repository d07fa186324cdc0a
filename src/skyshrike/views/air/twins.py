"""Access points that share an address or a name with another."""

import numpy as np
import polars as pl

from skyshrike.kernels.jit import Record, inline, step
from skyshrike.kernels.memory import copy
from skyshrike.site import Site
from skyshrike.times import NS_PER_S
from skyshrike.views.air.columns import (
    as_they_are,
    beacon_fields,
    between,
    spell_columns,
    wall_time,
)
from skyshrike.views.air.state import Air, Mark, is_as_loud
from skyshrike.views.ledger import report, spell_of
from skyshrike.views.radio.records import Security
from skyshrike.views.schema import Column, fields, select

SAME_CLOCK_NS = 2 * NS_PER_S  # some adapters hand frames over most of a second late
NS_PER_US = 1000
LEAST_ALTERNATIONS = 2  # for a row, as are
LEAST_BEACONS = 3
GONE_NS = 20 * NS_PER_S
LATE_NS = 10 * NS_PER_S  # a sweep of all channels takes less
LAST_2_GHZ_CHANNEL = 14
AD_HOC = 0x02  # a capability


@step
def note_twins(air: Air, network: Record, frame: Record, reports_all: bool) -> None:
    """Count the beacon. A row is due if it has a twin, or the site file may rule it out."""
    has_switched = _follow_clocks(network, frame)
    network.beacons += 1
    has_namesake = frame.ssid_key != 0 and _find_namesake(air, network, frame)
    if (
        reports_all
        or (has_switched and network.alternations >= LEAST_ALTERNATIONS)
        or (has_namesake and network.beacons >= LEAST_BEACONS and not network.is_crowded)
    ):
        report(air.networks, network)


@inline
def _is_present(earlier: Record, frame: Record) -> bool:
    """An empty record is not, however young the capture."""
    return earlier.clock != 0 and frame.clock - earlier.clock <= GONE_NS


@inline
def _lead_ns(frame: Record, earlier: Record) -> float:
    """How far the one's clock is ahead of the other's. Timestamps may hold any 64 bits."""
    gained_us = float(frame.timestamp) - float(earlier.timestamp)
    return gained_us * NS_PER_US - (frame.clock - earlier.clock)


@step
def _is_same_radio(frame: Record, earlier: Record) -> bool:
    if frame.identifies != earlier.identifies and is_as_loud(frame, earlier):
        return True  # a Remote ID module writes beacons of its own between its radio's
    # Two sensors' clocks may differ, and a stopped clock has no drift to go by.
    keeps_time = (
        abs(_lead_ns(frame, earlier)) <= SAME_CLOCK_NS
        or frame.input != earlier.input
        or frame.timestamp == earlier.timestamp
    )
    return (
        keeps_time
        and (frame.channel == earlier.channel or not (frame.channel and earlier.channel))
        and (frame.security == Security.OPEN) == (earlier.security == Security.OPEN)
    )


@inline
def _follow_clocks(network: Record, frame: Record) -> bool:
    """Whether the beacon returns to the radio before last. A reboot or a move never returns."""
    has_switched = False
    if network.beacons and not _is_same_radio(frame, network.beacon):
        clone = network.clone
        has_switched = _is_present(clone, frame) and _is_same_radio(frame, clone)
        if has_switched:
            network.alternations += 1
        else:
            network.alternations, network.clone_since = 0, frame.clock
        copy(clone, network.beacon)
    copy(network.beacon, frame)
    return has_switched


@inline
def _find_namesake(air: Air, network: Record, frame: Record) -> bool:
    """A name is held by whoever had it first or, of those heard together, has run longest."""
    name = spell_of(air.names, frame.ssid_key, frame)
    holder = name.beacon
    if network.beacons == 1:
        is_sudden = network.marks >> Mark.SUDDEN.value & 1 != 0
        network.is_late = holder.clock != 0 and (is_sudden or frame.clock - name.first >= LATE_NS)
    is_senior = _lead_ns(frame, holder) > SAME_CLOCK_NS and not network.is_late
    if holder.transmitter == frame.transmitter or not _is_present(holder, frame) or is_senior:
        copy(holder, frame)
        network.namesake.clock = 0
        return False
    # Ad hoc stations all beacon under one name, and so do Remote ID modules of one make.
    if frame.capabilities & AD_HOC or (frame.identifies and holder.identifies):
        return False
    copy(network.namesake, holder)
    return True


def _flag(condition: pl.Expr) -> pl.Expr:
    return condition.fill_null(False).cast(int)


def _changes_band(other: str) -> pl.Expr:
    high, other_high = (pl.col(name) > LAST_2_GHZ_CHANNEL for name in ("channel", other))
    return _flag(high != other_high)


CLONE_MEASURES = (
    Column("alternations", "", "Times that its beacons went back to the other of two radios"),
    Column(
        "clock_gap_s",
        "s",
        "How far apart the two radios' clocks are",
        (pl.col("uptime_s") - pl.col("clone_uptime_s") - between("clone_clock", "clock")).abs(),
    ),
    Column("two_bands", "", "1 if they are in different bands", _changes_band("clone_channel")),
)

_IS_BESIDE = (
    (pl.col("namesake_clock") > pl.col("first"))
    & (pl.col("beacons") >= LEAST_BEACONS)
    & ~pl.col("is_crowded")
)
NAMESAKE_MEASURES = (
    Column("beside", "", "1 if an earlier holder of its name still beacons", _flag(_IS_BESIDE)),
    Column(
        "downgrade",
        "",
        "1 if it is open, and that one needs a key",
        _flag(
            (pl.col("security") == Security.OPEN)
            & (pl.col("namesake_security") > Security.OPEN)
            & (pl.col("namesake_security") != Security.OWE)
        ),
    ),
    Column("late", "", "1 if it appeared while we were listening", _flag(pl.col("is_late"))),
    Column("uptime_s", "s", "The time on its clock"),
    Column(
        "younger_s",
        "s",
        "How far that is behind the other's",
        pl.col("namesake_uptime_s") - pl.col("uptime_s"),
    ),
    Column("signal_dbm", "dBm", "Its strength; 0 if unknown", pl.col("signal").fill_null(0)),
    Column(
        "own_name",
        "",
        "1 if the name ends in a unit's number, as a drone's does",
        _flag(pl.col("ssid").str.contains(r"(?i)([-_ ][0-9a-f]{4,}|\d[0-9a-z]{3,}|\d{3})$")),
    ),
    Column(
        "sibling",
        "",
        "1 if it may be the other's second radio: in another band, with much the same address",
        _changes_band("namesake_channel")
        * _flag(pl.col("address").str.slice(3, 8) == pl.col("namesake_address").str.slice(3, 8)),
    ),
)
UNLISTED = Column(
    "unlisted", "", "1 if the site file lists its name, but only with other addresses"
)
_PARTIES = (
    *("address", "ssid", "channel", "signal", "beacons", "security"),
    *("clone_channel", "clone_security"),
    "namesake_address",
)
_COLUMNS = (
    *spell_columns(),
    *CLONE_MEASURES,
    *NAMESAKE_MEASURES,
    *as_they_are(*_PARTIES),
    Column("clone_start", "UTC", "When the second radio was first heard", wall_time("clone_since")),
    Column("clone_end", "UTC", "When both were last heard", wall_time("clone_clock")),
)


def twins_frame(spells: np.ndarray, site: Site) -> pl.DataFrame:
    raw = fields(spells) | beacon_fields(spells["beacon"])
    for other in ("clone", "namesake"):
        raw |= beacon_fields(spells[other], f"{other}_")
    # A frame whose two addresses differ may be damaged, so it must be heard again.
    raw["is_sound"] = spells["beacon"]["transmitter"] == spells["beacon"]["bssid"]
    is_sure = pl.col("is_sound") | (pl.col("beacons") >= LEAST_BEACONS)
    unlisted = UNLISTED._replace(formula=_flag(is_sure & _is_ruled_out(site)))
    return select(raw, (*_COLUMNS, unlisted))


def allowed_addresses(site: Site) -> dict[str, list[str]]:
    """By name, for the networks that list their access points."""
    allowed: dict[str, list[str]] = {}
    for network in site.networks:
        if network.bssids:
            allowed.setdefault(network.ssid, []).extend(sorted(network.bssids))
    return allowed


def _is_ruled_out(site: Site) -> pl.Expr:
    strangers = (
        (pl.col("ssid") == ssid) & ~pl.col("address").is_in(addresses)
        for ssid, addresses in allowed_addresses(site).items()
    )
    return pl.any_horizontal(pl.lit(False), *strangers)
