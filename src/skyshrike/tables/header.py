"""Finding the separator and the header in the first lines of a text table."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from statistics import median_high
from typing import NamedTuple

from skyshrike.errors import InputError
from skyshrike.tables.layouts import Layout, layout_named, layout_numbered, layout_unheaded
from skyshrike.tables.text import unquoting

# The comma is last, and so loses a tie: it may stand in numbers, and the others seldom do.
SEPARATORS = "\t;|,"
_NOT_IPV4 = r"(?!\d+(\.\d+){3}$)"
_NUMBER = re.compile(_NOT_IPV4 + r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)


class Header(NamedTuple):
    separator: str
    names: list[str]
    layout: Layout
    lines_above: int
    lines: int  # that it takes up itself; 0 where the layout supplies the names


class _Row(NamedTuple):
    cells: list[str]
    start: int  # among the lines
    end: int

    @property
    def filled(self) -> list[str]:
        """Up to the last cell that holds anything."""
        last = max((at for at, cell in enumerate(self.cells) if cell), default=-1)
        return self.cells[: last + 1]


def find_header(lines: list[str]) -> Header:
    readings = {separator: list(_rows(lines, separator)) for separator in SEPARATORS}
    separator = max(SEPARATORS, key=lambda separator: _agreement(readings[separator]))
    if not (rows := readings[separator]):
        raise InputError("it holds no rows; name a table")
    row = _first_wide(rows)
    cells = row.filled
    if unheaded := layout_unheaded(_are_numbers(cells)):
        layout, names = unheaded
        return Header(separator, names, layout, row.start, 0)

    below = next((one.cells for one in rows if one.start >= row.end), [])
    numbered = layout_numbered(cells, _are_numbers(below))
    if _is_data(cells) and not (numbered or _is_numbering(cells)):
        raise InputError(
            f"line {row.start + 1} holds values, not column names; put a header on the first line"
        )
    return Header(separator, cells, numbered or layout_named(cells), row.start, row.end - row.start)


def _rows(lines: list[str], separator: str) -> Iterator[_Row]:
    reader = unquoting(lines, separator)
    start = 0
    with suppress(csv.Error):  # reading the rows reports it, with its line
        for cells in reader:
            row = _Row([cell.strip() for cell in cells], start, reader.line_num)
            if any(row.cells):
                yield row
            start = reader.line_num


def _usual_width(rows: list[_Row]) -> int:
    """The width of the rows that hold the most cells between them."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: width * counts[width], default=0)


def _agreement(rows: list[_Row]) -> float:
    width = _usual_width(rows)
    return sum(len(row.cells) == width for row in rows) / len(rows) if width > 1 else 0


def _first_wide(rows: list[_Row]) -> _Row:
    """Titles are narrower than the table, and a row of group names repeats itself."""
    width = _usual_width(rows)
    usual = [row for row in rows if len(row.cells) == width]
    filled = median_high(len(row.filled) for row in usual[len(usual) // 2 :])
    for row in rows:
        is_full = len(row.filled) >= filled and len(set(row.filled)) > filled / 2
        if is_full or (sum(map(bool, row.cells)) > filled / 2 and _is_data(row.filled)):
            return row
    return usual[0]


def _are_numbers(cells: list[str]) -> list[bool]:
    return [bool(_NUMBER.fullmatch(cell)) for cell in cells]


def _is_data(cells: list[str]) -> bool:
    is_named = any(cell.lower() in ("label", "class", "target") for cell in cells)
    return not is_named and sum(_are_numbers(cells)) > len(cells) / 3


def _is_numbering(cells: list[str]) -> bool:
    """pandas writes 0, 1, 2, … above a table that had no header."""
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell)]
    counts = ([str(first + at) for at in range(len(numbers))] for first in (0, 1))
    return len(numbers) > 2 and numbers in counts
