"""CSV and its kin, to cells of text with the line that each row stands on."""

import codecs
import csv
import io
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from skyshrike.errors import InputError
from skyshrike.tables.cells import stripped
from skyshrike.tables.grid import PART_CELLS, Grid, Part, Remarks
from skyshrike.tables.header import Header, find_header
from skyshrike.words import counted

MOST_LINE_CHARACTERS = 1_000_000
PART_CHARACTERS = 4 * PART_CELLS
HEAD_LINES = 100  # in which the header is sought
NUL = "\0"  # no table holds it, so it can join cells
BOM = "\ufeff"
UNDECODED = "\ufffd"


def read_delimited(stream: io.BufferedReader) -> Grid:
    is_wide = stream.peek().startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_wide else "utf-8-sig"  # Excel and PowerShell write both
    lines = _lines(io.TextIOWrapper(stream, encoding, errors="replace"))
    head = list(islice(lines, HEAD_LINES))
    header, remarks = find_header(head), Remarks()
    above = pl.Series("line", range(1, header.lines_above + 1))
    remarks.count("skipped {} above the table", "line", above)
    passed = header.lines_above + header.lines
    parts = _parts(chain(head[passed:], lines), passed + 1, header, remarks)
    return Grid(header.names, parts, header.layout, remarks, header.separator == ";")


def _lines(text: io.TextIOWrapper) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: text.readline(MOST_LINE_CHARACTERS + 1), ""), 1):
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


def _parts(lines: Iterator[str], first: int, header: Header, remarks: Remarks) -> Iterator[Part]:
    while block := _block(lines):
        if any('"' in line for line in block):
            records, places, first = _quoted(block, lines, first, header.separator)
            rows = records.str.split(NUL)
        else:
            records = pl.Series(block)
            places, first = pl.Series("line", range(first, first + len(block))), first + len(block)
            rows = records.str.split(header.separator)
        is_undecoded = records.str.contains(UNDECODED, literal=True)
        remarks.count("replaced bytes that are not UTF-8 in {}", "row", places.filter(is_undecoded))
        part = _data_rows(rows, places, header, remarks)
        if len(part.cells):
            yield part


def _block(lines: Iterator[str]) -> list[str]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        if (size := size + len(line)) >= PART_CHARACTERS:
            break
    return block


def _quoted(
    block: list[str], rest: Iterator[str], first: int, separator: str
) -> tuple[pl.Series, pl.Series, int]:
    """Records with NUL between their cells, their lines, and the next line's number.

    The last record may run on into `rest`.
    """

    def running_on() -> Iterator[str]:
        for line in rest:
            taken.append(line)
            yield line

    taken, records, places, start = block.copy(), [], [], 0
    reader = csv.reader(chain(block, running_on()), delimiter=separator, skipinitialspace=True)
    try:
        while start < len(block):
            records.append(NUL.join(next(reader)))
            places.append(first + start)
            # Only a strict reader notices an open quote, but it also refuses padding after one.
            if "\n" in records[-1]:
                next(csv.reader(taken[start : reader.line_num], reader.dialect, strict=True))
            start = reader.line_num
    except csv.Error as error:
        raise InputError(
            f"line {first + start}: a quote is left open, or a cell is too long; correct that line"
        ) from error
    return pl.Series(records), pl.Series("line", places), first + start


def _data_rows(rows: pl.Series, places: pl.Series, header: Header, remarks: Remarks) -> Part:
    fields = [str(at) for at in range(len(header.names))]
    cells = rows.list.to_struct(fields=fields).struct.unnest().select(stripped(pl.all()))
    first = pl.first().str.strip_chars_start(BOM + '"').str.to_lowercase()
    widths = pl.lit(rows.list.len())
    is_beyond = pl.lit(rows.list.slice(len(fields)).list.join("").str.contains(r"\S"))
    is_empty = pl.lit(~rows.list.join("").str.contains(r"[^\s-]"))
    is_total = first.str.contains(r"^(grand )?totals?:?$")
    is_last = pl.int_range(pl.len()) == (~is_empty).arg_true().last()
    strangers = {
        "empty row": is_empty,
        "repeated header": _is_header(cells, header.names),
        "comment": first.str.contains("^(#|```)") & (widths < len(fields)),
        "totals row": is_total & is_last & (is_total.sum() == 1),
    }
    found = cells.select(**strangers).fill_null(False)
    for is_stranger in found:
        remarks.count("skipped {}", is_stranger.name, places.filter(is_stranger))

    is_data = ~found.select(pl.any_horizontal(pl.all())).to_series()
    is_ragged = is_data & pl.select((widths < len(fields)) | is_beyond).to_series()
    if is_ragged.any():
        at = is_ragged.arg_true()[0]
        raise InputError(
            f"line {places[at]} has {counted(len(rows[at]), 'cell')} where the table has"
            f" {len(fields)} columns; complete or remove the line, or put quotes around a cell"
            f" that holds {header.separator!r}"
        )
    return Part(cells, places).where(is_data)


def _is_header(cells: pl.DataFrame, names: list[str]) -> pl.Expr:
    """The first name is left out, as a joined file's byte-order mark sticks to it."""
    named = [(column, name.lower()) for column, name in zip(cells, names, strict=True) if name]
    same = pl.repeat(bool(named), len(cells), eager=True)
    for column, name in named[1:] or named:
        if same.any():
            same &= (column.str.to_lowercase() == name).fill_null(False)
    return pl.lit(same)
