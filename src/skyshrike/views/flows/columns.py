"""The columns of the `flows` view, and the row in which `measures.py` works them out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skyshrike.kernels.memory import record_type
from skyshrike.views.schema import Column

FLAGS = "fin", "syn", "rst", "psh", "ack", "urg", "ece", "cwr"
DIRECTIONS = {"out": "from source to target", "back": "from target to source"}
WHOLE, REAL = "i8", "f8"


class _Field(NamedTuple):
    name: str
    kind: str
    unit: str
    meaning: str


def _spread(stem: str, unit: str, what: str) -> Iterator[_Field]:
    suffix, extreme = ("_s", REAL) if unit == "s" else ("", WHOLE)
    yield _Field(f"{stem}_mean{suffix}", REAL, unit, f"Mean {what}")
    yield _Field(f"{stem}_std{suffix}", REAL, unit, f"Standard deviation of {what}")
    yield _Field(f"{stem}_min{suffix}", extreme, unit, f"Least {what}")
    yield _Field(f"{stem}_max{suffix}", extreme, unit, f"Greatest {what}")


def _flag(flag: str) -> _Field:
    limit = " (65,535 at most)" if flag in ("ece", "cwr") else ""
    return _Field(flag, WHOLE, "", f"Packets with TCP's {flag.upper()} flag{limit}")


_IDENTITY = (
    _Field("start", WHOLE, "UTC", "Time of the first packet"),
    _Field("end", WHOLE, "UTC", "Time of the last packet"),
    _Field("protocol", WHOLE, "", "IP protocol number"),
    _Field("source", "", "", "Address of the side that opened the flow"),
    _Field("source_port", WHOLE, "", "Its port; for ICMP, the type"),
    _Field("target", "", "", "Address of the other side"),
    _Field("target_port", WHOLE, "", "Its port; for ICMP, the answering type, or else the code"),
)
_VOLUMES = (
    _Field("packets", WHOLE, "", "Packets"),
    _Field("bytes", WHOLE, "B", "IP bytes on the wire"),
    _Field("payload_bytes", WHOLE, "B", "Bytes after the transport header"),
    _Field("payload_packets", WHOLE, "", "Packets with a payload"),
)
_BOTH_WAYS = (
    _Field("duration_s", REAL, "s", "From the first packet to the last"),
    _Field("packets_per_s", REAL, "1/s", "Both directions"),
    _Field("bytes_per_s", REAL, "B/s", "Both directions"),
    _Field("back_to_out", REAL, "", "Packets back for each packet out"),
    _Field("closed", WHOLE, "", "Whether TCP closed it, by two FINs or a RST"),
    *_spread("size", "B", "IP packet size"),
    *_spread("gap", "s", "time between packets"),
    *_spread("active", "s", "time between idle periods"),
    *_spread("idle", "s", "length of silences over 5 s"),
    _Field("subflows", WHOLE, "", "Parts between silences over 1 s"),
    _Field("subflow_packets", REAL, "", "Mean packets in a subflow"),
    _Field("subflow_bytes", REAL, "B", "Mean IP bytes in a subflow"),
)
_ONE_WAY = (
    _Field("packets_per_s", REAL, "1/s", "Packet rate"),
    *_spread("size", "B", "IP packet size"),
    *_spread("gap", "s", "time between packets"),
    _Field("header_bytes", WHOLE, "B", "IP and transport headers"),
    _Field("header_min", WHOLE, "B", "Shortest IP and transport header"),
    _Field("ttl", WHOLE, "", "Hop limit of the first packet"),
    _Field("window", WHOLE, "", "TCP window of the first packet, unscaled"),
    *map(_flag, FLAGS),
    _Field("bulks", WHOLE, "", "Runs of four or more payloads with no pause or reply"),
    _Field("bulk_packets", REAL, "", "Mean packets in a bulk"),
    _Field("bulk_bytes", REAL, "B", "Mean payload of a bulk"),
    _Field("bulk_bytes_per_s", REAL, "B/s", "Rate within bulks"),
)

_WAY = record_type(**{field.name: field.kind for field in _VOLUMES + _ONE_WAY})
ADDRESS_WORDS = "source_high", "source_low", "target_high", "target_low"
# Every field is one word.
ROW = record_type(
    **{field.name: field.kind for field in _IDENTITY + _BOTH_WAYS if field.kind},
    **dict.fromkeys(ADDRESS_WORDS, WHOLE),
    out=_WAY,
    back=_WAY,
    tick=WHOLE,
    input=WHOLE,
)


def _name_of(field: str, side: str) -> str:
    """The column for one direction's field. Seconds stay at the end, as in `gap_min_out_s`."""
    is_seconds = field.startswith("gap_")
    return f"{field.removesuffix('_s')}_{side}_s" if is_seconds else f"{field}_{side}"


def _column(field: _Field, side: str | None = None) -> Column:
    if side is None:
        return Column(field.name, field.unit, field.meaning)
    return Column(_name_of(field.name, side), field.unit, f"{field.meaning}, {DIRECTIONS[side]}")


COLUMNS = (
    *map(_column, _IDENTITY),
    *(_column(field, side) for field in _VOLUMES for side in DIRECTIONS),
    *map(_column, _BOTH_WAYS),
    *(_column(field, side) for side in DIRECTIONS for field in _ONE_WAY),
)


def _places() -> Iterator[tuple[str, tuple[np.dtype, int]]]:
    for name, (kind, at, *_) in (ROW.fields or {}).items():
        if kind.fields is None:
            yield name, (kind, at)
        for field, (inner_kind, inner_at, *_) in (kind.fields or {}).items():
            yield _name_of(field, name), (inner_kind, at + inner_at)


PLACES = dict(_places())  # each field's type, and its offset in a row
