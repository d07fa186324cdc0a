"""Running the link tracker over a stream's shards."""

import threading
from collections.abc import Iterable

import numpy as np
import polars as pl

from skyshrike.kernels.memory import new_record, new_table
from skyshrike.stream.batches import LINK_HANDS, SHARDS, Batch
from skyshrike.views.flows.state import WRITTEN
from skyshrike.views.links import state
from skyshrike.views.links.columns import COLUMNS
from skyshrike.views.links.tracking import track_links
from skyshrike.views.schema import Column, fields, select
from skyshrike.views.shards import Limits, copied, new_rows
from skyshrike.views.text import end_text, mac_text

RING_SAMPLES = 1 << 18  # a shard; together, three seconds at 1.4 million packets a second
MEASURED_SAMPLES = 8192  # a window's latest
PORT_CLASSES = 256


class _Scratch(threading.local):
    """Each thread's own output, with room for all that one batch can close."""

    def __init__(self, rows: int) -> None:
        scratch = state.Scratch(
            samples=new_table(MEASURED_SAMPLES, state.SAMPLE),
            gaps=np.empty(MEASURED_SAMPLES),
            values=np.empty(MEASURED_SAMPLES),
            counts=np.empty(state.MAX_CONTROL_BYTES + 1 + PORT_CLASSES, np.int64),
            trial=new_record(state.BEAT),
        )
        self.output = state.LinkOutput(new_table(rows, state.WINDOW), new_record(WRITTEN), scratch)


class Links:
    """Gives every window or, with `watched` 24-bit MAC prefixes, those that may show a drone."""

    def __init__(self, limits: Limits, watched: Iterable[int] | None = None) -> None:
        capacity = max(limits.links // SHARDS, 1)
        makers = np.zeros(1 << 16, np.bool_)
        makers[[prefix & 0xFFFF for prefix in watched or ()]] = True
        self.tables = []
        for _ in range(SHARDS):
            ring = new_record(state.RING)
            ring["screens"] = watched is not None
            rows = new_rows(capacity, state.LINK, state.DIRECTION)
            self.tables.append(state.LinkTable(*rows, new_table(RING_SAMPLES, state.SAMPLE), ring, makers))
        self._scratch = _Scratch(capacity + limits.batch_packets)

    def track(self, shard: int, batch: Batch) -> np.ndarray:
        output, picks = self._scratch.output, batch.hands[LINK_HANDS + shard]
        output.written["rows"] = 0
        track_links(self.tables[shard], batch.packets, picks, batch.tick, batch.is_last, output)
        return copied(output.windows[: output.written["rows"]])


def links_frame(windows: np.ndarray, columns: Iterable[Column] = COLUMNS) -> pl.DataFrame:
    link = windows["link"]
    raw: dict[str, np.ndarray | pl.Series] = {**fields(windows), **fields(link)}
    for part in ("down", "up", "control", "answer", "iat", "size"):
        raw |= fields(windows[part], f"{part}_")
    raw |= {name: mac_text(link[name]) for name in ("source_mac", "target_mac")}
    return select(raw | end_text(link, "source", "target"), columns)
