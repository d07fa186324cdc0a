"""How a view declares its columns, and the expressions that several views share."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl
import polars.selectors as cs

from skyshrike.times import NS_PER_S

TIME = pl.Datetime("ns", "UTC")


class Column(NamedTuple):
    name: str
    unit: str
    meaning: str
    formula: pl.Expr | None = None  # over the tracker's raw counts; None for the count so named

    def expression(self) -> pl.Expr:
        return (pl.col(self.name) if self.formula is None else self.formula).alias(self.name)


def select(raw: Mapping[str, np.ndarray | pl.Series], columns: Iterable[Column]) -> pl.DataFrame:
    """The columns, from a tracker's raw counts."""
    expressions = [column.expression() for column in columns]
    used = {name for expression in expressions for name in expression.meta.root_names()}
    table = pl.LazyFrame({name: raw[name] for name in used}).select(expressions)
    # Narrow counts would wrap around in a user's sums and differences.
    return table.cast({cs.integer(): pl.Int64, cs.float(): pl.Float64}).collect(engine="in-memory")


def fields(records: np.ndarray, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: records[name] for name in records.dtype.names or ()}


def seconds(nanoseconds: pl.Expr) -> pl.Expr:
    # Polars multiplies by the reciprocal, which would make 0.3 s 0.30000000000000004.
    return (nanoseconds.cast(pl.Float64) / NS_PER_S).round(9)


def per(amount: pl.Expr, count: pl.Expr) -> pl.Expr:
    """A ratio that is 0, not infinite or NaN, where there is nothing to divide by."""
    return pl.when(count > 0).then(amount / count).otherwise(0.0)
