"""The `mavlink` view: a row for each message."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.kernels.jit import Record, inline, kernel, widen
from skyshrike.stream.batches import Batch
from skyshrike.views.mavlink.layouts import id_of, ids_of, layout_of, names, unpack
from skyshrike.views.mavlink.messages import Messages
from skyshrike.views.mavlink.records import MESSAGE, PAYLOAD_BYTES
from skyshrike.views.mavlink.tables import IS_CAPTURED, addresses
from skyshrike.views.schema import TIME, Column

SECRETS = ids_of("SETUP_SIGNING AUTH_KEY CHANGE_OPERATOR_CONTROL WIFI_CONFIG_AP AIRLINK_AUTH")

COLUMNS = (
    Column("time", "", "When it was captured or logged", pl.col("time").cast(TIME)),
    Column("system", "", "The sender's system id"),
    Column("component", "", "The sender's component id"),
    Column("sequence", "", "The sender's count of its messages, from 0 to 255"),
    Column("message", "", "Its name, such as HEARTBEAT; UNKNOWN_ and its id if no dialect has it"),
    Column("id", "", "Its message id"),
    Column("version", "", "MAVLink 1 or 2"),
    Column("signed", "", "Whether it carries a signature, good or bad", pl.col("signed") > 0),
    Column("session", "", "Counts each flight log, or vehicle's address, and each reboot, from 1"),
    Column("source", "", "The sender's IP address; null in a flight log"),
    Column("source_port", "", "The sender's port", pl.when(IS_CAPTURED).then("source_port")),
    Column("target", "", "The receiver's IP address"),
    Column("target_port", "", "The receiver's port", pl.when(IS_CAPTURED).then("target_port")),
    Column(
        "payload",
        "",
        "Its fields in hexadecimal, which `with_fields` makes columns of; null if it is unknown, "
        "or could hold a key or a password",
    ),
)

_NUMBERS = (
    *("time", "system", "component", "sequence", "id", "version", "signed", "session"),
    *("protocol", "source_port", "target_port"),
)
_SEPARATOR = ", "
_SEPARATOR_PAIR = np.frombuffer(_SEPARATOR.encode(), np.uint16)[0]
_DIGIT_PAIRS = np.frombuffer(bytes(range(256)).hex().encode(), np.uint16)


def parts(batches: Iterable[Batch]) -> Iterator[pl.DataFrame]:
    messages, is_empty = Messages(), True
    for batch in batches:
        if frames := list(map(_raw_frame, messages.runs(batch))):
            is_empty = False
            yield _finished(pl.concat(frames))
    if is_empty:
        yield mavlink_frame(np.empty(0, MESSAGE))


def with_fields(table: pl.DataFrame, message: str) -> pl.DataFrame:
    """The view's rows for one message, with a column for each field in place of `payload`.

    Names and units are the specification's. One that the view has already starts with `field_`.
    """
    if id_of(message) in SECRETS:
        raise InputError(f"{message} can hold a key or a password, so its fields are not kept")
    rows = table.filter(pl.col("message") == message)
    digits = rows["payload"].cast(pl.String).str.pad_end(2 * PAYLOAD_BYTES, "0")
    payloads = np.frombuffer(bytes.fromhex("".join(digits)), np.uint8).reshape(-1, PAYLOAD_BYTES)
    values, rows = unpack(payloads, np.arange(len(rows)), message), rows.drop("payload")
    return rows.with_columns(
        _field(values[name]).alias(f"field_{name}" if name in rows else name)
        for name in layout_of(message).names or ()
    )


def _field(values: np.ndarray) -> pl.Series:
    if values.dtype.kind != "S":
        return pl.Series(values.copy())
    texts = [text.partition(b"\0")[0].decode(errors="replace") for text in values.tolist()]
    return pl.Series(texts, dtype=pl.String)


def mavlink_frame(records: np.ndarray) -> pl.DataFrame:
    return _finished(_raw_frame(records))


def _raw_frame(records: np.ndarray) -> pl.DataFrame:
    text = np.empty(records["length"].sum(dtype=int) + len(records), np.uint16)
    numbers = np.empty((len(_NUMBERS), len(records)), np.int64)
    _write_out(records, numbers, text)
    payloads = pl.Series([str(text.data, "ascii")]).str.split(_SEPARATOR)[0][: len(records)]
    columns = dict(zip(_NUMBERS, numbers, strict=True)) | {"payload": payloads}
    return pl.DataFrame(columns).with_columns(**addresses(records))


def _finished(raw: pl.DataFrame) -> pl.DataFrame:
    name = raw["id"].replace_strict(*_names(), default=None)
    return raw.with_columns(
        message=name.fill_null("UNKNOWN_" + raw["id"].cast(pl.String))
        if name.has_nulls()
        else name,
        # A damaged id could hide a secret among the unknown.
        payload=pl.when(name.is_not_null() & ~pl.col("id").is_in(SECRETS)).then("payload"),
    ).select(column.expression() for column in COLUMNS)


@cache
def _names() -> tuple[pl.Series, pl.Series]:
    return pl.Series(list(names())), pl.Series(list(names().values()))


@kernel
def _write_out(messages: np.ndarray, numbers: np.ndarray, text: np.ndarray) -> None:
    """In one pass over the records. `text` holds pairs of characters."""
    at = 0
    for row in range(len(messages)):
        message = messages[row]
        for column, value in enumerate(_numbers_of(message)):
            numbers[column, row] = value
        payload, digits = message.payload, text[at:]
        for index in range(message.length):
            digits[index] = _DIGIT_PAIRS[payload[index]]
        digits[message.length] = _SEPARATOR_PAIR
        at += message.length + 1


@inline
def _numbers_of(message: Record) -> tuple[int, ...]:
    """In the order of _NUMBERS."""
    return (
        widen(message.time),
        widen(message.system),
        widen(message.component),
        widen(message.sequence),
        widen(message.id),
        widen(message.version),
        widen(message.signed),
        widen(message.session),
        widen(message.protocol),
        widen(message.source_port),
        widen(message.target_port),
    )
