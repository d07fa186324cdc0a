"""The `departures`, `outages`, `warnings` and `feeds` views."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from skyshrike.kernels.memory import new_table, record_type
from skyshrike.views.mavlink.messages import LONGEST_RUN
from skyshrike.views.mavlink.records import MESSAGE
from skyshrike.views.mavlink.tables import with_ends
from skyshrike.views.navigation.motion import Check
from skyshrike.views.navigation.readings import READING, readings_of
from skyshrike.views.navigation.state import SIGN
from skyshrike.views.navigation.tracking import new_fleet, track
from skyshrike.views.schema import Column, fields

VIEWS = "departures", "outages", "warnings", "feeds"
_ROW = record_type(message=MESSAGE, reading=READING, sign=SIGN)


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
SPOOFING_WARNINGS = (
    Column("spoofing_state", "", "1 for none, 2 suspected or mitigated, 3 certain"),
)
JAMMING_WARNINGS = (
    Column("jamming_state", "", "1 for none, 2 a warning or mitigated, 3 critical"),
    Column("quality_drop", "", "Fall in signal quality in this flight, on a scale of 10"),
    Column("satellite_share", "", "Satellites in use, over their usual number in flight"),
)
FEEDS = (
    Column("unfed_s", "s", "Time in flight with no trusted feed to this receiver"),
    Column("rival", "", "1 if the trusted sender is still sending, else 0"),
)


class Navigation:
    def __init__(self) -> None:
        self._fleet, self._signs = new_fleet(), new_table(LONGEST_RUN, SIGN)

    @property
    def evictions(self) -> int:
        return self._fleet.vehicles.evictions

    def track(self, messages: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        readings = readings_of(messages)
        signs = self._signs[: track(readings, self._fleet, self._signs)]
        for view in VIEWS:
            if len(found := signs[signs[view]]):
                rows = np.empty(len(found), _ROW)
                rows["sign"], rows["reading"] = found, readings.take(found["at"])
                rows["message"] = messages.take(rows["reading"]["at"])
                yield view, rows


def signs_frame(rows: np.ndarray) -> pl.DataFrame:
    """`system` is the vehicle's. The addresses are the message's."""
    messages, signs = rows["message"], rows["sign"]
    header = {name: messages[name] for name in ("tick", "input", "id", "protocol")}
    header |= {"sender": messages["system"], "end": messages["time"]}
    header["start"] = np.minimum(signs["start"], messages["time"])
    table = pl.DataFrame(fields(rows["reading"]) | fields(signs) | header)
    return with_ends(table, messages).with_columns(column.expression() for column in DEPARTURES)
