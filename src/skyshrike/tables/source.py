"""Opening a table of any kind, recognised by its content."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from skyshrike.errors import InputError, within
from skyshrike.files import scratch_folder
from skyshrike.tables.content import content_of
from skyshrike.tables.delimited import read_delimited
from skyshrike.tables.grid import Grid
from skyshrike.tables.matlab import read_matlab
from skyshrike.tables.parquet import read_parquet

MOST_UNPACKED_BYTES = 4 << 30

PARQUET = b"PAR1"
MATLAB = (b"MATLAB ", b"\x89HDF")
JSON = (b'{"', b"[{", b"{\n", b"[\n")
CAPTURES = (b"\xd4\xc3\xb2\xa1", b"\xa1\xb2\xc3\xd4", b"\x4d\x3c\xb2\xa1", b"\x0a\x0d\x0d\x0a")


@contextmanager
def open_grid(path: Path, part: str, keeps_gaps: bool = False) -> Iterator[Grid]:
    """An InputError that the block raises is given the file's name."""
    with within(path), ExitStack() as stack:
        try:
            file = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"{error.strerror}; name a table") from None
        stream = stack.enter_context(content_of(file))
        head = stream.peek()
        if head.startswith(CAPTURES):
            raise InputError("a capture, not a table; make one with `skyshrike features`")
        if head.startswith(JSON):
            raise InputError("JSON is not read; save the table as CSV or Parquet")
        if not head.startswith((PARQUET, *MATLAB)):
            yield read_delimited(stream, keeps_gaps)
            return
        if stream is not file or not file.seekable():  # these two formats are read out of order
            path = stack.enter_context(_unpacked(stream))
        yield read_parquet(path) if head.startswith(PARQUET) else read_matlab(path, part)


@contextmanager
def _unpacked(stream: io.BufferedReader) -> Iterator[Path]:
    with scratch_folder() as folder:
        path = folder / "table"
        with path.open("wb") as copy:
            while block := stream.read(1 << 20):
                copy.write(block)
                if copy.tell() > MOST_UNPACKED_BYTES:
                    raise InputError(
                        f"it unpacks to over {MOST_UNPACKED_BYTES >> 30} GiB; unpack it first"
                    )
        yield path
