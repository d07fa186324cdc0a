"""Running the link tracker over a stream's shards."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import polars as pl

from skyshrike.kernels.memory import new_record, new_table
from skyshrike.stream.batches import LINK_HANDS, SHARDS
from skyshrike.views.links import state
from skyshrike.views.links.columns import COLUMNS
from skyshrike.views.links.tracking import track_links
from skyshrike.views.schema import Column, fields, select
from skyshrike.views.shards import WRITTEN, Limits, ShardedView, new_rows
from skyshrike.views.text import end_text, mac_text

RING_SAMPLES = 1 << 18  # a shard; together, three seconds at 1.4 million packets a second
FIRST_SAMPLES = 1024  # of them, until traffic needs more
MEASURED_SAMPLES = 8192  # a window's latest
PORT_CLASSES = 256


class Links(ShardedView):
    """Gives every window or, if it `screens`, only `suspects`. `watched` are makers' prefixes."""

    def __init__(self, limits: Limits, watched: Iterable[int] = (), screens: bool = False) -> None:
        capacity = max(limits.links // SHARDS, 1)
        makers = np.zeros(1 << 16, np.bool_)
        makers[[prefix & 0xFFFF for prefix in watched]] = True
        tables = [_new_shard(capacity, makers, screens) for _ in range(SHARDS)]
        new_output = partial(_new_output, capacity + limits.batch_packets)
        super().__init__(tables, LINK_HANDS, track_links, new_output)


def _new_shard(capacity: int, makers: np.ndarray, screens: bool) -> state.LinkTable:
    ring = new_record(state.RING)
    ring["length"], ring["screens"] = min(FIRST_SAMPLES, RING_SAMPLES), screens
    rows = new_rows(capacity, state.LINK, state.DIRECTION)
    return state.LinkTable(*rows, new_table(RING_SAMPLES, state.SAMPLE), ring, makers)


def _new_output(rows: int) -> state.LinkOutput:
    scratch = state.Scratch(
        samples=new_table(MEASURED_SAMPLES, state.SAMPLE),
        gaps=np.empty(MEASURED_SAMPLES),
        values=np.empty(MEASURED_SAMPLES),
        beats=np.empty(MEASURED_SAMPLES),
        frames=np.empty(MEASURED_SAMPLES),
        counts=np.empty(state.MAX_CONTROL_BYTES + 1 + PORT_CLASSES, np.int64),
        trial=new_record(state.BEAT),
    )
    return state.LinkOutput(new_table(rows, state.WINDOW), new_record(WRITTEN), scratch)


def suspects(windows: np.ndarray) -> np.ndarray:
    """Those that may show a drone."""
    return windows if windows["is_suspect"].all() else windows.compress(windows["is_suspect"])


def links_frame(windows: np.ndarray, columns: Iterable[Column] = COLUMNS) -> pl.DataFrame:
    link = windows["link"]
    raw: dict[str, np.ndarray | pl.Series] = {**fields(windows), **fields(link)}
    for part in ("down", "up", "control", "answer", "stick", "iat", "size"):
        raw |= fields(windows[part], f"{part}_")
    raw |= {name: mac_text(link[name]) for name in ("source_mac", "target_mac")}
    return select(raw | end_text(link, "source", "target"), columns)
