"""Running the flow tracker over a stream's shards."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from skyshrike.kernels.memory import new_record, new_table
from skyshrike.stream.batches import FLOW_HANDS, SHARDS
from skyshrike.times import NS_PER_S
from skyshrike.views.flows.columns import ADDRESS_WORDS, COLUMNS, PLACES, ROW
from skyshrike.views.flows.contacts import CONTACT
from skyshrike.views.flows.measures import measure_flows
from skyshrike.views.flows.state import ENDED, FLOW, SETTINGS, SIDE, FlowOutput, FlowTable
from skyshrike.views.flows.tracking import track_flows
from skyshrike.views.schema import TIME, Column
from skyshrike.views.shards import WRITTEN, Limits, ShardedView, new_rows
from skyshrike.views.text import end_text

REPORTS_PER_FLOW = 4  # at most, between two of its packets
TURNED_ROWS = 64  # at a time, from rows to columns
WORD_BYTES = 8
_CASTS = {"start": TIME, "end": TIME, "closed": pl.Boolean()}


class Flows(ShardedView):
    """Gives contacts for the `hosts` view if it `reports`, and then flows if it `ends` them."""

    def __init__(self, limits: Limits, reports: bool = False, ends: bool = False) -> None:
        capacity = max(limits.flows // SHARDS, 1)
        most_ended = capacity + limits.batch_packets
        settings = new_record(SETTINGS)
        settings["idle_ns"] = limits.idle_s * NS_PER_S
        settings["reports"], settings["ends"] = reports, ends

        def new_output() -> FlowOutput:
            contacts = new_table(REPORTS_PER_FLOW * most_ended, CONTACT)
            return FlowOutput(new_table(most_ended, ENDED), contacts, new_record(WRITTEN))

        tables = [FlowTable(*new_rows(capacity, FLOW, SIDE), settings) for _ in range(SHARDS)]
        super().__init__(tables, FLOW_HANDS, track_flows, new_output)

    def _rows(self, output: FlowOutput) -> list[np.ndarray]:
        return [output.contacts[: output.written["rows"]], output.flows[: output.written["flows"]]]


def flows_frame(ended: np.ndarray, columns: Iterable[Column] = COLUMNS) -> pl.DataFrame:
    """In the order of `ended`."""
    return _frame(ended, np.arange(len(ended)), [column.name for column in columns])


def flows_by_start(ended: np.ndarray) -> pl.DataFrame:
    """Sorted as it is made, which spares moving every column afterwards."""
    starts = ended["flow"]["first"] + ended["flow"]["wall_offset"]
    return _frame(ended, np.argsort(starts, kind="stable"), [column.name for column in COLUMNS])


def _frame(ended: np.ndarray, order: np.ndarray, names: list[str]) -> pl.DataFrame:
    fields = [*(name for name in names if name in PLACES), *ADDRESS_WORDS]
    wanted = np.array([PLACES[name][1] // WORD_BYTES for name in fields])
    rows, words = np.empty(TURNED_ROWS, ROW), np.empty((len(fields), len(ended)), np.int64)
    measure_flows(ended, order, rows, rows.view(np.int64).reshape(len(rows), -1), wanted, words)
    values = {name: row.view(PLACES[name][0]) for name, row in zip(fields, words, strict=True)}
    columns = values | end_text(values, "source", "target")
    series = (pl.Series(name, columns[name]) for name in names)
    return pl.DataFrame(
        [one.cast(_CASTS[one.name]) if one.name in _CASTS else one for one in series]
    )
