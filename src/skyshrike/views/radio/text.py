"""Fields of frames as text, a column at a time."""

from collections.abc import Iterable
from enum import IntEnum
from functools import reduce

import numpy as np
import polars as pl

HIGH_BITS = np.uint64(0x8080_8080_8080_8080)


def texts(fields: np.ndarray) -> pl.Series:
    r"""Rows of bytes, in whole words, as valid Unicode without the padding. Null where empty.

    >>> texts(np.frombuffer(b"caf\xc3\xa9 \xff\0", np.uint8)[None]).to_list()
    ['café \\xff']
    """
    fields = np.ascontiguousarray(fields)
    raw = fields.view(f"S{fields.shape[1]}")[:, 0]
    bits = reduce(np.bitwise_or, fields.view(np.uint64).T)
    # Polars takes only valid UTF-8, and Python, which can escape the rest, is slow.
    plain = np.flatnonzero((bits != 0) & (bits & HIGH_BITS == 0))
    others = np.flatnonzero(bits & HIGH_BITS)
    escaped = [one.decode("utf-8", "backslashreplace") for one in raw[others]]
    text = pl.Series([None, *escaped], dtype=pl.String)
    text.append(pl.Series(raw[plain], dtype=pl.Binary).cast(pl.String))
    places = np.zeros(len(raw), np.uint32)
    places[np.concatenate([others, plain])] = np.arange(1, len(text))
    return text.rechunk().gather(pl.Series(places))


def looked_up(column: str, names: list[str | None]) -> pl.Expr:
    """The name at each of a column's numbers."""
    return pl.lit(pl.Series(names, dtype=pl.String)).gather(pl.col(column))


def named(column: str, members: Iterable[IntEnum]) -> pl.Expr:
    """For a column of bytes."""
    names = {one.value: one.name.lower().replace("_", "-") for one in members}
    return looked_up(column, [names.get(byte) for byte in range(256)])


def known(column: str) -> pl.Expr:
    """Null for the 0 that stands for unknown."""
    return pl.when(pl.col(column) != 0).then(column)


def channel() -> pl.Expr:
    """As announced, or else the one that the adapter was tuned to."""
    mhz = pl.col("frequency").cast(pl.Int64)
    tuned = (
        pl.when(mhz == 2484)
        .then(14)
        .when(mhz.is_between(2412, 2472))
        .then((mhz - 2407) // 5)
        .when(mhz.is_between(4910, 4980))
        .then((mhz - 4000) // 5)
        .when(mhz == 5935)
        .then(2)
        .when(mhz.is_between(5005, 5925))
        .then((mhz - 5000) // 5)
        .when(mhz.is_between(5955, 7115))
        .then((mhz - 5950) // 5)
    )
    return pl.coalesce(known("channel"), tuned)
