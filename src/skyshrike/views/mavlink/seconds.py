"""Each sender's messages, summed up by the second: the `vehicles` and `message_rates` views."""

import numpy as np
import polars as pl

from skyshrike.views.mavlink.layouts import fields, ids_of
from skyshrike.views.schema import TIME
from skyshrike.views.text import address_text, mac_text

DEGREES = 1e7
MILLIMETRES = 1000
FIX_2D = 2

_GREETINGS = ids_of(
    "HEARTBEAT PING PARAM_REQUEST_LIST MISSION_REQUEST_LIST LOG_REQUEST_LIST MISSION_CLEAR_ALL"
)
_COMMANDS = ids_of("COMMAND_LONG COMMAND_INT SET_MODE REQUEST_DATA_STREAM MISSION_COUNT")
# Transfers and simulated sensors go as fast as the link lets them.
_BULK = ids_of(
    "PARAM_VALUE PARAM_EXT_VALUE LOG_DATA LOGGING_DATA FILE_TRANSFER_PROTOCOL ENCAPSULATED_DATA "
    "REMOTE_LOG_DATA_BLOCK REMOTE_LOG_BLOCK_STATUS MISSION_ITEM MISSION_ITEM_INT TERRAIN_DATA "
    "HIL_SENSOR HIL_STATE_QUATERNION HIL_ACTUATOR_CONTROLS TUNNEL"
)

_ENDS = ["source_high", "source_low", "target_high", "target_low"]
_KEYS = ["tick", "place", "session", *_ENDS, "system", "component"]
_CONSTANT = ["input", "protocol", "source_mac"]
_COUNTS = ["messages", "greetings", "commands", "others", "reports"]
_SOURCES = {"GLOBAL_POSITION_INT": "fused", "GPS_RAW_INT": "raw"}
_LATEST = [f"{kind}_{name}" for kind in _SOURCES.values() for name in ("time", "lat", "lon", "alt")]
_MERGE = (
    pl.col("start").min(),
    pl.col("end").max(),
    pl.col(_CONSTANT).first(),
    pl.col(_COUNTS).sum(),
    pl.col(_LATEST).last(ignore_nulls=True),
)


class Seconds:
    def __init__(self) -> None:
        self._open: list[pl.DataFrame] = []

    def track(self, records: np.ndarray, tick: int) -> pl.DataFrame | None:
        """The seconds before `tick`, if there are any."""
        if not (parts := self._open + ([_summed(_tabulate(records))] if len(records) else [])):
            return None
        table = _summed(pl.concat(parts))
        is_over = table["tick"] < tick
        self._open = [] if is_over.all() else [table.filter(~is_over)]
        return table.filter(is_over) if is_over.any() else None


def _summed(table: pl.DataFrame) -> pl.DataFrame:
    return table.group_by(_KEYS, maintain_order=True).agg(_MERGE)


def _tabulate(records: np.ndarray) -> pl.DataFrame:
    def sparse(at: np.ndarray, values: np.ndarray) -> pl.Series:
        return pl.repeat(None, len(records), dtype=pl.Int64, eager=True).scatter(at, values)

    columns: dict[str, np.ndarray | pl.Series] = {name: records[name] for name in _KEYS + _CONSTANT}
    ids, reports = records["id"].copy(), records["from_autopilot"]
    columns |= {
        "start": records["time"],
        "end": records["time"],
        "messages": np.ones(len(ids), bool),
        "greetings": np.isin(ids, _GREETINGS),
        "commands": np.isin(ids, _COMMANDS),
        "others": ~reports & ~np.isin(ids, _BULK),
        "reports": reports,
    }
    for name, source in _SOURCES.items():
        at, fixes = fields(records, name)
        is_known = _is_position(fixes) & reports[at]
        at, fixes = at[is_known], fixes[is_known]
        columns[f"{source}_time"] = sparse(at, records["time"][at])
        columns |= {f"{source}_{one}": sparse(at, fixes[one]) for one in ("lat", "lon", "alt")}
    return pl.DataFrame(columns).cast(dict.fromkeys(_COUNTS, pl.Int64))


def _is_position(fixes: np.ndarray) -> np.ndarray:
    latitude, longitude = fixes["lat"] / DEGREES, fixes["lon"] / DEGREES
    is_real = (abs(latitude) <= 90) & (abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    has_quality = "fix_type" in (fixes.dtype.names or ())
    return is_real & (fixes["fix_type"] >= FIX_2D) if has_quality else is_real


def vehicles_frame(seconds: pl.DataFrame) -> pl.DataFrame:
    """A row for each second in which an autopilot reported, with its last position in it."""

    def position(name: str) -> pl.Expr:
        return pl.coalesce(f"{source}_{name}" for source in _SOURCES.values())

    return _finished(seconds.filter(pl.col("reports") > 0)).with_columns(
        fix_time=position("time"),
        latitude=(position("lat") / DEGREES).round(7),
        longitude=(position("lon") / DEGREES).round(7),
        altitude_m=(position("alt") / MILLIMETRES).round(3),
        logged=(pl.col("protocol") == 0).cast(int),
        located=position("time").is_not_null().cast(int),
    )


def rates_frame(seconds: pl.DataFrame) -> pl.DataFrame:
    """A row for each second at each place, which names its loudest sender."""
    noise = pl.col("greetings") + pl.col("commands") + pl.col("others")
    second = "tick", "place"
    loudest = seconds.with_columns(
        all_others=pl.col("others").sum().over(second),
        senders=pl.len().over(second),
        loud_share=(noise / noise.sum().over(second)).fill_nan(0),
        share=(pl.col("greetings") + pl.col("commands")) / pl.col("messages"),
    ).filter(pl.int_range(pl.len()).over(second) == noise.arg_max().over(second))
    return _finished(loudest)


def _finished(seconds: pl.DataFrame) -> pl.DataFrame:
    """Rows become known when their second is over. A flight log has no addresses."""
    high_low = (seconds[name].to_numpy() for name in _ENDS)
    texts = {end: address_text(next(high_low), next(high_low)) for end in ("source", "target")}
    texts["source_mac"] = mac_text(seconds["source_mac"].to_numpy())
    return seconds.with_columns(
        pl.col("tick") + 1,
        pl.col("start", "end").cast(TIME),
        **{name: pl.when(pl.col("protocol") > 0).then(text) for name, text in texts.items()},
    )
