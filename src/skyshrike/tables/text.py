"""From bytes to lines, and from lines to cells, for tables and flow logs alike."""

import codecs
import csv
from collections.abc import Iterable
from typing import Any

import polars as pl

MOST_LINE_CHARACTERS = 1_000_000
HEAD_LINES, HEAD_CHARACTERS = 100, 2 * MOST_LINE_CHARACTERS  # in which the header is sought
NUL = "\0"  # no table holds it, so it can join cells
BOM = "\ufeff"


def encoding_of(head: bytes) -> str:
    """Excel and PowerShell write both."""
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "utf-16" if is_wide else "utf-8-sig"


def unquoting(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader`. It is slow, but unlike Polars it takes padding around quotes."""
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def split_cells(rows: pl.Series, separator: str, width: int) -> tuple[pl.DataFrame, pl.Series]:
    """The first `width` cells of each row, and the rest of it. Null past the row's end."""
    cells = rows.str.splitn(separator, width + 1).struct.unnest()
    return cells, cells.drop_in_place(cells.columns[-1])
