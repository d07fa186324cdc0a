"""The source that reads flow logs."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from skyshrike.capture.inputs import Input, PathLike
from skyshrike.decode.records import Kind
from skyshrike.detectors.base import Finder, View
from skyshrike.errors import InputError
from skyshrike.flowlogs.log import Log
from skyshrike.flowlogs.view import GIVEN, WITH_PAYLOADS, empty_frame
from skyshrike.pipeline.log_feed import Feed, Rows
from skyshrike.pipeline.log_lookout import LogLookout
from skyshrike.pipeline.source import Sighting
from skyshrike.pipeline.threads import available_cores
from skyshrike.summary import InputSummary, Summary
from skyshrike.times import from_nanoseconds
from skyshrike.views.hosts.scopes import SOURCES, TARGETS, Scope
from skyshrike.views.hosts.tracking import WINDOW
from skyshrike.views.hosts.view import hosts_frame
from skyshrike.views.shards import Limits
from skyshrike.views.watch import Watch
from skyshrike.words import counted, listed

NO_PACKETS = "flow logs have no packets"


class LogSource:
    """An InputError ends it if no log is usable or, unless it `forgives`, if a named one is not."""

    def __init__(
        self,
        inputs: list[Input],
        first_number: int,
        threads: int | None,
        limits: Limits,
        followed: Sequence[PathLike] = (),
        forgives: bool = False,
    ) -> None:
        """`followed` is what the user gave for `inputs`, if they are to be read as they grow."""
        self._followed, self.is_live = followed, bool(followed)
        self.is_optional = False  # as when captures were read too
        self.carriers: dict[str, int] = {}
        self._logs = [Log(entry, at, forgives) for at, entry in enumerate(inputs, first_number)]
        threads = threads or available_cores()
        self._feed = Feed(self._logs, limits.batch_packets, reads_ahead=threads > 1)
        self.input_names = self._feed.names
        self._lookout = LogLookout(limits, threads, self.is_live)

    @property
    def summary(self) -> Summary:
        logs, read, skipped = self._logs, Counter[str](), Counter[str]()
        for log in logs:
            skipped += log.skipped
            read += Counter({f"{log.format.name} flows": log.flows} if log.format else {})
        timed, rows = [log for log in logs if log.flows], sum(log.rows for log in logs)
        return Summary(
            inputs=[
                InputSummary(
                    log.input.name, log.rows, log.problem, log.format.name if log.format else None
                )
                for log in logs
            ],
            frames=rows,
            bytes=sum(log.ip_bytes for log in logs),
            start=from_nanoseconds(min(log.first_time for log in timed)) if timed else None,
            end=from_nanoseconds(max(log.last_time for log in timed)) if timed else None,
            read=dict(read),
            skipped=dict(sorted(skipped.items())),
            partly_read={},
            duplicates=self._lookout.duplicates.count,
            retransmissions=0,
            channels={},
            evictions=dict(self._lookout.evictions + Counter({"logs": self._feed.given_up})),
            rows=rows,
            other_logs=sum(log.is_other for log in logs),
        )

    def progress(self) -> tuple[int, int | None, str]:
        sizes = [log.input.size_bytes for log in self._logs]
        total = None if self.is_live or None in sizes else sum(filter(None, sizes))
        done = sum(log.position for log in self._logs)
        return done, total, counted(sum(log.flows for log in self._logs), "row")

    def stop(self) -> None:
        self._feed.is_stopped = True

    def sightings(self, views: Sequence[View], watches: Sequence[Watch]) -> Iterator[Sighting]:
        return self._lookout.sightings(self._rows(), views, watches, by_start=False)

    def parts(self, view: str) -> Iterator[pl.DataFrame]:
        if view not in ("flows", "hosts"):
            self._refuse(view)
            return
        views: tuple[View, ...] = ("flows",) if view == "flows" else (SOURCES, TARGETS)
        is_empty = True
        for sighting in self._lookout.sightings(self._rows(), views, (), by_start=True):
            if sighting.rows:
                is_empty = False
                yield pl.concat(sighting.rows.values()).drop("tick", "input", strict=False)
        if is_empty:
            yield empty_frame() if view == "flows" else hosts_frame(np.zeros(0, WINDOW), SOURCES)

    def lack(self, detector: Finder) -> str | None:
        formats = [log.format for log in self._logs if log.format and log.flows]
        if detector.view != "flows" and not isinstance(detector.view, Scope):
            return NO_PACKETS
        if not formats or Kind.IP not in detector.needs:
            return "no flows"
        if detector.view == "flows":
            given = GIVEN + (WITH_PAYLOADS if all(one.has_payloads for one in formats) else ())
            if absent := [name for name in detector.columns if name not in given]:
                return f"flow logs have no {listed(absent, most=3)}"
        return None

    def _refuse(self, view: str) -> None:
        for log in self._logs:
            log.fail(InputError(f"it holds no packets, and so no {view}; choose flows or hosts"))
        if not self.is_optional:
            raise InputError(self._logs[0].problem)

    def _rows(self) -> Iterator[Rows]:
        yield from self._feed.following(self._followed) if self.is_live else self._feed.whole()
        for log in self._logs:
            if not self.is_live:
                log.check_used()
        is_usable = any(log.flows or (log.format and not log.damage) for log in self._logs)
        if not (is_usable or self.is_optional or self._feed.is_stopped):
            problems = (log.problem for log in self._logs if log.problem)
            other = f"{self.input_names[0]}: one of Zeek's other logs; give conn.log"
            raise InputError(next(problems, other))
