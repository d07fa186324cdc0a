"""Pipes, which can be opened and read only once, although their start is wanted twice."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader, BytesIO, FileIO, RawIOBase
from typing import Any

STANDARD_INPUT = "-"
WIDTH_BYTES = 1 << 20  # so that the writer goes on while a piece is decoded


def open_raw(name: str) -> FileIO:
    # Importing Polars makes waits resume after Ctrl-C, which on a silent pipe means for ever.
    if hasattr(signal, "siginterrupt"):
        signal.siginterrupt(signal.SIGINT, True)
    # Not sys.stdin: Python aborts at exit if a thread is reading that.
    file = FileIO(0, closefd=False) if name == STANDARD_INPUT else FileIO(name)
    if sys.platform == "linux" and not file.seekable():
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, WIDTH_BYTES)
    return file


class Pipe(RawIOBase):
    """Opened by the first read, since that waits for a writer."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._file: FileIO | None = None
        self._peeked, self._is_peeking = BytesIO(), False

    @contextmanager
    def peeking(self) -> Iterator[BufferedReader]:
        """What this reader takes is given again to the next."""
        reader: BufferedReader = BufferedReader(self)
        self._is_peeking = True
        try:
            yield reader
        finally:
            reader.detach()
            self._peeked.seek(0)
            self._is_peeking = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if count := self._peeked.readinto(buffer):
            return count
        self._file = self._file or open_raw(self._name)
        count = self._file.readinto(buffer)
        if self._is_peeking:
            self._peeked.write(buffer[:count])
        return count

    def close(self) -> None:
        if self._file:
            self._file.close()
        super().close()
