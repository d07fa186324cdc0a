"""What the sharded views share: their limits, and the tables that a tracker needs."""

from dataclasses import dataclass

import numpy as np

from skyshrike.kernels.memory import new_table
from skyshrike.kernels.slots import Slots, new_slots
from skyshrike.kernels.tracker import new_keys


@dataclass(frozen=True)
class Limits:
    """Bounds on state. A full table evicts its least active rows, and counts them."""

    flows: int = 600_000
    links: int = 600_000
    hosts: int = 32_768  # for each way of grouping them
    idle_s: float = 120  # ends a flow; an open TCP connection gets five times as long
    batch_packets: int = 65_536


def new_rows(capacity: int, head: np.dtype, half: np.dtype) -> tuple[Slots, np.ndarray, np.ndarray, np.ndarray]:
    """The slots, heads, halves and keys that start each tracker's table."""
    return new_slots(capacity), new_table(capacity, head), new_table(2 * capacity, half), new_keys()


def join(runs: list[np.ndarray]) -> np.ndarray:
    """Concatenate records as plain bytes; NumPy would copy them a field at a time."""
    if len(runs) == 1:
        return runs[0]
    return np.concatenate([run.view(np.uint8) for run in runs]).view(runs[0].dtype)


def copied(records: np.ndarray) -> np.ndarray:
    return records.view(np.uint8).copy().view(records.dtype)
