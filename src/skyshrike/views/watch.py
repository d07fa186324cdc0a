"""How a scan runs the views that are not sharded."""

from collections.abc import Iterator, Sized
from typing import Any, Protocol

import polars as pl

from skyshrike.stream.batches import Batch


class Watch(Protocol):
    """Sees every batch, in order, and gives the rows of one or more named views.

    A row has `start`, `end`, `input` and `tick`, the second of the stream at which it became
    known. Rows and their ticks must not depend on where batches end.

    One that detectors read is listed in `detectors.catalogue`, and names its `views`.

    On a cluster a batch holds only what `cluster.shuffle` picks for the watches: the unsharded
    hands, radio frames and drones' protocols.
    """

    @property
    def evictions(self) -> int: ...

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        """Each view's name and new rows, in any form that `table` takes."""

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame: ...
