"""The `claims` and `leases` views."""

from collections.abc import Iterator, Sized
from typing import Any

import polars as pl

from skyshrike.site import Site
from skyshrike.stream.batches import Batch
from skyshrike.views.neighbours.claims import Claims, claims_frame
from skyshrike.views.neighbours.leases import Leases, leases_frame
from skyshrike.views.shards import Limits, join


class Neighbours:
    views = "claims", "leases"

    def __init__(self, limits: Limits, _site: Site) -> None:
        self._claims, self._leases = Claims(limits.hosts), Leases()

    @property
    def evictions(self) -> int:
        return self._claims.evictions

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        yield "claims", self._claims.track(batch)
        yield "leases", self._leases.track(batch)

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        return (claims_frame if view == "claims" else leases_frame)(join(runs))
