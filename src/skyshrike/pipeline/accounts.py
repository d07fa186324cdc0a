"""From a stream's counters to its summary."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Protocol

import numpy as np

from skyshrike.decode.records import Kind, Layer
from skyshrike.stream.batches import EVICTED
from skyshrike.stream.packets import PacketStream
from skyshrike.summary import InputSummary, Summary
from skyshrike.times import from_nanoseconds

HELD = {
    Kind.IP: "IP",
    Kind.ARP: "ARP",
    Kind.PROTECTED: "protected 802.11 data",
    Kind.STATION: "other 802.11",
    Kind.BLUETOOTH: "Bluetooth",
    Kind.TELEMETRY: "telemetry",
}
FAULTS = {
    Layer.UNSUPPORTED_LINK: "unsupported link type",
    Layer.CUT_SHORT: "cut short",
    Layer.BAD_RADIO_HEADER: "bad radio header",
    Layer.BAD_RADIO_CHECKSUM: "bad radio checksum",
    Layer.BAD_IP_HEADER: "bad IP header",
    Layer.BAD_TCP_HEADER: "bad TCP header",
    Layer.TOO_MANY_LAYERS: "too many layers",
}
CAUSES = {Layer.OTHER_PROTOCOL: "other protocol", Layer.RADIO_CONTROL: "802.11 control"} | FAULTS


class Evicting(Protocol):
    @property
    def evictions(self) -> int: ...


def summarise(stream: PacketStream, tables: Iterable[tuple[str, Evicting]]) -> Summary:
    tally, totals = stream.tally, stream.tally.totals
    evictions = Counter({name: int(stream.batcher.counts[name]) for name in EVICTED})
    for name, table in tables:
        evictions[name] += table.evictions
    is_timed = totals["last_time"] > 0
    return Summary(
        inputs=[InputSummary(one.input.name, one.frames, one.problem) for one in stream.readings],
        frames=int(totals["frames"]),
        bytes=int(totals["wire_bytes"]),
        start=from_nanoseconds(totals["first_time"]) if is_timed else None,
        end=from_nanoseconds(totals["last_time"]) if is_timed else None,
        read=_named(tally.kinds, HELD),
        skipped=_named(tally.skipped, CAUSES),
        partly_read=_named(tally.partial, FAULTS),
        duplicates=int(stream.batcher.counts["duplicates"]),
        retransmissions=int(stream.batcher.counts["retransmissions"]),
        channels={
            mhz: int(tally.frequencies[mhz])
            for mhz in np.flatnonzero(tally.frequencies).tolist()
            if mhz
        },
        evictions=dict(+evictions),
    )


def warn_of_problems(summary: Summary) -> None:
    """For Python callers, who see no closing line."""
    for problem in filter(None, (*summary.problems, summary.overflow)):
        warnings.warn(problem, stacklevel=3)


def _named(counts: np.ndarray, names: Mapping[Kind, str] | Mapping[Layer, str]) -> dict[str, int]:
    return {name: int(counts[code]) for code, name in names.items() if counts[code]}
