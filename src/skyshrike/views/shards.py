"""What the trackers' views share: their limits, their tables, and running one shard."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skyshrike.kernels.memory import new_table, record_type
from skyshrike.kernels.slots import Slots, new_slots
from skyshrike.kernels.tracker import Step, new_keys
from skyshrike.stream.batches import Batch

WRITTEN = record_type(rows="i8", flows="i8")  # the flow tracker's `rows` are its contacts


@dataclass(frozen=True)
class Limits:
    """Bounds on state. A full table gives up its least active rows, and counts them."""

    flows: int = 524_288
    links: int = 524_288
    hosts: int = 32_768  # for each way of grouping them
    idle_s: float = 120  # ends a flow; an open TCP connection gets five times as long
    batch_packets: int = 131_072


class ShardedView:
    """A table for each shard. Any thread may track a shard, into an output of that thread's own."""

    def __init__(
        self, tables: Sequence[Any], first_hand: int, tracker: Step, new_output: Callable[[], Any]
    ) -> None:
        self.tables = dict(enumerate(tables))
        self._states = [table.slots.state for table in tables]
        self.first_hand, self._tracker, self._new_output = first_hand, tracker, new_output
        self._thread = threading.local()

    @property
    def evictions(self) -> int:
        return sum(int(state["evictions"]) for state in self._states)

    def track(self, shard: int, batch: Batch) -> list[np.ndarray]:
        """The rows that the shard's part of `batch` finishes: a run of each kind that it gives."""
        output, picks = self._cleared_output(), batch.hands[self.first_hand + shard]
        # A table's memory is given back as soon as its last rows are out.
        table = self.tables.pop(shard) if batch.is_last else self.tables[shard]
        self._tracker(table, batch.packets, picks, batch.tick, batch.is_last, output)
        return [copied(rows) for rows in self._rows(output)]

    def preview(self, write: Callable[[Any, Any], None]) -> np.ndarray:
        """What `write(table, output)` tells of the rows in progress. Call it between batches."""
        runs = []
        for table in self.tables.values():
            evictions = table.slots.state["evictions"]
            write(table, output := self._cleared_output())
            table.slots.state["evictions"] = evictions
            runs.append(copied(self._rows(output)[0]))
        return join(runs)

    def _cleared_output(self) -> Any:
        if not hasattr(self._thread, "output"):
            self._thread.output = self._new_output()
        written = self._thread.output.written
        written["rows"] = written["flows"] = 0
        return self._thread.output

    def _rows(self, output: Any) -> list[np.ndarray]:
        return [output[0][: output.written["rows"]]]


def new_rows(
    capacity: int, head: np.dtype, half: np.dtype
) -> tuple[Slots, np.ndarray, np.ndarray, np.ndarray]:
    """The slots, heads, halves and keys that start each tracker's table."""
    return new_slots(capacity), new_table(capacity, head), new_table(2 * capacity, half), new_keys()


def join(runs: list[np.ndarray]) -> np.ndarray:
    """Concatenate records as plain bytes; NumPy would copy them a field at a time."""
    if len(runs) == 1:
        return runs[0]
    return np.concatenate([run.view(np.uint8) for run in runs]).view(runs[0].dtype)


def copied(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)
