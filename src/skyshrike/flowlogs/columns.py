"""From a block of a log's lines, delimited or JSON, to the columns that are wanted.

Polars parses them as their types, or failing that as text. Only a block that it refuses even so is
read line by line, so that a bad line costs no more than itself.
"""

import csv
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import polars as pl
from polars.exceptions import PolarsError

from skyshrike.flowlogs.lines import text_lines
from skyshrike.tables.text import NUL, split_cells, unquoting

Kinds = Mapping[str, type[pl.DataType]]
Keys = tuple[str, ...]  # that lead to a value in a JSON record


class Columns(ABC):
    """Reads a row for each line of a block. A column that is not of its kind comes as text."""

    def __init__(self, kinds: Kinds) -> None:
        self._kinds = dict(kinds)

    def read(self, block: bytes) -> pl.DataFrame:
        with suppress(PolarsError):
            return self._parse(block, self._kinds)
        try:
            cells = self._parse(block, dict.fromkeys(self._kinds, pl.String))
        except PolarsError:
            cells = self._salvage(text_lines(block))
        for name, kind in self._kinds.items():
            if cells[name].cast(kind, strict=False).null_count() > cells[name].null_count():
                self._kinds[name] = pl.String
        return cells

    @abstractmethod
    def _parse(self, block: bytes, kinds: Kinds) -> pl.DataFrame: ...

    @abstractmethod
    def _salvage(self, lines: list[str]) -> pl.DataFrame:
        """The columns as text."""


class DelimitedColumns(Columns):
    def __init__(self, kinds: Kinds, places: Mapping[str, int], separator: str, unset: str) -> None:
        # Among semicolons, 1.234 may be a whole number.
        super().__init__(dict.fromkeys(kinds, pl.String) if separator == ";" else kinds)
        names = {at: name for name, at in places.items()}
        self._names = [names.get(at, str(at)) for at in range(max(names) + 1)]
        self._separator, self._unset = separator, unset

    def _parse(self, block: bytes, kinds: Kinds) -> pl.DataFrame:
        is_quoted = b'"' in block
        cells = pl.scan_csv(
            block,
            has_header=False,
            separator=self._separator,
            quote_char='"' if is_quoted else None,
            schema={name: kinds.get(name, pl.String) for name in self._names},
            null_values=self._unset,
            raise_if_empty=False,
            truncate_ragged_lines=True,
            extra_columns="ignore",
            missing_columns="insert",
        )
        table = cells.select(*kinds).collect()
        if is_quoted and (len(table) < block.count(b"\n") or _holds_quotes(table)):
            raise pl.exceptions.ComputeError("a quote is left open, or has padding before it")
        return table

    def _salvage(self, lines: list[str]) -> pl.DataFrame:
        places = [self._names.index(name) for name in self._kinds]

        def wanted(line: str) -> str:
            with suppress(csv.Error):  # a cell is too long
                cells = next(unquoting([line], self._separator))
                return NUL.join(cells[at] if at < len(cells) else "" for at in places)
            return line

        table, _ = split_cells(pl.Series(map(wanted, lines), dtype=pl.String), NUL, len(places))
        table.columns = list(self._kinds)
        return table.select(pl.when(~pl.all().is_in(["", self._unset])).then(pl.all()))


def _holds_quotes(table: pl.DataFrame) -> bool:
    return any(one.str.contains('"', literal=True).any() for one in table.select(pl.col(pl.String)))


class JsonColumns(Columns):
    def __init__(self, kinds: Kinds, places: Mapping[str, Keys]) -> None:
        super().__init__(kinds)
        self._places = places

    def _parse(self, block: bytes, kinds: Kinds) -> pl.DataFrame:
        schema: dict[str, Any] = {}
        columns = {}
        for name, (key, *inner) in self._places.items():
            if inner:
                fields = dict(schema.get(key, ())) | {inner[0]: kinds[name]}
                schema[key], columns[name] = pl.Struct(fields), pl.col(key).struct[inner[0]]
            else:
                schema[key], columns[name] = kinds[name], pl.col(key)
        return pl.read_ndjson(block.lstrip() or b"{}", schema=schema).select(**columns)

    def _salvage(self, lines: list[str]) -> pl.DataFrame:
        columns: dict[str, list[str | None]] = {name: [] for name in self._places}
        for line in filter(str.strip, lines):
            values = dict(json_values(line))
            for name, keys in self._places.items():
                columns[name].append(_as_text(values.get(keys)))
        return pl.DataFrame(columns, dict.fromkeys(columns, pl.String))


def _as_text(value: Any) -> str | None:
    """JSON may hold half of a surrogate pair, which UTF-8 cannot."""
    return None if value is None else str(value).encode(errors="replace").decode()


def json_values(line: str) -> Iterator[tuple[Keys, Any]]:
    """What the record on a line holds, to two levels. Nothing if it is no record."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return
    for key, value in record.items() if isinstance(record, dict) else ():
        if isinstance(value, dict):
            yield from (((key, inner), one) for inner, one in value.items())
        else:
            yield (key,), value
