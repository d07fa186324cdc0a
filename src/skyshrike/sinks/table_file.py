"""A view's rows to Parquet or CSV, a part at a time."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

from skyshrike.errors import InputError
from skyshrike.sinks.plain import inert, printable

# Polars holds a few groups at once, and 280 kB about each one until the file ends.
ROW_GROUP_ROWS = 65_536


def writer_for(path: Path) -> Callable[[Iterable[pl.DataFrame], IO[bytes]], None]:
    """By the suffix. A name with none, such as a pipe's, gets CSV."""
    writers = {".parquet": write_parquet, ".pq": write_parquet, ".csv": write_csv, "": write_csv}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: unknown kind of table; end the name in .parquet or .csv")
    return writers[path.suffix.lower()]


def as_text(part: pl.DataFrame) -> pl.DataFrame:
    """For CSV: with no cell that a terminal or a spreadsheet would obey."""
    for name in part.select(pl.col(pl.String)).columns:
        risky = part[name].filter(part[name].str.contains(r"^\s*[=+\-@]|[^ -~]")).unique()
        if len(risky):
            part = part.with_columns(
                part[name].replace({one: inert(printable(one)) for one in risky})
            )
    return part


def write_csv(parts: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for number, part in enumerate(parts):
        file.write(csv_lines(part, with_header=number == 0).encode())


def csv_lines(part: pl.DataFrame, with_header: bool) -> str:
    return part.write_csv(include_header=with_header, datetime_format="%Y-%m-%dT%H:%M:%S%.9fZ")


def write_parquet(parts: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    rest = iter(parts)
    first = next(rest)
    failures: list[Exception] = []

    def source(*_: object) -> Iterator[pl.DataFrame]:
        yield first
        try:
            yield from rest
        except Exception as error:  # Polars would pass on its text alone
            failures.append(error)

    table = register_io_source(source, schema=first.schema)
    table.sink_parquet(file, compression_level=1, row_group_size=ROW_GROUP_ROWS)
    if failures:
        raise failures[0]
