"""The features that a model needs, from a table of any length."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from skyshrike.errors import InputError
from skyshrike.methods.schema import Schema
from skyshrike.tables.cells import Numbers, categories
from skyshrike.tables.grid import Grid, Part, Remarks
from skyshrike.tables.naming import find_columns, named_parts
from skyshrike.tables.source import open_grid


class Selection:
    """Takes a model's columns from the parts of one table, as the kinds that the model knows."""

    def __init__(self, schema: Schema, grid: Grid) -> None:
        self.columns = dict(zip(find_columns(schema.names, grid), schema.columns, strict=True))
        self._numbers = Numbers(grid.may_have_decimal_commas)

    def features(self, part: Part) -> pl.DataFrame:
        for name in self.columns:
            if (kind := part.cells[name].dtype).is_nested() or kind == pl.Binary:
                raise InputError(f"column {name!r} holds neither numbers nor text; convert it")
        numeric = [name for name, column in self.columns.items() if column.categories is None]
        numbers = self._numbers.read(part._replace(cells=part.cells.select(numeric)))
        return pl.DataFrame(
            {
                column.name: numbers[name] if name in numbers else categories(part.cells[name])
                for name, column in self.columns.items()
            }
        )


class FeatureStream:
    """Frames that hold every row once, in order. Labels and other columns are not looked at."""

    def __init__(self, schema: Schema, path: Path | str) -> None:
        self._schema, self._path = schema, Path(path)
        self.rows = 0  # so far
        self.notes = Remarks()  # complete once the rows are

    def __iter__(self) -> Iterator[pl.DataFrame]:
        with open_grid(self._path, "test", keeps_gaps=True) as grid:
            self.rows, self.notes = 0, grid.remarks
            selection = Selection(self._schema, grid)
            for part in named_parts(grid):
                self.rows += len(part.cells)
                yield selection.features(part)

    def row(self, position: int) -> pl.DataFrame:
        """One row, counted from 0. The table is read no further than it."""
        for frame in self:
            if position < self.rows:
                return frame.slice(position - self.rows, 1)
        raise InputError(
            f"{self._path}: there is no row {position}; its rows count from 0 to {self.rows - 1}"
        )
