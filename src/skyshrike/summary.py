"""The account that ends every run, so that deafness cannot read as all clear."""

from datetime import datetime

import msgspec

from skyshrike.words import counted


class InputSummary(msgspec.Struct, frozen=True):
    name: str
    frames: int
    problem: str | None  # why some or all of it could not be used
    format: str | None = None  # of a flow log, whose `frames` are its rows

    @property
    def extent(self) -> str:
        return counted(self.frames, "row" if self.format else "frame")


class Summary(msgspec.Struct, frozen=True, kw_only=True):
    """Every frame is counted once in `read` or in `skipped`. A log's row counts as a frame."""

    inputs: list[InputSummary]
    frames: int
    bytes: int  # on the wire
    start: datetime | None
    end: datetime | None
    read: dict[str, int]  # by what the frame held
    skipped: dict[str, int]  # by cause
    partly_read: dict[str, int]  # counted in flows, but with a later header missing or damaged
    duplicates: int  # packets or rows left out because another adapter or input had them too
    retransmissions: int  # radio frames that were sent again
    channels: dict[int, int]  # frames by MHz
    evictions: dict[str, int]  # rows that a full table ended early, cut short or turned away
    not_run: dict[str, str] = {}  # detectors, each with the reason
    incidents: dict[str, int] = {}  # by severity
    ignored: int = 0  # incidents that the site file ruled out
    rows: int = 0  # of flow logs, among `frames`
    other_logs: int = 0  # of Zeek's, which hold no flows and were passed over

    @property
    def extent(self) -> str:
        """How much was read, in frames, rows or both."""
        frames, rows = counted(self.frames - self.rows, "frame"), counted(self.rows, "row")
        if not any(entry.format for entry in self.inputs):
            return frames
        return f"{frames} and {rows}" if self.frames > self.rows else rows

    @property
    def overflow(self) -> str | None:
        """A warning, if any table was full."""
        if not self.evictions:
            return None
        counts = ", ".join(f"{name} {count:,}" for name, count in self.evictions.items())
        return f"tables were full and gave up rows ({counts}), so faint activity may be missed"

    @property
    def problems(self) -> list[str]:
        return [entry.problem for entry in self.inputs if entry.problem]
