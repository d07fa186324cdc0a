"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from skyshrike.errors import InputError
from skyshrike.tables.cells import stripped
from skyshrike.tables.grid import PART_CELLS, Grid, Part
from skyshrike.tables.layouts import layout_named, layout_numbered

# Polars decodes a whole row group for any slice of it, so several parts are read at once.
PARTS_IN_SLICE = 8
MOST_TEXT_BYTES = 256 << 20  # in a part; the file may hold one long text for any number of rows


def read_parquet(path: Path) -> Grid:
    table = pl.scan_parquet(path.absolute(), glob=False)
    with _refusing_damage():
        kinds = table.collect_schema()
    names, is_number = kinds.names(), [kind.is_numeric() for kind in kinds.dtypes()]
    layout = layout_numbered(names, is_number) or layout_named(names)
    return Grid(names, _parts(table, PART_CELLS // max(len(names), 1)), layout)


def _parts(table: pl.LazyFrame, part_rows: int) -> Iterator[Part]:
    first = 0
    while True:
        with _refusing_damage():
            rows = table.slice(first, part_rows * PARTS_IN_SLICE).collect()
        if rows.is_empty():
            return
        for cells in rows.iter_slices(part_rows):
            _check_text(cells)
            yield Part.of_rows(_like_text(cells), first)
            first += len(cells)


def _check_text(cells: pl.DataFrame) -> None:
    sizes = cs.string().str.len_bytes(), (cs.categorical() | cs.enum()).cat.len_bytes()
    totals = cells.select(one.cast(pl.Int64).sum() for one in sizes)
    if sum(one.item() for one in totals) > MOST_TEXT_BYTES:
        raise InputError(
            f"{len(cells):,} of its rows hold over {MOST_TEXT_BYTES >> 20} MiB of text;"
            " remove the columns of long texts"
        )


def _like_text(cells: pl.DataFrame) -> pl.DataFrame:
    """Numbers and text, as a CSV of the same table would give."""
    return cells.with_columns(
        stripped((cs.string() | cs.categorical() | cs.enum()).cast(pl.String)),
        cs.duration().dt.total_seconds(fractional=True),
        (cs.decimal() | cs.by_dtype(pl.Null)).cast(pl.Float64),
    )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError("a Parquet file that is cut off or damaged; copy it again") from error
