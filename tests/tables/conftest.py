import polars as pl
import pytest

from skyshrike.tables import read_table


@pytest.fixture
def write(tmp_path):
    """Write text, bytes or a frame, under a name that does not tell the format."""

    def write(content, name="table"):
        if isinstance(content, pl.DataFrame):
            content = content.write_csv()
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, **options: read_table(write(content), **options)
