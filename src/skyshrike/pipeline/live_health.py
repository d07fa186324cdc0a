"""Saying whether a live scan can hear: at once when that changes, and regularly besides."""

import logging
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta

from skyshrike.health import MOST_INPUTS, Health
from skyshrike.pipeline.live import LiveSource, LiveSummary
from skyshrike.pipeline.scan import Scan
from skyshrike.stream.live import LiveStream
from skyshrike.times import duration_text
from skyshrike.words import counted

REPORT_S = 10

Listener = Callable[[Health], None]

log = logging.getLogger(__name__)


class Pulse:
    def __init__(self, scan: Scan, deaf_after_s: float) -> None:
        self.on_report: list[Listener] = []
        self.on_change: list[Listener] = []  # to deafness, and to hearing again
        self.fault = ""  # for which the run is ending, though nobody asked it to
        self._scan, self._deaf_after_s = scan, deaf_after_s
        self._stream = scan.source.stream if isinstance(scan.source, LiveSource) else None
        self._reason, self._dropped, self._due_s = "", 0, 0.0

    def __enter__(self) -> None:
        self.beat()

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        reason = str(error or self.fault)
        if not reason and self._stream and self._stream.has_run_dry:
            reason = self._stream.readings[0].problem or "its pipe was closed"
        _tell(self.on_report, self._health("stopped", reason))

    def beat(self) -> None:
        reason = "; ".join(self._troubles(self._stream)) if self._stream else ""
        if reason == self._reason and time.monotonic() < self._due_s and not self._has_first_drop():
            return
        health = self._health("deaf" if reason else "listening", reason)
        _tell(self.on_report, health)
        if reason != self._reason:
            log.warning(f"warning: deaf: {reason}" if reason else "hearing again")
            _tell(self.on_change, health)
        if added := health.dropped - self._dropped:
            log.warning(f"warning: the kernel dropped {counted(added, 'more frame')}")
        self._reason, self._dropped = reason, health.dropped
        self._due_s = time.monotonic() + REPORT_S

    def _has_first_drop(self) -> bool:
        feeds = self._stream.feeds if self._stream else ()
        return not self._dropped and any(feed.dropped for feed in feeds)

    def _troubles(self, stream: LiveStream) -> Iterator[str]:
        states = stream.feeds, stream.readings, stream.silent_s
        for feed, reading, silent_s in zip(*states, strict=True):
            if feed.trouble:
                yield feed.trouble
            elif 0 < self._deaf_after_s <= silent_s:
                length = duration_text(timedelta(seconds=self._deaf_after_s))
                yield f"{feed.name}: nothing heard for {length}"
            elif 0 < reading.frames == reading.unsupported:
                yield f"{feed.name}: link type {reading.unsupported_type} is not supported"

    def _health(self, state: str, reason: str) -> Health:
        summary = self._scan.source.summary
        return Health(
            sensor=self._scan.site.sensor,
            time=datetime.now(UTC),
            state=state,
            reason=reason,
            frames=summary.frames,
            dropped=summary.dropped if isinstance(summary, LiveSummary) else 0,
            inputs=self._scan.source.input_names[-MOST_INPUTS:],
            channels=list(summary.channels),
        )


def _tell(listeners: list[Listener], health: Health) -> None:
    for listener in listeners:
        listener(health)
