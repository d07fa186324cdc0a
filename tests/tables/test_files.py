"""Kinds of file and compression, recognised by content."""

import bz2
import gzip
import io
import lzma
import zipfile
from datetime import datetime, timedelta
from decimal import Decimal

import h5py
import numpy as np
import polars as pl
import pytest
import zstandard
from polars.testing import assert_frame_equal

from skyshrike import InputError
from skyshrike.tables import parquet, read_table
from skyshrike.views.links.columns import COLUMNS as LINK_COLUMNS
from tests.tables.samples import flows

TABLE = flows(600)


def zipped(data, names=("folder/table.csv", "__MACOSX/._table.csv"), method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name in names:
            archive.writestr(name, data)
    return file.getvalue()


def as_parquet(table):
    file = io.BytesIO()
    table.write_parquet(file)
    return file.getvalue()


def as_matlab(**matrices):
    file = io.BytesIO()
    with h5py.File(file, "w", userblock_size=512) as matlab:
        for name, matrix in matrices.items():
            matlab[name] = matrix.T
    return b"MATLAB 7.3" + file.getvalue()[10:]


COMPRESSIONS = {
    "gzip": gzip.compress,
    "zstd": zstandard.compress,
    "zstd in frames": lambda data: zstandard.compress(data[:99]) + zstandard.compress(data[99:]),
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zip": zipped,
    "zip of bzip2": lambda data: zipped(data, method=zipfile.ZIP_BZIP2),
    "zip of LZMA": lambda data: zipped(data, method=zipfile.ZIP_LZMA),
}
FORMATS = {"csv": TABLE.write_csv().encode(), "parquet": as_parquet(TABLE)}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("compression", [None, *COMPRESSIONS])
def test_every_format_under_every_compression(read, form, compression, monkeypatch):
    monkeypatch.setattr(parquet, "PART_CELLS", 250)
    table = read(COMPRESSIONS.get(compression, bytes)(FORMATS[form]))
    assert_frame_equal(table.features.with_columns(table.labels), TABLE, check_exact=True)


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_file_that_is_cut_off_is_refused(read, compression):
    with pytest.raises(InputError, match="its compression is cut off"):
        read(COMPRESSIONS[compression](FORMATS["csv"])[:-30])


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_damaged_zip_is_refused(read, method):
    data = bytearray(zipped(FORMATS["csv"], ["table.csv"], method))
    data[200:210] = bytes(10)
    with pytest.raises(InputError, match="damaged"):
        read(bytes(data))


def test_parquet_types_become_numbers_and_text(read):
    columns = {
        "closed": [True, False],
        "price": [Decimal("1.5"), None],
        "lasted": [timedelta(milliseconds=250), timedelta(0)],
        "kind": pl.Series([" a", "b"], dtype=pl.Categorical),
        "written": ["1", "n/a"],
        "seen": [datetime(2024, 5, 1)] * 2,
        "tags": [[1], [2]],
        "label": [0, 1],
    }
    table = read(as_parquet(pl.DataFrame(columns)))
    assert table.features.rows() == [(1, 1.5, 0.25, "a", 1), (0, None, 0, "b", None)]
    assert table.dropped == {"seen": "timestamp", "tags": "neither numbers nor text"}
    assert table.labels.to_list() == ["0", "1"]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_mat_file_holds_two_tables(read, pack):
    train, test = np.arange(38.0).reshape(2, 19), np.ones((3, 19))
    train[:, -1] = 1, 0
    data = pack(as_matlab(data_tr=train, data_te=test))
    table = read(data)
    assert np.array_equal(table.features, train[:, :-1])
    assert (table.task, table.labels.to_list()) == ("binary", ["drone", "normal"])
    assert set(table.features.columns) <= {column.name for column in LINK_COLUMNS}
    assert read(data, part="test").labels.to_list() == ["drone"] * 3


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (zipped(b"", ["a.csv", "b.csv"]), "the zip holds 2 files"),
        (zipped(b"", ["xl/workbook.xml", "xl/styles.xml"]), "save the sheet as CSV"),
        (zipped(b"a").replace(b"\x14\0\0\0\x08", b"\x14\0\0\0\x09"), "method .* not supported"),
        (FORMATS["parquet"][:-30], "Parquet file that is cut off"),
        (as_matlab(other=np.ones((2, 2))), "no matrix data_tr"),
        (b"MATLAB 5.0 MAT-file" + bytes(200), "save it with -v7.3"),
        (b'{"size": 1, "label": "a"}', "JSON is not read"),
        (b"\xd4\xc3\xb2\xa1" + bytes(20), "a capture, not a table"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused_with_the_reason(read, data, complaint):
    with pytest.raises(InputError, match=complaint):
        read(data)


def test_a_mat_file_must_hold_its_own_numbers(tmp_path):
    (other := tmp_path / "other").write_bytes(as_matlab(data_tr=np.ones((20, 2))))
    with h5py.File(tmp_path / "link", "w") as link:
        link["data_tr"] = h5py.ExternalLink(other, "data_tr")
    with h5py.File(tmp_path / "elsewhere", "w") as elsewhere:
        elsewhere.create_dataset("data_tr", (2, 20), "u1", external=[(other, 0, 40)])
    with h5py.File(tmp_path / "nowhere", "w") as nowhere:
        nowhere.create_dataset("data_tr", (19, 10**7), "f8", chunks=True)
    for name in "link", "elsewhere", "nowhere":
        with pytest.raises(InputError, match=r"no matrix data_tr|data_tr are not in it"):
            read_table(tmp_path / name)


def test_one_long_text_for_every_row_is_refused(read):
    texts = pl.Series("note", ["x" * 10**6], dtype=pl.Categorical).gather([0] * 300)
    with pytest.raises(InputError, match="300 of its rows hold over 256 MiB of text"):
        read(as_parquet(texts.to_frame()))


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match=f"{path.name}: .*; name a table"):
            read_table(path)
