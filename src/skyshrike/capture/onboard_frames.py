"""Columns of MAVLink fields, written as the records of a telemetry log.

The layouts are pymavlink's. Its own packing takes a message at a time, and several times as long as
reading the onboard log.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from pymavlink.dialects.v20 import all as mavlink

from skyshrike.capture.mavlink import CHECKSUM_BYTES, V2, V2_HEADER_BYTES, checksum_of
from skyshrike.capture.tlog import STAMP_BYTES
from skyshrike.kernels.jit import inline, kernel, widen
from skyshrike.kernels.memory import record_type
from skyshrike.kernels.wire import Bytes

MESSAGES_PER_PART = 8192
PAYLOAD_BYTES = 64  # enough for the messages of navigation
LONGEST_RECORD_BYTES = STAMP_BYTES + V2_HEADER_BYTES + PAYLOAD_BYTES + CHECKSUM_BYTES
AUTOPILOT = mavlink.MAV_COMP_ID_AUTOPILOT1

_MESSAGE = record_type(time_us="i8", id="u4", seed="u4", payload=("u1", PAYLOAD_BYTES))


class Series(NamedTuple):
    """Messages of one type. Each field is a column or one value; those left out are zero."""

    message: str
    times_us: np.ndarray
    fields: dict[str, Any]


def messages_of(series: Series) -> np.ndarray:
    kind = getattr(mavlink, f"MAVLink_{series.message.lower()}_message")
    c_types = dict(zip(kind.fieldnames, kind.fieldtypes, strict=True))
    layout = np.dtype([(name, _number_type(c_types[name])) for name in kind.ordered_fieldnames])
    messages = np.zeros(len(series.times_us), _MESSAGE)
    messages["time_us"], messages["id"], messages["seed"] = series.times_us, kind.id, kind.crc_extra
    sent = messages["payload"][:, : layout.itemsize].view(layout)[:, 0]
    fields = {"time_usec": series.times_us, "time_boot_ms": series.times_us // 1000} | series.fields
    for name in fields.keys() & c_types:
        sent[name] = _fitted(fields[name], layout[name])
    return messages


def records(messages: np.ndarray, system: int) -> Iterator[bytes]:
    """In time order. `time_us` counts from 1970."""
    order = messages["time_us"].argsort(kind="stable")
    out = np.empty(MESSAGES_PER_PART * LONGEST_RECORD_BYTES, np.uint8)
    for first in range(0, len(order), MESSAGES_PER_PART):
        part = messages.take(order[first : first + MESSAGES_PER_PART])
        yield out[: _write(part, system, first, out)].tobytes()


def _number_type(c_type: str) -> np.dtype:
    return np.dtype("float32" if c_type == "float" else c_type.removesuffix("_t")).newbyteorder("<")


def _fitted(values: Any, kind: np.dtype) -> np.ndarray:
    """Held to what the field can carry."""
    with np.errstate(all="ignore"):
        numbers = np.nan_to_num(np.asarray(values, float))
        if kind.kind != "f":
            numbers = numbers.round().clip(np.iinfo(kind).min, np.iinfo(kind).max)
        return numbers.astype(kind)


@kernel
def _write(messages: np.ndarray, system: int, sequence: int, out: Bytes) -> int:
    at = 0
    for row in range(len(messages)):
        message, length = messages[row], PAYLOAD_BYTES
        while length > 1 and not message.payload[length - 1]:
            length -= 1
        for shift in range(56, -1, -8):  # the two low bits would name a link
            at = _put(out, at, (message.time_us & ~3) >> shift, 1)
        start = at
        at = _put(out, at, V2 | length << 8, 4)
        at = _put(out, at, (sequence + row & 0xFF) | system << 8 | AUTOPILOT << 16, 3)
        at = _put(out, at, widen(message.id), 3)
        for byte in message.payload[:length]:
            at = _put(out, at, widen(byte), 1)
        at = _put(out, at, checksum_of(out[start + 1 : at], widen(message.seed)), CHECKSUM_BYTES)
    return at


@inline
def _put(out: Bytes, at: int, value: int, size: int) -> int:
    for byte in range(size):
        out[at + byte] = value >> 8 * byte & 0xFF
    return at + size
