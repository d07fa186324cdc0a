"""Fields of frames as text, a column at a time."""

from collections.abc import Iterable
from enum import IntEnum

import numpy as np
import polars as pl

from skyshrike.views.radio.records import air_text


def as_bytes(fields: np.ndarray) -> np.ndarray:
    """Rows of bytes as NumPy's byte strings, which drop the padding."""
    return np.ascontiguousarray(fields).view(f"S{fields.shape[1]}")[:, 0]


def texts(fields: np.ndarray) -> pl.Series:
    """Null where a field is empty."""
    raw = pl.Series(as_bytes(fields), dtype=pl.Binary)
    distinct = raw.unique()
    text = pl.Series([air_text(one) or None for one in distinct], dtype=pl.String)
    return raw.replace_strict(distinct, text, return_dtype=pl.String).cast(pl.String)


def named(column: str, members: Iterable[IntEnum]) -> pl.Expr:
    names = {one.value: one.name.lower().replace("_", "-") for one in members}
    return pl.col(column).replace_strict(names, default=None, return_dtype=pl.String)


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
        .when(mhz.is_between(5005, 5925))
        .then((mhz - 5000) // 5)
        .when(mhz.is_between(5955, 7115))
        .then((mhz - 5950) // 5)
    )
    return pl.coalesce(known("channel"), tuned)
