"""The blocks of lines of a log that is still written: a file, or a pipe."""

import os
import re
import select
import time
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from pathlib import Path

from skyshrike.capture.inputs import open_input
from skyshrike.errors import InputError
from skyshrike.flowlogs.files import BLOCK_BYTES, OPENING_BYTES
from skyshrike.flowlogs.lines import Lines
from skyshrike.tables.content import content_of

MARK_BYTES = 1024  # the last that were read, by which a file is known again
LINGER_S = 600  # for which a renamed log is still read, as its writer may not have let go

_NOT_YET = FileNotFoundError, PermissionError  # a successor is yet to be made, or given its mode


def is_rotated_copy(name: str, log: str) -> bool:
    """Whether a file is named as an earlier part of a log would be.

    >>> [is_rotated_copy(one, "conn.log") for one in ("conn.log.1", "conn.2026.log", "dns.log")]
    [True, True, False]
    """
    if len(name) <= len(log):
        return False
    copy, live = Path(name), Path(log)
    stem, whole = re.escape(live.name.partition(".")[0]), re.escape(live.name)
    is_named_so = re.match(rf"{whole}.|{stem}[-._]\d", copy.name) is not None
    return is_named_so and copy.parent == live.parent


class _Opened:
    """One file, whatever name it has by now."""

    def __init__(self, name: str, openings: set[int]) -> None:
        self.file, self.lines = open_input(name), Lines()
        self.position, self.mark = 0, b""
        self.has_name = True
        self.heard_at = time.monotonic() - (time.time() - os.fstat(self.file.fileno()).st_mtime)
        self._opening, self._openings = b"", openings

    @property
    def is_truncated(self) -> bool:
        """Whether it no longer holds, in the same place, the last that was read."""
        count = len(self.mark)
        return os.pread(self.file.fileno(), count, self.position - count) != self.mark

    def new_blocks(self) -> Iterator[bytes]:
        size = os.fstat(descriptor := self.file.fileno()).st_size
        while self.position < size:
            data = os.pread(descriptor, min(BLOCK_BYTES, size - self.position), self.position)
            if not data or self.is_truncated:  # just now
                return
            yield self.take(data)

    def finds_place_in(self, copy: BufferedReader) -> bool:
        """If another file holds what was read, it is left at the first byte that was not."""
        last = copy.read(len(self._opening))
        if last != self._opening:
            return False
        left = self.position - len(last)
        while data := copy.read(min(BLOCK_BYTES, left)):  # a compressed one cannot seek
            last, left = last[-MARK_BYTES:] + data[-MARK_BYTES:], left - len(data)
        return not left and last.endswith(self.mark)

    def take(self, data: bytes) -> bytes:
        """The whole lines that there are, given its next bytes."""
        if self.position < OPENING_BYTES:
            self._opening = (self._opening[: self.position] + data)[:OPENING_BYTES]
            self._openings.add(hash(self._opening))
        self.position += len(data)
        self.mark = (self.mark + data[-MARK_BYTES:])[-MARK_BYTES:]
        self.heard_at = time.monotonic()
        # A writer that does not append leaves zeros where the truncated lines were.
        return self.lines.cut(data.lstrip(b"\0") if data.startswith(b"\0\0") else data)


class FileTail:
    """Gives each line of a growing log once, across renaming and across copy and truncate."""

    def __init__(self, name: str, openings: set[int]) -> None:
        """It adds to `openings` a hash of how each file starts."""
        self._name, self._openings = name, openings
        self._files = [_Opened(name, openings)]
        self.has_successors = True  # not under a name such as conn.log.1, where they were read

    @property
    def is_over(self) -> bool:
        return not (self._files or self.has_successors)

    @property
    def heard_at(self) -> float:
        return max((opened.heard_at for opened in self._files), default=0)

    def close(self) -> None:
        for opened in self._files:
            opened.file.close()

    def blocks(self) -> Iterator[bytes]:
        """What has been written since the last call."""
        self._meet_successor()
        for opened in self._files.copy():
            if self.has_successors and opened.is_truncated:
                yield from self._rest_of_copy(opened)
                opened.position, opened.mark = 0, b""
            yield from opened.new_blocks()
            is_left = not opened.has_name and time.monotonic() - opened.heard_at > LINGER_S
            if is_left or (not self.has_successors and opened.is_truncated):
                yield opened.lines.finish()
                opened.file.close()
                self._files.remove(opened)

    def _meet_successor(self) -> None:
        status = None
        with suppress(*_NOT_YET):
            status = Path(self._name).stat()
        for opened in self._files:
            has_name = bool(status and os.path.samestat(status, os.fstat(opened.file.fileno())))
            if opened.has_name and not has_name:
                opened.heard_at = time.monotonic()
            opened.has_name = has_name
        if self.has_successors and not any(opened.has_name for opened in self._files):
            with suppress(*_NOT_YET):
                self._files.append(_Opened(self._name, self._openings))

    def _rest_of_copy(self, opened: _Opened) -> Iterator[bytes]:
        """Lines that were written just before the log was truncated are only in its copy."""
        for _ in range(2):  # it may be compressed, and removed, between listing and opening
            for path in filter(self._may_be_copy, sorted(Path(self._name).parent.iterdir())):
                with (
                    suppress(InputError, OSError),
                    path.open("rb") as file,
                    content_of(file) as copy,
                ):
                    if opened.finds_place_in(copy):
                        while data := copy.read1(BLOCK_BYTES):
                            yield opened.take(data)
                        return

    def _may_be_copy(self, path: Path) -> bool:
        return is_rotated_copy(str(path), self._name) and path.is_file()


class PipeTail:
    """Gives a pipe's lines as they come, and never waits for them."""

    def __init__(self, name: str) -> None:
        self._file, self._lines = open_input(name), Lines()
        self.is_over = False

    def close(self) -> None:
        self._file.close()

    def blocks(self) -> Iterator[bytes]:
        data = bytearray()
        while len(data) < BLOCK_BYTES and not self.is_over:
            if not select.select([self._file], [], [], 0.01 if data else 0)[0]:
                break
            part = self._file.read1(BLOCK_BYTES)
            data += part
            self.is_over = not part
        yield self._lines.cut(bytes(data)) + (self._lines.finish() if self.is_over else b"")
