"""The `departures`, `outages`, `warnings` and `feeds` views."""

from collections.abc import Iterator, Sized
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from skyshrike.site import Site
from skyshrike.stream.batches import Batch
from skyshrike.views.mavlink.messages import shared_messages
from skyshrike.views.navigation.motion import Check
from skyshrike.views.navigation.readings import readings_of
from skyshrike.views.navigation.state import SIGN
from skyshrike.views.navigation.tracking import Fleet, new_fleet, track
from skyshrike.views.schema import TIME, Column, fields
from skyshrike.views.shards import Limits
from skyshrike.views.text import end_text

VIEWS = "departures", "outages", "warnings", "feeds"


def _excess(check: Check, meaning: str) -> Column:
    ratio = pl.when(pl.col("check") == check).then(pl.col("observed") / pl.col("allowed"))
    return Column(check.name.lower(), "", f"{meaning}, over its allowance", ratio.otherwise(0.0))


DEPARTURES = (
    _excess(Check.JUMP, "One step that the reported velocity does not explain"),
    _excess(Check.DRIFT, "Movement over some seconds that it does not explain"),
    _excess(Check.PARTING, "Movement that the estimator's velocity does not explain"),
    _excess(Check.UNFELT, "A change of velocity that the accelerometers did not feel"),
    _excess(Check.FROZEN, "Distance flown while the position did not change at all"),
    Column("test_ratio", "", "The estimator's test of the GPS; above 1 it is rejected"),
    Column("armed", "", "1 if the vehicle is armed, else 0"),
)
OUTAGES = (
    Column("lost_s", "s", "Time without a 3D fix, after a good one in this flight"),
    Column("scarce_s", "s", "Time with half the usual satellites at most, and fewer than seven"),
)
SPOOFING_WARNINGS = (Column("spoofing_state", "", "1 for none, 2 suspected, 3 certain"),)
JAMMING_WARNINGS = (
    Column("jamming_state", "", "1 for none, 2 warning, 3 critical"),
    Column("quality_drop", "", "Fall in signal quality in this flight, on a scale of 10"),
    Column("satellite_share", "", "Satellites in use, over their usual number in flight"),
)
FEEDS = (
    Column("unfed_s", "s", "Time in flight with no trusted feed to this receiver"),
    Column("rival", "", "1 if the trusted sender is still sending, else 0"),
)


class Navigation:
    def __init__(self, _limits: Limits, site: Site) -> None:
        self._messages = shared_messages(site)
        self.evictions = 0

    @cached_property
    def _fleet(self) -> Fleet:
        return new_fleet()

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        if not len(messages := self._messages.of(batch)):
            return
        picks, readings = readings_of(messages)
        signs = np.zeros(len(readings), SIGN)
        track(readings, self._fleet, signs)
        self.evictions = self._fleet.vehicles.evictions
        for view in VIEWS:
            if len(at := np.flatnonzero(signs[view])):
                yield view, _rows(messages[picks[at]], readings[at], signs[at])

    def table(self, _view: str, runs: list[Any]) -> pl.DataFrame:
        return pl.concat(runs).with_columns(column.expression() for column in DEPARTURES)


def _rows(messages: np.ndarray, readings: np.ndarray, signs: np.ndarray) -> pl.DataFrame:
    """`system` is the vehicle's. The addresses are the message's, and null in a flight log."""
    header = {name: messages[name] for name in ("tick", "input", "id", "protocol")}
    header |= {"sender": messages["system"], "inbound": messages["inbound"]}
    columns = fields(readings) | fields(signs) | header | end_text(messages, "source", "target")
    return pl.DataFrame(columns).with_columns(
        pl.when(pl.col("protocol") > 0).then(pl.col("source", "target")),
        start=pl.min_horizontal("start", "time").cast(TIME),
        end=pl.col("time").cast(TIME),
    )
