"""The account that ends every run, so that deafness cannot read as all clear."""

from datetime import datetime

import msgspec


class InputSummary(msgspec.Struct, frozen=True):
    name: str
    frames: int
    problem: str | None  # why some or all of it could not be used


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """Every frame is counted once in `read` or in `skipped`."""

    inputs: list[InputSummary]
    frames: int
    bytes: int  # on the wire
    start: datetime | None
    end: datetime | None
    read: dict[str, int]  # by what the frame held
    skipped: dict[str, int]  # by cause
    partly_read: dict[str, int]  # counted in flows, but with a later header missing or damaged
    duplicates: int  # packets left out because another adapter or capture had them too
    retransmissions: int  # radio frames that were sent again
    channels: dict[int, int]  # frames by MHz
    evictions: dict[str, int]  # rows that a full table gave up early
    not_run: dict[str, str] = {}  # detectors, each with the reason
    incidents: dict[str, int] = {}  # by severity
    ignored: int = 0  # incidents that the site file ruled out

    @property
    def problems(self) -> list[str]:
        return [entry.problem for entry in self.inputs if entry.problem]
