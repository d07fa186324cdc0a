"""The `orders`, `vehicles` and `message_rates` views."""

from collections.abc import Iterator, Sized
from typing import Any

import polars as pl

from skyshrike.site import Site
from skyshrike.stream.batches import Batch
from skyshrike.views.mavlink.messages import shared_messages
from skyshrike.views.mavlink.notes import Note, read_notes
from skyshrike.views.mavlink.seconds import Seconds, rates_frame, vehicles_frame
from skyshrike.views.mavlink.senders import Senders
from skyshrike.views.mavlink.signatures import forgeries
from skyshrike.views.mavlink.suspects import Suspects
from skyshrike.views.schema import rows_frame
from skyshrike.views.shards import Limits

_FRAMES = {"vehicles": vehicles_frame, "message_rates": rates_frame}


class Telemetry:
    def __init__(self, _limits: Limits, site: Site) -> None:
        self._messages, self._keys = shared_messages(site), site.signing_keys
        self._senders, self._suspects, self._seconds = Senders(), Suspects(), Seconds()

    @property
    def evictions(self) -> int:
        tables = self._messages, self._senders.table, self._suspects.places
        return sum(table.evictions for table in tables)

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        records = self._messages.of(batch)
        notes: list[Note] = []
        if len(records):
            forged = forgeries(records, self._keys)
            notes = read_notes(records, self._senders.notes(records, forged), forged)
        yield "orders", self._suspects.track(notes, batch.tick, batch.is_last)
        if (seconds := self._seconds.track(records, batch.tick)) is not None:
            yield from ((view, seconds) for view in _FRAMES)

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        return _FRAMES[view](pl.concat(runs)) if view in _FRAMES else rows_frame(runs)
