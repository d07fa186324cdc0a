"""What a model reads and what it answers, and how a caller's table becomes its rows.

Every method sees the same rows: float64, one column for each feature, in original units. A category
is its position in `Column.categories`. A missing value or an unseen category is NaN.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Floats, Integers, Label

MOST_CATEGORIES = 256  # a column's rarer ones count as unseen


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] | None = None  # sorted; None for a number

    def text(self, value: float) -> str:
        """A value of a row, as the user knows it."""
        if np.isnan(value):
            return "missing" if self.categories is None else "missing or unseen"
        return f"{value:.7g}" if self.categories is None else self.categories[int(value)]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    classes: tuple[Label, ...]  # sorted

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def rows(self, table: Any) -> Floats:
        """From a Polars or pandas frame by name, or from an array by position."""
        if hasattr(table, "columns") and all(isinstance(name, str) for name in table.columns):
            given = _match(self.names, table.columns)
            frame = as_frame(table[given], self.names)
        else:
            array = np.asarray(table) if hasattr(table, "shape") else np.array(table, object)
            if array.ndim != 2 or array.shape[1] != len(self.columns):
                raise InputError(
                    f"expected rows of {len(self.columns)} features, not {array.shape}"
                )
            if array.dtype.kind in "fiub" and not any(one.categories for one in self.columns):
                return np.array(array, np.float64, order="C")
            frame = as_frame(array, self.names)
        numbers = [_numbers(*pair) for pair in zip(frame, self.columns, strict=True)]
        return pl.DataFrame(numbers).to_numpy(order="c", writable=True)


def draw_schema(frame: pl.DataFrame, classes: Sequence[Label]) -> Schema:
    """Text columns are categorical, and the others are numbers."""
    return Schema(
        tuple(Column(series.name, _categories(series)) for series in frame), tuple(classes)
    )


def typical_rows(rows: Floats, labels: Integers, schema: Schema) -> Floats:
    """For each class, each number's median and each categorical column's commonest value."""
    typical = np.full((len(schema.classes), len(schema.columns)), np.nan)
    for label in range(len(schema.classes)):
        members = np.flatnonzero(labels == label)
        sample = rows[members[:: max(len(members) // 5000, 1)]]
        for at, column in enumerate(schema.columns):
            if len(values := sample[np.isfinite(sample[:, at]), at]):
                is_number = column.categories is None
                typical[label, at] = (
                    np.median(values) if is_number else np.bincount(values.astype(int)).argmax()
                )
    return typical


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common.

    >>> name_key(" Flow Duration") == name_key("flow_duration")
    True
    """
    return re.sub(r"[\s_]+", "_", name.strip().casefold())


def as_frame(table: Any, names: Sequence[str]) -> pl.DataFrame:
    """A Polars frame, a pandas frame or an array of two dimensions, under `names`."""
    if isinstance(table, pl.DataFrame):
        return pl.DataFrame(dict(zip(names, table, strict=True)))
    if hasattr(table, "iloc"):
        columns = [
            series.to_numpy()
            if series.dtype.name != "category"
            else series.map(str, "ignore").to_numpy(object)
            for _, series in table.items()
        ]
    else:
        columns = list(table.T)
    return pl.DataFrame(
        {name: _series(values) for name, values in zip(names, columns, strict=True)}
    )


def _series(values: np.ndarray) -> pl.Series:
    if values.dtype.kind != "O":
        return pl.Series(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    cells = [None if str(value) in ("None", "nan", "<NA>") else value for value in values.tolist()]
    if any(isinstance(cell, str) for cell in cells):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return pl.Series(np.array(cells, np.float64))


def _match(wanted: list[str], present: Iterable[str]) -> list[str]:
    exact = set(present)
    by_key = {name_key(name): name for name in present}
    if absent := [name for name in wanted if name_key(name) not in by_key]:
        others = f" (and {len(absent) - 1} more)" if len(absent) > 1 else ""
        raise InputError(f"the table has no column {absent[0]!r}{others}, which the model needs")
    return [name if name in exact else by_key[name_key(name)] for name in wanted]


def _categories(series: pl.Series) -> tuple[str, ...] | None:
    if not isinstance(series.dtype, pl.String | pl.Categorical | pl.Enum):
        return None
    counts = series.cast(pl.String).str.strip_chars().drop_nulls().alias("text").value_counts()
    spellings: dict[str, str] = {}
    for text in counts.sort("count", "text", descending=[True, False])["text"]:
        if text and len(spellings) < MOST_CATEGORIES:
            spellings.setdefault(text.casefold(), text)
    return tuple(spellings[key] for key in sorted(spellings))


def _numbers(series: pl.Series, column: Column) -> pl.Series:
    if column.categories is None:
        numbers = series.to_physical() if series.dtype.is_temporal() else series
        numbers = numbers.cast(pl.Float64, strict=False)
        if numbers.null_count() > series.null_count():
            text = series.filter(numbers.is_null() & series.is_not_null())[0]
            raise InputError(
                f"column {column.name!r} holds {text!r} where the model needs a number"
            )
        return numbers
    texts = series.cast(pl.String)
    codes = texts.cast(pl.Enum(column.categories), strict=False).to_physical().cast(pl.Float64)
    if codes.null_count() == texts.null_count():
        return codes
    by_key = {text.casefold(): float(code) for code, text in enumerate(column.categories)}
    spellings = {text: by_key.get(text.strip().casefold()) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(spellings, default=None, return_dtype=pl.Float64)
