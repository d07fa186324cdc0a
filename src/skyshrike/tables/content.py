"""A file's content as a stream: plain, unpacked as a capture is, or alone in a zip."""

import copy
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import Any

from skyshrike.capture.compression import (
    FIRST_PART_BYTES,
    MAGIC_BYTES,
    Unpacked,
    is_packed,
    unpacked,
)
from skyshrike.capture.frames import DamageError
from skyshrike.errors import InputError

ZIP_MAGICS = b"PK\x03\x04", b"PK\x05\x06"


class PackingError(InputError):
    """The compression is cut off or damaged. What came before that is sound."""


def is_plain(file: io.BufferedReader) -> bool:
    return not (is_packed(file.peek()) or file.peek().startswith(ZIP_MAGICS))


@contextmanager
def content_of(file: io.BufferedReader) -> Iterator[io.BufferedReader]:
    """`file` itself if it is plain. Damage met while the block reads is a PackingError."""
    try:
        if is_plain(file):
            yield file
        elif content := unpacked(file.read(MAGIC_BYTES), file):
            yield io.BufferedReader(_Raw(content))
        else:
            yield io.BufferedReader(_only_member(file))
    except DamageError as error:
        raise PackingError(f"{error}; copy it again") from None
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise PackingError(
            f"its compression is cut off or damaged ({error}); copy it again"
        ) from None


class _Raw(io.RawIOBase):
    def __init__(self, content: Unpacked) -> None:
        self._content = content

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._content.readinto1(buffer)


def _only_member(file: io.BufferedReader) -> Any:
    if not file.seekable():
        raise InputError("a zip cannot be read from a pipe; name the file")
    try:
        archive = zipfile.ZipFile(file)
        return _opened(archive, _only_file(archive))
    except (RuntimeError, UnicodeError, OSError) as error:  # a password, a rare method, damage
        raise InputError(f"the zip cannot be opened ({error}); unpack it first") from error


def _opened(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    """Except under deflate, zipfile unpacks all that it has read, however much that gives."""
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return archive.open(member)
    if member.compress_type == zipfile.ZIP_LZMA:  # which cannot pass about 7,000 to 1
        file: Any = archive.open(member)
        return _Raw(Unpacked(iter(lambda: file.read1(FIRST_PART_BYTES), b"")))
    stored = copy.copy(member)  # bzip2 and zstd are as in a file of their own
    stored.compress_type, stored.file_size = zipfile.ZIP_STORED, member.compress_size
    del stored.CRC
    file = archive.open(stored)
    if content := unpacked(file.read(MAGIC_BYTES), file):
        return _Raw(content)
    raise NotImplementedError("its method of compression is not supported")


def _only_file(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
        raise InputError("a spreadsheet's own format is not read; save the sheet as CSV")
    files = [
        one
        for one in archive.infolist()
        if not one.filename.endswith("/") and not PurePosixPath(one.filename).name.startswith(".")
    ]
    if len(files) != 1:
        raise InputError(f"the zip holds {len(files)} files; unpack it and name one table")
    return files[0]
