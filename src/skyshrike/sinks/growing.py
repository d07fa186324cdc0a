"""Live output: readable as it grows, kept across restarts, and never in the way of detection."""

import io
import os
import stat
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TextIO

import polars as pl

from skyshrike.sinks.backlog import Backlog
from skyshrike.sinks.table_file import as_text, csv_lines


class Growing(io.StringIO):
    """Each flush passes one record on to `file`. After a failure, which `guard` gets, none."""

    def __init__(
        self, file: TextIO, place: str, guard: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        super().__init__()
        self.place, self._file, self._guard = place, file, guard
        self._lock, self._has_failed = threading.RLock(), False
        status = os.fstat(file.fileno())
        is_on_disk = stat.S_ISREG(status.st_mode)
        self._is_added_to = is_on_disk and getattr(file, "mode", "") == "a"
        self.is_continued = self._is_added_to and status.st_size > 0
        self.backlog = None if is_on_disk else Backlog(self._pass_on, place)
        if self.is_continued and _last_byte(Path(file.name)) != b"\n":
            self.write("\n")  # the last run was killed in a line

    def isatty(self) -> bool:
        return self._file.isatty()

    def write(self, text: str) -> int:
        with self._lock:
            return super().write(text)

    def flush(self) -> None:
        with self._lock:
            record = self.getvalue().encode(self._file.encoding, "backslashreplace")
            self.truncate(self.seek(0))
        if record:
            (self.backlog.add if self.backlog else self._pass_on)(record)

    def _pass_on(self, record: bytes) -> None:
        descriptor, written = self._file.fileno(), 0
        with self._guard():
            try:
                while written < len(record) and not self._has_failed:
                    written += os.write(descriptor, record[written:])
            except OSError:
                self._has_failed = True
                if written and self._is_added_to:  # a full disk must not leave half a record
                    os.ftruncate(descriptor, os.fstat(descriptor).st_size - written)
                raise


def is_continued(file: TextIO) -> bool:
    return isinstance(file, Growing) and file.is_continued


def csv_adder(file: TextIO) -> Callable[[pl.DataFrame], None]:
    needs_header = not is_continued(file)

    def add(rows: pl.DataFrame) -> None:
        nonlocal needs_header
        file.write(csv_lines(as_text(rows), needs_header))
        file.flush()
        needs_header = False

    return add


def _last_byte(path: Path) -> bytes:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read(1)
