"""The columns that the views of the air share."""

import numpy as np
import polars as pl

from skyshrike.views.radio.text import texts
from skyshrike.views.schema import TIME, Column, seconds
from skyshrike.views.text import mac_text


def spell_columns(first: str = "first", last: str = "last") -> tuple[Column, ...]:
    """What every row has."""
    return (
        Column("start", "UTC", "", wall_time(first)),
        Column("end", "UTC", "", wall_time(last)),
        *as_they_are("tick", "input"),
    )


def as_they_are(*names: str) -> tuple[Column, ...]:
    """Columns that no rule reads, and that so need no description."""
    return tuple(Column(name, "", "") for name in names)


def wall_time(clock: str) -> pl.Expr:
    return (pl.col(clock) + pl.col("wall_offset")).cast(TIME)


def between(start: str, end: str) -> pl.Expr:
    return seconds(pl.col(end) - pl.col(start))


def beacon_fields(beacons: np.ndarray, prefix: str = "") -> dict[str, np.ndarray | pl.Series]:
    """What beacons say of their networks. What is unknown is null."""
    raw: dict[str, np.ndarray | pl.Series] = {
        "address": mac_text(beacons["transmitter"]),
        "ssid": texts(beacons["ssid"]),
        "channel": pl.Series(beacons["channel"]).replace(0, None),
        "signal": pl.Series(beacons["signal"]).replace(0, None),
        "uptime_s": beacons["timestamp"] / 1e6,
        "security": beacons["security"],
        "clock": beacons["clock"],
    }
    return {prefix + name: values for name, values in raw.items()}
