"""What a model reads and what it answers, and how a caller's table becomes its rows.

Every method sees the same rows: float64, one column for each feature, in original units. A category
is its position in `Column.categories`. A missing value or an unseen category is NaN.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.arrays import Floats, Integers, Label

MOST_CATEGORIES = 256  # a column's rarer ones count as unseen
FEW_ROWS = 64  # Python reads these sooner than Polars gets through their columns
_PLAIN_NUMBERS = {int, float, bool, np.int64, np.float64, type(None)}
_PLAIN_TYPES = {
    pl.Float64,
    pl.Float32,
    pl.Int64,
    pl.Int32,
    pl.UInt64,
    pl.UInt32,
    pl.UInt16,
    pl.UInt8,
}
_GAPS = ("None", "nan", "<NA>", "NaT")  # how Python, NumPy and pandas print a missing cell
_TEXT = pl.String | pl.Categorical | pl.Enum


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] | None = None  # sorted; None for a number

    def text(self, value: float) -> str:
        """A value of a row, as the user knows it."""
        if np.isnan(value):
            return "missing" if self.categories is None else "missing or unseen"
        return f"{value:.10g}" if self.categories is None else self.categories[int(value)]

    def code(self, text: str) -> float | None:
        """A category's value in a row, whatever its case and padding. None if it is unseen."""
        return self._codes.get(text.strip().casefold())

    @cached_property
    def _codes(self) -> dict[str, float]:
        return {text.casefold(): float(code) for code, text in enumerate(self.categories or ())}

    @cached_property
    def enum(self) -> pl.Enum:
        return pl.Enum(self.categories or ())


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    classes: tuple[Label, ...]  # sorted

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def rows(self, table: Any) -> Floats:
        """From a Polars or pandas frame by name, or from an array by position."""
        few = self.few_rows(table)
        return np.array(self.by_column(table)).T.copy() if few is None else few

    def few_rows(self, table: Any) -> Floats | None:
        """The same, quickly, or None: for few rows, with text in categories and nowhere else."""
        if not (rows := self._few_cells(table)):
            return None
        for row in rows:
            if len(row) != len(self.columns):
                return None
            for at in self._categorical:
                if not isinstance(row[at], str):
                    return None
                row[at] = self.columns[at].code(row[at])
            if not _PLAIN_NUMBERS.issuperset(map(type, row)):
                return None
        return np.array(rows, np.float64)

    def _few_cells(self, table: Any) -> list[list[Any]]:
        if isinstance(table, pl.DataFrame) and len(table) <= FEW_ROWS:
            places = _places(self._names, tuple(table.columns))
            return [[row[at] for at in places] for row in table.iter_rows(buffer_size=0)]
        if isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.kind in "fiubOU":
            return table.tolist() if len(table) <= FEW_ROWS else []
        if isinstance(table, list) and len(table) <= FEW_ROWS:
            return [list(row) if isinstance(row, list | tuple) else [] for row in table]
        return []

    @cached_property
    def _names(self) -> tuple[str, ...]:
        return tuple(self.names)

    @cached_property
    def _categorical(self) -> list[int]:
        return [at for at, column in enumerate(self.columns) if column.categories is not None]

    def by_column(self, table: Any) -> list[Floats]:
        """The same values, in arrays that may be the table's own."""
        if hasattr(table, "columns") and all(isinstance(name, str) for name in table.columns):
            places = _places(self._names, tuple(table.columns))
            if isinstance(table, pl.DataFrame):
                present = table.get_columns()
                given = [present[at] for at in places]
            else:
                given = _series_of(table.iloc[:, places])
        else:
            array = np.asarray(table) if hasattr(table, "shape") else np.array(table, object)
            if array.ndim != 2 or array.shape[1] != len(self.columns):
                raise InputError(
                    f"expected rows of {len(self.columns)} features, not {array.shape}"
                )
            if array.dtype.kind in "fiub" and not self._categorical:
                return list(np.asarray(array, np.float64).T)
            given = _series_of(array)
        return [_numbers(*pair) for pair in zip(given, self.columns, strict=True)]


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
    columns = table if isinstance(table, pl.DataFrame) else _series_of(table)
    return pl.DataFrame(dict(zip(names, columns, strict=True)))


def _series_of(table: Any) -> list[pl.Series]:
    if not hasattr(table, "iloc"):
        return list(map(_series, table.T))
    return [
        _series(
            series.map(str, "ignore").to_numpy(object)
            if series.dtype.name == "category"
            else series.to_numpy()
        )
        for _, series in table.items()
    ]


def _series(values: np.ndarray) -> pl.Series:
    if values.dtype.kind in "mM":
        return pl.Series(values.astype(f"{values.dtype.kind}8[us]"))
    if values.dtype.kind != "O":
        return pl.Series(np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    cells = values.tolist()
    kinds = set(map(type, cells))
    if kinds == {str}:
        return pl.Series(cells, dtype=pl.String)
    cells = [None if not isinstance(cell, str) and str(cell) in _GAPS else cell for cell in cells]
    if any(issubclass(kind, str) for kind in kinds):
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)
    return pl.Series(np.array(cells, np.float64))


@lru_cache(maxsize=64)
def _places(wanted: tuple[str, ...], present: tuple[str, ...]) -> list[int]:
    """A column that is wanted by its exact name does not stand in for another spelling too."""
    counts, claimed = Counter(present), set(wanted)
    spare = {name_key(name): name for name in counts if name not in claimed}
    found = {name: name if name in counts else spare.pop(name_key(name), None) for name in wanted}
    if absent := [name for name, given in found.items() if given is None]:
        others = f" (and {len(absent) - 1} more)" if len(absent) > 1 else ""
        raise InputError(f"the table has no column {absent[0]!r}{others}, which the model needs")
    given = [name for name in found.values() if name is not None]
    if repeated := [name for name in given if counts[name] > 1]:
        raise InputError(f"the table has several columns {repeated[0]!r}; keep one")
    places = {name: at for at, name in enumerate(present)}
    return [places[name] for name in given]


def _categories(series: pl.Series) -> tuple[str, ...] | None:
    if not isinstance(series.dtype, _TEXT):
        return None
    counts = series.cast(pl.String).str.strip_chars().drop_nulls().alias("text").value_counts()
    spellings: dict[str, str] = {}
    for text in counts.sort("count", "text", descending=[True, False])["text"]:
        if text and len(spellings) < MOST_CATEGORIES:
            spellings.setdefault(text.casefold(), text)
    return tuple(spellings[key] for key in sorted(spellings))


def _numbers(series: pl.Series, column: Column) -> Floats:
    # A cast in Polars costs more than a hundred rows do.
    is_plain = column.categories is None and type(series.dtype) in _PLAIN_TYPES
    return np.asarray((series if is_plain else _cast(series, column)).to_numpy(), np.float64)


def _cast(series: pl.Series, column: Column) -> pl.Series:
    if series.dtype.is_nested() or isinstance(series.dtype, pl.Binary | pl.Object):
        raise InputError(f"column {column.name!r} holds {series.dtype}, not numbers or text")
    if column.categories is not None:
        return _codes(series.cast(pl.String), column)
    if isinstance(series.dtype, _TEXT):
        return _parsed(series.cast(pl.String).alias(column.name))
    # Times become seconds, whatever unit a library keeps them in.
    if isinstance(series.dtype, pl.Date | pl.Datetime):
        return series.dt.epoch("us") / 1e6
    if isinstance(series.dtype, pl.Duration | pl.Time):
        return series.cast(pl.Duration("us")).to_physical() / 1e6
    return series.cast(pl.Float64)


def _parsed(texts: pl.Series) -> pl.Series:
    texts = texts.str.strip_chars()
    numbers = texts.cast(pl.Float64, strict=False)
    if len(words := texts.filter(numbers.is_null() & (texts != ""))):
        raise InputError(f"column {texts.name!r} holds {words[0]!r} where the model needs a number")
    return numbers


def _codes(texts: pl.Series, column: Column) -> pl.Series:
    codes = texts.cast(column.enum, strict=False).to_physical()
    if codes.null_count() == texts.null_count():
        return codes
    spellings = {text: column.code(text) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(spellings, default=None, return_dtype=pl.Float64)
