"""Running the flow tracker over a stream's shards."""

import threading

import numpy as np
import polars as pl

from skyshrike.capture.frames import NS_PER_S
from skyshrike.kernels.memory import new_record, new_table
from skyshrike.stream.batches import FLOW_HANDS, SHARDS, Batch
from skyshrike.views.flows.columns import COLUMNS
from skyshrike.views.flows.contacts import CONTACT
from skyshrike.views.flows.state import ENDED, FLOW, SETTINGS, SIDE, WRITTEN, FlowOutput, FlowTable
from skyshrike.views.flows.tracking import track_flows
from skyshrike.views.schema import fields, select
from skyshrike.views.shards import Limits, copied, new_rows
from skyshrike.views.text import end_text

REPORTS_PER_FLOW = 4  # at most, between two of its packets


class _Scratch(threading.local):
    """Each thread's own output, with room for all that one batch can end."""

    def __init__(self, rows: int) -> None:
        self.output = FlowOutput(
            new_table(rows, ENDED), new_table(REPORTS_PER_FLOW * rows, CONTACT), new_record(WRITTEN)
        )


class Flows:
    """Gives ended flows or, with `reports`, the contacts that the `hosts` view is made from."""

    def __init__(self, limits: Limits, reports: bool) -> None:
        capacity = max(limits.flows // SHARDS, 1)
        settings = new_record(SETTINGS)
        settings["idle_ns"], settings["reports"] = limits.idle_s * NS_PER_S, reports
        self.tables = [FlowTable(*new_rows(capacity, FLOW, SIDE), settings) for _ in range(SHARDS)]
        self._scratch = _Scratch(capacity + limits.batch_packets)
        self._reports = reports

    def track(self, shard: int, batch: Batch) -> np.ndarray:
        output, picks = self._scratch.output, batch.hands[FLOW_HANDS + shard]
        output.written["rows"] = 0
        track_flows(self.tables[shard], batch.packets, picks, batch.tick, batch.is_last, output)
        return copied((output.contacts if self._reports else output.flows)[: output.written["rows"]])


def flows_frame(ended: np.ndarray) -> pl.DataFrame:
    raw = fields(ended["flow"]) | fields(ended["out"], "out_") | fields(ended["back"], "back_")
    return select(raw | end_text(ended["flow"], "source", "target"), COLUMNS)
