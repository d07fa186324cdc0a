"""Transmitters whose MAC address is from a drone maker's block."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Account, Detector, Finding, Row
from skyshrike.detectors.drones.link import link_account
from skyshrike.detectors.drones.makers import LONG_PREFIX, SHORT_PREFIX, makers
from skyshrike.detectors.wording import sent_by
from skyshrike.incident import Severity
from skyshrike.views.schema import Column
from skyshrike.words import counted, is_mac

ENOUGH_FRAMES = 2  # in an event; damage in the air invents an address, but seldom the same twice
FORGERIES = "beacon-flood", "remote-id-spoof"  # whose invented senders come and go
NO_ADDRESS_YET = "0.0.0.0", "::"
_RANK = 1e9  # outweighs any count of frames


class MakerPrefix(Detector):
    """A station that transmits has an address that the IEEE assigned to a drone maker.

    Misses toys, whose radios carry a module maker's prefix, and any address that was changed.
    """

    name = "maker-prefix"
    kind = "drone"
    view = "links"
    reliability = 0.5
    needs = (Kind.IP, Kind.PROTECTED, Kind.STATION)
    inputs = (
        Column("frames", "", "Frames that the station sent on one link in one window"),
        Column("other_products", "", "1 if the prefix is also in products that do not fly"),
    )

    def findings(self, rows: pl.DataFrame) -> Iterator[Finding]:
        sources = _transmitters(rows, "source", "target", "packets_down")
        # Two of a maker's stations on one link are a drone and its controller.
        others = rows.filter((pl.col("packets_down") == 0) | _prefix("source").is_null())
        targets = _transmitters(others, "target", "source", "packets_up")
        stations = pl.concat([sources, targets])
        return super().findings(stations) if len(stations) else iter(())

    def describe(self, row: Row) -> Account:
        maker, mac = makers()[row["prefix"]], row["station_mac"]
        elsewhere = f"is also in {maker.also_in}" if maker.also_in else "can be forged"
        reason = (
            f"{counted(row['frames'], 'frame')} from {mac}, whose prefix is {maker.name}'s; "
            f"weak evidence, as the prefix {elsewhere}"
        )
        summary = f"Possible drone: a transmitter with {maker.name}'s address prefix"
        support = row["frames"] / ENOUGH_FRAMES
        if row["is_controller"]:
            link = link_account(row, Severity.LOW, summary, reason, size=0, support=support)
            return replace(link, reason=f"its controller sent {reason}")

        source = row["station"]
        if row["station_routed"] or source in NO_ADDRESS_YET:
            source = mac
        # A drone answers any passer-by's probe or port scan, so only data shows a controller.
        has_controller = row["answers"] > 0 and not (
            row["to_group"] or row["remote"] or row["station_routed"]
        )
        target = row["peer"] if has_controller and row["peer"] not in NO_ADDRESS_YET else None
        rank = 0 if is_mac(source) else 2 if ":" in source else 4
        return Account(
            subject=mac,
            source=source,
            target=target,
            severity=Severity.LOW,
            summary=summary,
            reason=reason,
            filter=sent_by(mac),
            details={"make": maker.name, "mac": mac},
            size=row["frames"] + _RANK * (rank + (target is not None)),
            support=support,
            side_effect_of=FORGERIES if row["frames"] <= ENOUGH_FRAMES else (),
        )


def _prefix(end: str) -> pl.Expr:
    starts = [pl.col(f"{end}_mac").str.head(length) for length in (SHORT_PREFIX, LONG_PREFIX)]
    return pl.coalesce(pl.when(start.is_in(list(makers()))).then(start) for start in starts)


def _transmitters(rows: pl.DataFrame, end: str, peer: str, frames: str) -> pl.DataFrame:
    """The rows in which `end` is a maker's and sent something."""
    shared = [prefix for prefix, maker in makers().items() if maker.also_in]
    return rows.filter(pl.col(frames) > 0, _prefix(end).is_not_null()).with_columns(
        prefix=_prefix(end),
        station=end,
        station_mac=f"{end}_mac",
        station_routed=f"{end}_routed",
        peer=peer,
        frames=frames,
        other_products=_prefix(end).is_in(shared).cast(int),
        is_controller=(pl.col("protocol_packets") > 1) & pl.lit(end == "target"),
    )
