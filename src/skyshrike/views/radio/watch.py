"""The views of what drones say: `broadcasts`, and the `claimed-` jumps, ids and swarms."""

from collections.abc import Iterator, Sized
from typing import Any

import numpy as np
import polars as pl

from skyshrike.kernels.memory import new_record, new_table
from skyshrike.kernels.slots import new_slots
from skyshrike.kernels.tracker import new_keys
from skyshrike.stream.batches import Batch
from skyshrike.views.ledger import new_ledger, take_rows
from skyshrike.views.radio import movement, roster
from skyshrike.views.radio.frames import radio_frames
from skyshrike.views.radio.identification.claim import CLAIM
from skyshrike.views.radio.influx import new_influx
from skyshrike.views.radio.records import Security
from skyshrike.views.radio.repeats import distinct
from skyshrike.views.radio.senders import (
    COUNTS,
    FIX,
    MOST_FIXES,
    REPORT,
    SENDER,
    Findings,
    Senders,
    track_senders,
)
from skyshrike.views.radio.text import channel, known, texts
from skyshrike.views.schema import TIME, fields
from skyshrike.views.shards import Limits, copied, join
from skyshrike.views.text import mac_text

REMEMBERED = 1 << 14  # serials' positions, and radios' ids
ADDRESSES = "transmitter", "other", "radio"


class Broadcasts:
    """Follows the transmitters of identification, and of networks whose names fit `names`."""

    views = "broadcasts", "claimed-jumps", "claimed-ids", "claimed-swarms"

    def __init__(self, limits: Limits, names: str) -> None:
        self._names = names
        self._table = Senders(
            slots=new_slots(limits.hosts),
            heads=new_table(limits.hosts, SENDER),
            halves=np.zeros(2 * limits.hosts, [("unused", "u1")]),
            keys=new_keys(),
            tracks=new_table(MOST_FIXES * limits.hosts, FIX).reshape(-1, MOST_FIXES),
            movers=new_ledger(movement.MOVER, REMEMBERED, movement.FORGOTTEN_NS),
            rosters=roster.new_rosters(REMEMBERED),
            influx=new_influx(limits.batch_packets),
            claim=new_record(CLAIM),
            spot=new_record(movement.SPOT),
            found=_room_for(limits.batch_packets, limits.hosts),
            bodies=np.empty(0, np.uint8),
        )

    @property
    def evictions(self) -> int:
        table = self._table
        forgotten = table.movers.evictions + table.rosters.heads.evictions
        return forgotten + int(table.found.counts["dropped"])

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        frames = radio_frames(batch)
        picks, live = self._pick(frames), int(self._table.slots.state["live"])
        if not len(picks) and not live:
            return
        table, found = self._table._replace(bodies=batch.bodies), self._table.found
        found.counts["reports"] = found.counts["jumps"] = found.counts["crowds"] = 0
        track_senders(table, frames, picks, batch.tick, batch.is_last, found)
        yield "broadcasts", copied(found.reports[: found.counts["reports"]])
        yield "claimed-jumps", copied(found.jumps[: found.counts["jumps"]])
        yield "claimed-ids", copied(found.crowds[: found.counts["crowds"]])
        yield "claimed-swarms", take_rows(table.influx.swarms, batch.tick)

    def unreported(self, heard_by_ns: int, most: int) -> np.ndarray:
        """The `broadcasts` rows in the making, of senders that were heard by then with a fix."""
        senders = self._table.heads[: self._table.slots.state["used"]]
        is_wanted = (senders["fixes"] > 0) & (senders["heard_since"] <= heard_by_ns)
        slots = np.flatnonzero(is_wanted & senders["is_admitted"])[:most]
        reports = np.empty(len(slots), REPORT)
        reports["sender"], reports["track"] = senders[slots], self._table.tracks[slots]
        return reports

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        rows = join(runs)
        table = _reports_table(rows) if view == "broadcasts" else _plain_table(rows)
        return table.with_columns(pl.col("start", "end").cast(TIME))

    def _pick(self, frames: np.ndarray) -> np.ndarray:
        """Only a network's own frames name it: a phone asks for a drone's long after it left."""
        is_picked = frames["identifies"].copy()
        if not is_picked.all():
            few, places = distinct(frames, "ssid", "ssid")
            fits = texts(few["ssid"]).str.contains(self._names).fill_null(False)[places].to_numpy()
            is_picked |= fits & (frames["security"] != Security.UNKNOWN.value) & ~frames["damaged"]
        return np.flatnonzero(is_picked)


def _room_for(items: int, senders: int) -> Findings:
    return Findings(
        new_record(COUNTS),
        new_table(items + senders, REPORT),
        new_table(items, movement.JUMP),
        new_table(items, roster.CROWD),
    )


def _plain_table(rows: np.ndarray) -> pl.DataFrame:
    """The fields that hold one value, and the id as `serial`."""
    columns: dict[str, Any] = {
        name: mac_text(values) if name in ADDRESSES else values
        for name, values in fields(rows).items()
        if values.ndim == 1 and not values.dtype.names
    }
    if "id" in fields(rows):
        columns["serial"] = texts(rows["id"]["text"])
    return pl.DataFrame(columns).fill_nan(None)


def _reports_table(reports: np.ndarray) -> pl.DataFrame:
    """`track` holds the bytes of FIX records."""
    rows, claims = reports["sender"], reports["sender"]["claim"]
    tracks = zip(reports["track"], rows["fixes"].tolist(), strict=True)
    return pl.concat([_plain_table(rows), _plain_table(claims)], how="horizontal").with_columns(
        ssid=texts(rows["ssid"]),
        second_id=texts(claims["second_id"]["text"]),
        operator_id=texts(claims["operator_id"]),
        description=texts(claims["description"]),
        channel=channel(),
        signal_dbm=known("signal"),
        track=pl.Series([track[:fixes].tobytes() for track, fixes in tracks], dtype=pl.Binary),
    )
