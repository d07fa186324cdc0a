"""A table as people save it reads as the clean one, or is refused with its line."""

import csv
import io
from math import inf

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from skyshrike import InputError
from skyshrike.methods.schema import Column, Schema
from skyshrike.tables import FeatureStream, delimited, grid, read_table
from tests.tables.samples import as_text, flows, with_lines

TABLE = flows()
CLEAN = as_text(TABLE)
HEADER = CLEAN.splitlines()[0]
SWAPPED_MARKS = str.maketrans(",.", ".,")


def quoted(cell):
    return f'"{cell}"'


def grouped(value):
    return f"{value:,.10g}"


SAVED_AS = {
    "clean": CLEAN,
    "tabs": as_text(TABLE, "\t"),
    "bars": as_text(TABLE, "|"),
    "semicolons": as_text(TABLE, ";"),
    "decimal commas": as_text(TABLE, ";").replace(".", ","),
    "decimal commas and tabs": as_text(TABLE, "\t").replace(".", ","),
    "quoted decimal commas": as_text(TABLE, cell=lambda cell: quoted(cell.replace(".", ","))),
    "thousands commas": as_text(TABLE, number=grouped, cell=quoted),
    "thousands points": as_text(TABLE, ";", grouped).translate(SWAPPED_MARKS),
    "thousands spaces": as_text(TABLE, ";", grouped).replace(",", "\xa0").replace(".", ","),
    "exponents": as_text(TABLE, number="{:.9E}".format),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "unicode text": as_text(TABLE, "\t").encode("utf-16"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "padding": as_text(TABLE, " , "),
    "padded quotes": as_text(TABLE, " , ", cell=quoted),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "title": "Flows of May, site 2\n\n" + CLEAN,
    "padded title": "Flows;;;;\nRows;60;;;\n;;;;\n" + as_text(TABLE, ";").replace(".", ","),
    "group names": "kind,size,size,size,kind\n" + CLEAN,
    "separator line": "sep=;\n" + as_text(TABLE, ";"),
    "empty rows": with_lines(CLEAN, 3, "", "  ", ",,,,", "-,-,,,"),
    "repeated header": with_lines(CLEAN, 30, "\ufeff" + HEADER.upper()),
    "totals": CLEAN + "Total,1,2,3,\n\n",
    "comment": with_lines(CLEAN, 9, "# the second flight"),
    "a label in capitals": CLEAN.replace("flood", "FLOOD.", 1),
}


@pytest.fixture(params=[1000, 10**6], ids=["in parts", "whole"])
def any_parts(request, monkeypatch):
    monkeypatch.setattr(delimited, "PART_CHARACTERS", request.param)


@pytest.mark.parametrize("form", SAVED_AS)
def test_it_reads_as_the_clean_table(read, any_parts, form):
    table = read(SAVED_AS[form])
    assert_frame_equal(table.features.with_columns(table.labels), TABLE, check_exact=True)


def test_what_is_skipped_is_counted(read, any_parts):
    text = "Title\n" + with_lines(with_lines(CLEAN, 50, "", HEADER), 3, ",,,,")
    assert read(text + "tcp,1,2,3,\n").notes == (
        "skipped 1 line above the table (line 1)",
        "skipped 2 empty rows (first at line 5)",
        "skipped 1 repeated header (line 54)",
        "left out 1 row with no label (line 66)",
    )


def test_an_empty_row_keeps_its_place_in_a_stream_unless_it_only_pads_the_end(write, any_parts):
    text = with_lines(with_lines(CLEAN, 50, *[",,,,"] * 300), 3, "", " , ,,,") + ",,,,\n" * 400
    stream = FeatureStream(Schema((Column("total_bytes"),), ("a", "b")), write(text))
    sizes = TABLE["total_bytes"].to_list()
    expected = [*sizes[:2], None, *sizes[2:49], *[None] * 300, *sizes[49:]]
    assert pl.concat(stream).to_series().to_list() == expected
    assert sorted(stream.notes) == [
        "skipped 401 empty rows (first at line 4)",
        "took every value for missing in 301 empty rows (first at line 5)",
    ]


@pytest.mark.parametrize("columns", [["total_bytes"], TABLE.columns])
def test_doubled_line_ends_give_a_stream_no_further_rows(write, columns):
    text = TABLE[columns].write_csv(line_terminator="\r\r\n") + "\r\n\r\n"
    stream = FeatureStream(Schema((Column("total_bytes"),), ("a", "b")), write(text))
    assert pl.concat(stream).to_series().to_list() == TABLE["total_bytes"].to_list()


def test_spellings_of_missing_and_infinite_values(read):
    spellings = {
        **dict.fromkeys(["", "NA", "n/a", "NaN", "null", "None", "?", "-", "#DIV/0!"]),
        "Infinity": inf,
        "-inf": -inf,
        "∞": inf,
        "\u22125": -5,
        "+2": 2,
        "TRUE": 1,
    }
    table = read("size,label\n" + "".join(f"{cell},a\n" for cell in spellings))
    assert table.features["size"].to_list() == list(spellings.values())


def test_unusual_column_names(read):
    assert read("100,200,^a$,label\n1,2,3,a\n").features.columns == ["100", "200", "(^a$)"]


def test_a_dash_is_a_category_but_na_is_not(read):
    table = read("service,size\n-,1\nN/A,2\nhttp,3\n")
    assert table.features["service"].to_list() == ["-", None, "http"]


def test_a_late_float_in_a_column_of_integers(read, any_parts):
    table = read("size,label\n" + "7,a\n" * 3000 + "7.5,b\n")
    assert table.features["size"][-2:].to_list() == [7, 7.5]


def test_bytes_that_are_not_utf8_are_counted(read):
    table = read("size,place\n1,Köln\n2,Bonn\n".encode("cp1252"))
    assert table.notes == ("replaced bytes that are not UTF-8 in 1 row (line 2)",)


def test_numbers_with_units_are_not_quietly_categories(read):
    (note,) = read("delay,size\n5 ms,1\n7 ms,2\n").notes
    assert "'delay' is not read as numbers, since it holds '5 ms'" in note


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            with_lines(CLEAN, 40, "", "tcp,lots,2,3,scan"),
            "line 42: 'lots' in column 'packet_count'",
        ),
        (with_lines(CLEAN, 2, '"a\nb",1,2,3,scan', "tcp,1,2,3 s,scan"), "line 5: '3 s' in"),
        (with_lines(CLEAN, 40, "tcp,1,2"), "line 41 has 3 cells where the table has 5"),
        (with_lines(CLEAN, 40, "tcp,1,2,3,5,scan"), "line 41 has 6 cells"),
        (with_lines(CLEAN, 40, 'tcp,1,2,3,"scan'), "line 41: a quote is left open"),
        ("size;label\n12;a\n1,234;b\n", "line 3: '1,234' in column 'size' may have a decimal"),
        ("size;label\n12;a\n1.234;b\n", "line 3: '1.234' in column 'size' may have a decimal"),
        (CLEAN.split("\n", 1)[1] + CLEAN, "line 1 holds values, not column names"),
        ("a,A,label\n1,2,x\n", "two columns that differ are named 'a'"),
        (CLEAN.encode("utf-16-le"), "line 1 is not text; give CSV in UTF-8"),
        (HEADER, "a header but no rows"),
        ("\n\n", "holds no rows"),
        ("x" * 1_000_001, "line 1 is past the limit of 1,000,000 characters"),
        (",".join(f"c{at}" for at in range(10_001)), "past the limit of 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_it_is_refused_with_the_place_and_the_cause(read, any_parts, text, complaint):
    with pytest.raises(InputError, match=f"table: .*{complaint}"):
        read(text)


def test_too_many_cells_are_refused(read, monkeypatch):
    monkeypatch.setattr(grid, "MOST_CELLS", 299)
    with pytest.raises(InputError, match="past the limit of 299 cells"):
        read(CLEAN)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    texts=st.lists(st.text('ab,;"\n\t ', max_size=6).map("x{}x".format), min_size=3, max_size=9),
    separator=st.sampled_from(",;\t"),
)
def test_it_reads_what_the_csv_module_writes(tmp_path_factory, texts, separator):
    saved = io.StringIO(newline="")
    rows = [("size", "note", "mode"), *((at, text, text) for at, text in enumerate(texts))]
    csv.writer(saved, delimiter=separator).writerows(rows)
    path = tmp_path_factory.mktemp("csv") / "table"
    path.write_bytes(saved.getvalue().encode())
    assert read_table(path).features["note"].equals(pl.Series(texts))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([*',;\t"\n\n\n 1.-#ab', "label", "id", "0,1,2", "\xff"]), max_size=30)
)
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("any") / "table"
    path.write_bytes("".join(pieces).encode("latin-1"))
    try:
        table = read_table(path)
    except InputError:
        return
    assert table.labels is None or len(table.labels) == len(table.features) > 0
