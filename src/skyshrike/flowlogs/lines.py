"""Cutting a log's bytes, however they arrive, into blocks of whole lines in UTF-8."""

import codecs
import re
from collections.abc import Iterator

import numpy as np

from skyshrike.errors import InputError
from skyshrike.kernels.jit import Record, kernel
from skyshrike.kernels.memory import new_record, record_type
from skyshrike.kernels.wire import Bytes
from skyshrike.tables.text import BOM, NUL, encoding_of

# Traffic decides how long Suricata's lines are, and must not be able to end the reading.
MOST_LINE_BYTES = 16 << 20
RUN_LINES = 1 << 17

OPENING, CLOSING, QUOTE, ESCAPE, COMMA, FIRST, LAST, RETURN, NEWLINE, SPACE = b'{}"\\,[]\r\n '

_SPREAD_JSON = re.compile(rb"(\xef\xbb\xbf)?\s*(\[\s*(\{|$)|\{ *[\r\n])")
_JSON_STATE = record_type(depth="i8", is_in_text="?", is_escaped="?")


class Lines:
    """JSON that is an array, or is indented, comes out a record a line."""

    def __init__(self) -> None:
        self._rest = b""
        self._is_new = True
        self._wide: codecs.IncrementalDecoder | None = None
        self._json: Record | None = None

    def cut(self, data: bytes) -> bytes:
        if self._is_new and encoding_of(data) == "utf-16":
            self._wide = codecs.getincrementaldecoder("utf-16")("replace")
        if self._wide:
            data = self._wide.decode(data).encode()
        if self._is_new and _SPREAD_JSON.match(data):
            self._json = new_record(_JSON_STATE)
        self._is_new &= not data
        if self._json is not None:
            _line_up(self._json, text := np.frombuffer(data, np.uint8).copy())
            data = text.tobytes()
        if b"\n" not in data:
            data = data.replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1
        if len(self._rest) + (data.find(b"\n") if end else len(data)) > MOST_LINE_BYTES:
            raise InputError(
                f"a line is past the limit of {MOST_LINE_BYTES >> 20} MiB;"
                " give a log with one row a line"
            )
        block = b"".join((self._rest, memoryview(data)[:end])) if end else b""
        self._rest = data[end:] if end else self._rest + data
        return block.removeprefix(codecs.BOM_UTF8)

    def finish(self) -> bytes:
        """The last line, if it has no line end."""
        rest, self._rest = self._rest, b""
        return rest


def in_runs(block: bytes) -> Iterator[bytes]:
    """Of a bounded number of lines, since even the shortest becomes a whole row."""
    text, first, count = np.frombuffer(block, np.uint8), 0, 0
    for end in range(RUN_LINES, len(block), RUN_LINES):
        count += int(np.count_nonzero(text[end - RUN_LINES : end] == NEWLINE))
        if count >= RUN_LINES:
            yield block[first : (first := block.rfind(b"\n", 0, end) + 1)]
            count = 0
    yield block[first:]


def text_lines(block: bytes) -> list[str]:
    text = block.decode(errors="replace").replace(BOM, "").replace(NUL, "")
    return re.split(r"\r*\n|\r", text.removesuffix("\n").removesuffix("\r"))


@kernel
def _line_up(state: Record, text: Bytes) -> None:
    """Turn line ends within records into spaces, and an array's marks between them into line ends.

    JSON's own parsers would hold the whole array in memory.
    """
    for at in range(len(text)):
        byte = text[at]
        if byte in (NEWLINE, RETURN):
            text[at] = SPACE if state.depth else NEWLINE
            state.is_in_text = False  # JSON's cannot span lines, so a stray quote ends here
        elif state.is_in_text:
            state.is_in_text = state.is_escaped or byte != QUOTE
            state.is_escaped = byte == ESCAPE and not state.is_escaped
        elif byte == OPENING:
            state.depth += 1
        elif state.depth:
            state.depth -= byte == CLOSING
            state.is_in_text = byte == QUOTE
        elif byte in (COMMA, FIRST, LAST):
            text[at] = NEWLINE
