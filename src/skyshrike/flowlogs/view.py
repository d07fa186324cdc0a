"""Logged flows as the `flows` view: a capture's schema, with nulls in what a log cannot supply."""

from functools import cache

import numpy as np
import polars as pl

from skyshrike.decode.records import FIN, RST
from skyshrike.views.flows.columns import ADDRESS_WORDS, DIRECTIONS
from skyshrike.views.flows.state import ENDED
from skyshrike.views.flows.view import flows_frame
from skyshrike.views.hosts.view import ARP
from skyshrike.views.schema import Column

# The columns that follow from a flow's ends, times and totals.
GIVEN = (
    *("start", "end", "protocol", "source", "source_port", "target", "target_port"),
    *("duration_s", "packets_per_s", "bytes_per_s", "back_to_out", "closed"),
    *("size_mean", "gap_mean_s"),
    *(
        f"{name}_{side}"
        for name in ("packets", "bytes", "packets_per_s", "size_mean")
        for side in DIRECTIONS
    ),
)
WITH_PAYLOADS = tuple(
    f"{name}_{side}" for name in ("payload_bytes", "header_bytes") for side in DIRECTIONS
)
_SUPPLIED = [Column(name, "", "") for name in (*GIVEN, *WITH_PAYLOADS, "tick", "input")]


@cache
def empty_frame() -> pl.DataFrame:
    return flows_frame(np.zeros(0, ENDED))


def logged_frame(flows: np.ndarray) -> pl.DataFrame:
    """The view's columns, then `tick` and `input`."""
    table = flows_frame(_as_ended(flows), _SUPPLIED)
    for side in DIRECTIONS:
        if (is_unknown := flows[f"payload_{side}"] < 0).any():
            is_known = pl.Series(~is_unknown)
            names = f"payload_bytes_{side}", f"header_bytes_{side}"
            table = table.with_columns(pl.when(is_known).then(name).alias(name) for name in names)
    whole = table.hstack(_nulls(len(flows).bit_length()).head(len(flows)))
    whole = whole[[*empty_frame().columns, "tick", "input"]]
    return whole.filter(pl.col("protocol") != ARP) if (flows["protocol"] == ARP).any() else whole


@cache
def _nulls(bits: int) -> pl.DataFrame:
    return empty_frame().drop(GIVEN + WITH_PAYLOADS).clear(1 << bits)


def _as_ended(flows: np.ndarray) -> np.ndarray:
    ended = np.zeros(len(flows), ENDED)
    flow, out, back = ended["flow"], flows["flags_out"], flows["flags_back"]
    for name in (*ADDRESS_WORDS, "protocol", "source_port", "target_port", "input"):
        flow[name] = flows[name]
    flow["first"], flow["last"], ended["tick"] = flows["start"], flows["end"], flows["tick"]
    flow["seen"] = flows["packets_out"].astype(np.int64) + flows["packets_back"]
    flow["closed"] = (out | back) & RST | out & back & FIN
    for side in DIRECTIONS:
        sent = ended[side]
        sent["packets"], sent["bytes"] = flows[f"packets_{side}"], flows[f"bytes_{side}"]
        sent["payload_bytes"] = flows[f"payload_{side}"]
    return ended
