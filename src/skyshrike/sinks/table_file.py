"""A view's rows to Parquet or CSV, a part at a time."""

from collections.abc import Iterable, Iterator
from typing import IO

import polars as pl
from polars.io.plugins import register_io_source

ROW_GROUP_ROWS = 32_768  # Polars holds several groups at once, so larger ones cost memory


def write_csv(parts: Iterable[pl.DataFrame], file: IO[bytes]) -> None:
    for number, part in enumerate(parts):
        text = part.write_csv(include_header=number == 0, datetime_format="%Y-%m-%dT%H:%M:%S%.9fZ")
        file.write(text.encode())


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
    table.sink_parquet(file, row_group_size=ROW_GROUP_ROWS)
    if failures:
        raise failures[0]
