"""The one pass over MAVLink messages that gives every view of the MAVLink and GPS detectors."""

from collections.abc import Iterator, Sized
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from skyshrike.site import Site
from skyshrike.stream.batches import MAVLINK_HAND, Batch
from skyshrike.views.mavlink.messages import Messages
from skyshrike.views.mavlink.repeats import Repeats
from skyshrike.views.mavlink.seconds import Seconds
from skyshrike.views.mavlink.senders import Senders
from skyshrike.views.mavlink.signatures import mark_forgeries
from skyshrike.views.mavlink.signs import WAIT_TICKS
from skyshrike.views.mavlink.suspects import Suspects
from skyshrike.views.mavlink.tables import orders_frame, rates_frame, vehicles_frame
from skyshrike.views.navigation.view import VIEWS, Navigation, signs_frame
from skyshrike.views.shards import Limits, join

_FRAMES = {"orders": orders_frame, "vehicles": vehicles_frame, "message_rates": rates_frame}

Rows = Iterator[tuple[str, np.ndarray]]


class Telemetry:
    views = *_FRAMES, *VIEWS

    def __init__(self, _limits: Limits, site: Site) -> None:
        self._keys, self._has_heard = site.signing_keys, False

    @property
    def evictions(self) -> int:
        return self._stages.evictions if self._has_heard else 0

    def track(self, batch: Batch) -> Iterator[tuple[str, Sized]]:
        self._has_heard |= len(batch.hands[MAVLINK_HAND]) > 0
        if self._has_heard:
            yield from self._stages.track(batch, self._keys)

    def table(self, view: str, runs: list[Any]) -> pl.DataFrame:
        return _FRAMES.get(view, signs_frame)(join(runs))

    @cached_property
    def _stages(self) -> "_Stages":
        return _Stages()


class _Stages:
    def __init__(self) -> None:
        self._messages, self._repeats, self._senders = Messages(), Repeats(), Senders()
        self._suspects, self._seconds, self._navigation = Suspects(), Seconds(), Navigation()

    @property
    def evictions(self) -> int:
        return sum(stage.evictions for stage in vars(self).values())

    def track(self, batch: Batch, keys: tuple[bytes, ...]) -> Rows:
        for messages in self._messages.runs(batch):
            self._repeats.mark(messages)
            mark_forgeries(messages, keys)
            yield "orders", self._suspects.hear(messages, self._senders.notes(messages))
            self._seconds.add(messages)
            yield from self._seconds_before(messages[-1]["tick"])
            yield from self._navigation.track(messages)
        yield "orders", self._suspects.release(batch.tick + WAIT_TICKS * batch.is_last)
        yield from self._seconds_before(batch.tick)

    def _seconds_before(self, tick: int) -> Rows:
        seconds = self._seconds.release(tick)
        yield "vehicles", seconds[seconds["reports"] > 0]
        yield "message_rates", seconds
