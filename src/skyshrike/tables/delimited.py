"""CSV and its kin, to cells of text with the line that each row stands on."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import polars as pl

from skyshrike.errors import InputError
from skyshrike.tables.cells import stripped
from skyshrike.tables.gaps import EMPTY_ROW, without_last_gaps
from skyshrike.tables.grid import PART_CELLS, Grid, Part, Remarks
from skyshrike.tables.header import Header, find_header
from skyshrike.tables.text import (
    BOM,
    HEAD_CHARACTERS,
    HEAD_LINES,
    MOST_LINE_CHARACTERS,
    NUL,
    encoding_of,
    split_cells,
    unquoting,
)
from skyshrike.words import counted

PART_CHARACTERS = 4 * PART_CELLS
UNDECODED = "\ufffd"


class _Rows(NamedTuple):
    texts: pl.Series  # without quotes
    places: pl.Series
    mark: str  # which stands between their cells, and in none


def read_delimited(stream: io.BufferedReader, keeps_gaps: bool) -> Grid:
    lines = _lines(io.TextIOWrapper(stream, encoding_of(stream.peek()), errors="replace"))
    head = _block(islice(lines, HEAD_LINES), HEAD_CHARACTERS)
    header, remarks = find_header(head), Remarks()
    above = pl.Series("line", range(1, header.lines_above + 1))
    remarks.count("skipped {} above the table", "line", above)
    passed = header.lines_above + header.lines
    runs = _rows(chain(head[passed:], lines), passed + 1, header.separator)
    parts = (part for rows in runs for part in _data(rows, header, remarks, keeps_gaps))
    kept = without_last_gaps(parts, remarks) if keeps_gaps else parts
    return Grid(header.names, kept, header.layout, remarks, header.separator == ";")


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    lines = iter(lambda: text.readline(MOST_LINE_CHARACTERS + 1), "")
    with text:
        for number, line in enumerate(lines, 1):
            if NUL in line:
                raise InputError(
                    f"line {number} is not text; give CSV in UTF-8, Parquet or a .mat file"
                )
            if len(line) > MOST_LINE_CHARACTERS:
                raise InputError(
                    f"line {number} is past the limit of {MOST_LINE_CHARACTERS:,} characters;"
                    " give a table with one row a line"
                )
            yield line


def _block(lines: Iterable[str], characters: int) -> list[str]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        if (size := size + len(line)) >= characters:
            break
    return block


def _rows(lines: Iterator[str], first: int, separator: str) -> Iterator[_Rows]:
    while block := _block(lines, PART_CHARACTERS):
        if '"' in "".join(block):
            rows, first = _quoted(block, lines, first, separator)
            yield rows
        else:
            places = pl.int_range(first, first := first + len(block), eager=True).alias("line")
            yield _Rows(pl.Series(block).str.strip_suffix("\n"), places, separator)


def _quoted(block: list[str], rest: Iterator[str], first: int, separator: str) -> tuple[_Rows, int]:
    """The rows, of which the last may run on into `rest`, and the next line's number."""

    def running_on() -> Iterator[str]:
        size = 0
        for line in rest:
            if (size := size + len(line)) > MOST_LINE_CHARACTERS:
                raise csv.Error
            taken.append(line)
            yield line

    taken, texts, places, start = block.copy(), [], [], 0
    reader = unquoting(chain(block, running_on()), separator)
    try:
        while start < len(block):
            texts.append(NUL.join(next(reader)))
            places.append(first + start)
            # Only a strict reader notices an open quote, but it also refuses padding after one.
            if "\n" in texts[-1]:
                next(csv.reader(taken[start : reader.line_num], reader.dialect, strict=True))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"line {first + start}: a quote is left open, or a cell is too long; correct that line"
        ) from error
    return _Rows(pl.Series(texts), pl.Series("line", places), NUL), first + start


def _data(rows: _Rows, header: Header, remarks: Remarks, keeps_gaps: bool) -> Iterator[Part]:
    """Short rows are sorted out before any is split, as each would get the table's whole width."""
    texts, places, mark = rows
    width, between = len(header.names), _escaped(mark)
    is_undecoded = texts.str.contains(UNDECODED, literal=True)
    remarks.count("replaced bytes that are not UTF-8 in {}", "row", places.filter(is_undecoded))
    widths = texts.str.count_matches(mark, literal=True) + 1
    strangers = _strangers(texts, between, widths < width, keeps_gaps and width > 1)
    for noun, is_stranger in strangers.items():
        remarks.count("skipped {}", noun, places.filter(is_stranger))
    is_data = ~pl.select(pl.any_horizontal(strangers.values())).to_series()
    texts, places, widths = (one.filter(is_data) for one in (texts, places, widths))

    _refuse_ragged(widths < width, widths, places, header)
    cells, rest = split_cells(texts, mark, width)
    if texts.str.contains(rf"[\s--{between}]").any():
        cells = cells.select(stripped(pl.all()))
    else:
        cells = cells.select(pl.when(pl.all() != "").then(pl.all()))
    is_header = _is_header(cells, header.names)
    remarks.count("skipped {}", "repeated header", places.filter(is_header))
    _refuse_ragged(rest.str.contains(rf"[^\s{between}]") & ~is_header, widths, places, header)
    if not is_header.all():
        yield Part(cells, places).where(~is_header)


def _escaped(mark: str) -> str:
    return f"\\x{ord(mark):02x}"


def _strangers(
    texts: pl.Series, between: str, is_short: pl.Series, keeps_gaps: bool
) -> dict[str, pl.Series]:
    """Which rows are no data, by what they are."""
    padding = rf'[\s{BOM}"--{between}]*'
    is_empty = texts.str.contains(rf"^[\s{between}-]*$")
    is_total = texts.str.contains(rf"(?i)^{padding}(grand )?totals?:?\s*({between}|$)")
    is_total &= is_total.sum() == 1 and bool(is_total.filter(~is_empty).last())
    if keeps_gaps:
        is_empty &= is_short | texts.str.contains("-", literal=True)
    return {
        EMPTY_ROW: is_empty,
        "comment": is_short & texts.str.contains(f"^{padding}(#|```)"),
        "totals row": is_total,
    }


def _refuse_ragged(
    is_ragged: pl.Series, widths: pl.Series, places: pl.Series, header: Header
) -> None:
    for at in is_ragged.arg_true().head(1):
        raise InputError(
            f"line {places[at]} has {counted(widths[at], 'cell')} where the table has"
            f" {len(header.names)} columns; complete or remove the line, or put quotes around a"
            f" cell that holds {header.separator!r}"
        )


def _is_header(cells: pl.DataFrame, names: list[str]) -> pl.Series:
    """The first name is left out, as a joined file's byte-order mark sticks to it."""
    named = [(column, name.lower()) for column, name in zip(cells, names, strict=True) if name]
    same = pl.repeat(bool(named), len(cells), eager=True)
    for column, name in named[1:] or named:
        if same.any():
            same &= (column.str.to_lowercase() == name).fill_null(False)
    return same
