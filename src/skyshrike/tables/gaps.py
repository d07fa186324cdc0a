"""Gaps: rows of a text table whose cells are all there, and all empty.

Among the data, a gap keeps its place, so that a result for each row lines up with the table.
Below the data it is only a spreadsheet's padding. A blank line is no gap, even in a table of one
column, as doubled line ends put one after every row.
"""

from collections.abc import Iterator

import polars as pl

from skyshrike.tables.grid import PART_CELLS, Part, Remarks

EMPTY_ROW = "empty row"


def without_last_gaps(parts: Iterator[Part], remarks: Remarks) -> Iterator[Part]:
    lines, like = range(0), pl.DataFrame()  # of the gaps since the last data
    for part in parts:
        is_gap = part.cells.select(pl.all_horizontal(pl.all().is_null())).to_series()
        if end := 0 if is_gap.all() else (~is_gap).arg_true()[-1] + 1:
            for gaps in _gaps(lines, like):
                _note(gaps.places, remarks)
                yield gaps
            _note(part.places.head(end).filter(is_gap.head(end)), remarks)
            yield Part(part.cells.head(end), part.places.head(end))
            lines = range(0)
        if count := len(is_gap) - end:
            first = lines.start or part.places[end]
            lines, like = range(first, first + len(lines) + count), part.cells.clear()
    for gaps in _gaps(lines, like):
        remarks.count("skipped {}", EMPTY_ROW, gaps.places)


def _note(places: pl.Series, remarks: Remarks) -> None:
    remarks.count("took every value for missing in {}", EMPTY_ROW, places)


def _gaps(lines: range, like: pl.DataFrame) -> Iterator[Part]:
    rows = PART_CELLS // max(like.width, 1)
    for at in range(0, len(lines), rows):
        places = pl.Series("line", lines[at : at + rows])
        yield Part(like.clear(len(places)), places)
