"""The `orders`, `vehicles` and `message_rates` views, from the kernels' rows."""

import numpy as np
import polars as pl

from skyshrike.views.mavlink.records import DEGREES
from skyshrike.views.schema import TIME, fields
from skyshrike.views.text import end_text, mac_text

MILLIMETRES = 1000
IS_CAPTURED = pl.col("protocol") > 0
_SENDER = "input", "place", "system", "component", "protocol"


def orders_frame(suspects: np.ndarray) -> pl.DataFrame:
    messages, actions = suspects["message"], suspects["order"]["action"].tolist()
    columns = {name: messages[name] for name in (*_SENDER, "id")} | fields(suspects["signs"])
    return with_ends(pl.DataFrame(columns | {"end": messages["time"]}), messages).with_columns(
        action=pl.Series([action.decode() or None for action in actions], dtype=pl.String)
    )


def vehicles_frame(seconds: np.ndarray) -> pl.DataFrame:
    """A row for each second in which an autopilot reported, with its last position in it."""
    located = pl.when("located")
    table = _finished(seconds, "session", "reports", "located", "fix_time", "lat", "lon", "alt")
    return table.with_columns(
        source_mac=pl.when(IS_CAPTURED).then(mac_text(seconds["source_mac"])),
        fix_time=located.then("fix_time"),
        latitude=located.then(pl.col("lat") / DEGREES).round(7),
        longitude=located.then(pl.col("lon") / DEGREES).round(7),
        altitude_m=located.then(pl.col("alt") / MILLIMETRES).round(3),
        logged=(~IS_CAPTURED).cast(int),
        located=pl.col("located").cast(int),
    )


def rates_frame(seconds: np.ndarray) -> pl.DataFrame:
    """A row for each second at each place, which names its loudest sender."""
    noise = seconds["greetings"].astype(int) + seconds["commands"] + seconds["others"]
    ticks, places = seconds["tick"].copy(), seconds["place"].copy()
    order = np.lexsort((-noise, places, ticks))
    is_first = (np.diff(ticks[order], prepend=-1) != 0) | (np.diff(places[order], prepend=0) != 0)
    firsts = np.flatnonzero(is_first)
    all_noise = np.add.reduceat(noise[order], firsts)
    table = _finished(seconds.take(order[firsts]), "messages", "greetings", "commands")
    return table.with_columns(
        all_others=np.add.reduceat(seconds["others"].astype(int)[order], firsts),
        senders=np.diff(firsts, append=len(order)),
        loud_share=noise[order[firsts]] / all_noise.clip(1),
        share=(pl.col("greetings") + pl.col("commands")) / pl.col("messages"),
    )


def with_ends(table: pl.DataFrame, records: np.ndarray) -> pl.DataFrame:
    """With `start` and `end` as times, and the records' addresses."""
    return table.with_columns(pl.col("start", "end").cast(TIME), **addresses(records))


def addresses(records: np.ndarray) -> dict[str, pl.Expr]:
    """`source` and `target`, for a table with the records' `protocol`. A flight log has none."""
    ends = "source", "target"
    if not records["protocol"].any():
        return dict.fromkeys(ends, pl.lit(None, pl.String))
    return {end: pl.when(IS_CAPTURED).then(text) for end, text in end_text(records, *ends).items()}


def _finished(seconds: np.ndarray, *names: str) -> pl.DataFrame:
    """Rows become known when their second is over."""
    columns = {name: seconds[name] for name in ("start", "end", *_SENDER, *names)}
    return with_ends(pl.DataFrame(columns | {"tick": seconds["tick"] + 1}), seconds)
