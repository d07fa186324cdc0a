"""The blocks of lines of a log that is still written: a file, or a pipe."""

import os
import re
import select
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skyshrike.capture.inputs import open_input
from skyshrike.flowlogs.files import BLOCK_BYTES, OPENING_BYTES
from skyshrike.flowlogs.lines import Lines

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

    def new_blocks(self, descriptor: int) -> Iterator[bytes]:
        size = os.fstat(descriptor).st_size
        while self.position < size and self.is_in(descriptor):
            data = os.pread(descriptor, min(BLOCK_BYTES, size - self.position), self.position)
            if not self.is_in(descriptor):  # it was truncated and written again just now
                return
            if self.position < OPENING_BYTES:
                self._opening = (self._opening[: self.position] + data)[:OPENING_BYTES]
                self._openings.add(hash(self._opening))
            self.position += len(data)
            self.mark = (self.mark + data[-MARK_BYTES:])[-MARK_BYTES:]
            self.heard_at = time.monotonic()
            # A writer that does not append leaves zeros where the truncated lines were.
            yield self.lines.cut(data.lstrip(b"\0") if data.startswith(b"\0\0") else data)

    def is_in(self, descriptor: int) -> bool:
        """Whether a file holds, in the same place, the last that was read."""
        return os.pread(descriptor, len(self.mark), self.position - len(self.mark)) == self.mark


class FileTail:
    """Gives each line of a growing log once, across renaming and across copy and truncate."""

    is_over = False

    def __init__(self, name: str, openings: set[int]) -> None:
        """It adds to `openings` a hash of how each file starts."""
        self._name, self._openings = name, openings
        self._files = [_Opened(name, openings)]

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
            descriptor = opened.file.fileno()
            if not opened.is_in(descriptor):
                yield from self._rest_of_copy(opened)
                opened.position, opened.mark = 0, b""
            yield from opened.new_blocks(descriptor)
            if not opened.has_name and time.monotonic() - opened.heard_at > LINGER_S:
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
        if not any(opened.has_name for opened in self._files):
            with suppress(*_NOT_YET):
                self._files.append(_Opened(self._name, self._openings))

    def _rest_of_copy(self, opened: _Opened) -> Iterator[bytes]:
        """Lines that were written just before the log was truncated are only in its copy."""
        for path in filter(Path.is_file, sorted(Path(self._name).parent.iterdir())):
            if is_rotated_copy(str(path), self._name) and os.access(path, os.R_OK):
                with path.open("rb") as copy:
                    if opened.is_in(copy.fileno()):
                        yield from opened.new_blocks(copy.fileno())
                        return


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
