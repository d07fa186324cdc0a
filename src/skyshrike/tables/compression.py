"""A file's bytes, whatever compression they are under."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

import zstandard

from skyshrike.errors import InputError

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, zstandard.ZstdError)


class _Zstd(io.RawIOBase):
    """zstandard's own reader takes a file that is cut off for a whole one."""

    STEP_BYTES = 4096  # small, as a step may grow thirty thousand times

    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self._frame = zstandard.ZstdDecompressor().decompressobj()
        self._ready = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            packed = self._frame.unused_data or self._file.read(self.STEP_BYTES)
            if not packed:
                if self._frame.eof:
                    return 0
                raise EOFError("it ends within a frame")
            if self._frame.eof:
                self._frame = zstandard.ZstdDecompressor().decompressobj()
            self._ready = memoryview(self._frame.decompress(packed))
        count = min(len(buffer), len(self._ready))
        buffer[:count], self._ready = self._ready[:count], self._ready[count:]
        return count


def _only_member(file: io.BufferedReader) -> Any:
    if not file.seekable():
        raise InputError("a zip cannot be read from a pipe; name the file")
    archive = zipfile.ZipFile(file)
    if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
        raise InputError("a spreadsheet's own format is not read; save the sheet as CSV")
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/") and not PurePosixPath(name).name.startswith(".")
    ]
    if len(names) != 1:
        raise InputError(f"the zip holds {len(names)} files; unpack it and name one table")
    try:
        return archive.open(names[0])
    except RuntimeError as error:  # a password, or a method that Python lacks
        raise InputError(f"the zip cannot be opened ({error}); unpack it first") from error


_OPENERS: dict[tuple[bytes, ...], Callable[[io.BufferedReader], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): _Zstd,  # pzstd opens with a skippable frame
    tuple(b"BZh%d" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
    (b"PK\x03\x04", b"PK\x05\x06"): _only_member,
}


@contextmanager
def decompressed(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """`file` itself if it is plain. Damage met while the block reads is an InputError."""
    head = file.peek()
    opener = next((one for magics, one in _OPENERS.items() if head.startswith(magics)), None)
    try:
        yield io.BufferedReader(opener(file)) if opener else file
    except (*_DAMAGE, OSError) as error:
        if getattr(error, "errno", None) or not opener:  # gzip's and bzip2's own have no number
            raise
        raise InputError(
            f"its compression is cut off or damaged ({error}); copy it again"
        ) from None
